//! A private copy of a git directory, which commands get in place of the real one.
//!
//! Git replaces its files by renaming, so it needs a writable directory, and a mount cannot keep a
//! new file such as `commondir` out of one. So the commands work on a copy, and only listed files
//! are carried back.

mod push;

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::copy::{FileStamp, FileStamps, install, remove, scan_real};
use super::{config, files};
use crate::base::diagnostic::Result;
use crate::runtime::workspace::sandbox::linux::stored_path::StoredPath;
use crate::sys::fs;

const INDEX: &str = "index";
/// In a mirror's own directory, the index as it was when both sides last agreed.
const BASE_INDEX: &str = "base-index";

/// Git prints this when it is asked to remove a work tree whose `.git` is protected.
const KEPT: &str = "the user must remove or move this work tree, outside skillpm's sandbox; \
                    forcing it here would only delete some of its files";

/// A git directory and its copy.
#[derive(Serialize, Deserialize)]
pub(crate) struct Mirror {
    real: StoredPath,
    /// Where the copy is kept.
    #[serde(rename = "folder")]
    directory: StoredPath,
    /// The copy, if that is inside another mirror's instead.
    #[serde(default)]
    inner_copy: Option<StoredPath>,
    /// The files of each side as they were after the last `pull` or `push`.
    real_stamps: FileStamps,
    private_stamps: FileStamps,
}

impl Mirror {
    /// Returns an empty mirror of `real`, which keeps its files in `directory`.
    pub(crate) fn new(real: &Path, directory: &Path) -> Self {
        Self {
            real: StoredPath(real.to_owned()),
            directory: StoredPath(directory.to_owned()),
            inner_copy: None,
            real_stamps: FileStamps::new(),
            private_stamps: FileStamps::new(),
        }
    }

    /// Returns a mirror of `real` whose `copy` a command has made inside this one's.
    pub(super) fn inner(&self, real: &Path, copy: &Path) -> Result<Self> {
        let mut inner = Self::new(real, &tempfile::tempdir_in(&self.directory.0)?.keep());
        inner.inner_copy = Some(StoredPath(copy.to_owned()));
        Ok(inner)
    }

    /// Returns whether it stands in for the git directory of a linked work tree.
    pub(crate) fn is_linked(&self) -> bool {
        self.real().join("commondir").exists()
    }

    /// Returns the git directory that it stands in for.
    pub(crate) fn real(&self) -> &Path {
        &self.real.0
    }

    /// Returns the copy.
    pub(crate) fn private(&self) -> PathBuf {
        match &self.inner_copy {
            Some(copy) => copy.0.clone(),
            None => self.directory.0.join("git"),
        }
    }

    /// Brings the copy up to date with what has changed in the real directory.
    pub(crate) fn pull(&mut self) -> Result<()> {
        let private = self.private();
        let real_stamps = scan_real(self.real());
        for name in self.real_stamps.keys() {
            if !real_stamps.contains_key(name) {
                remove(&private, &name.0)?;
                self.private_stamps.remove(name);
            }
        }

        if self.inner_copy.is_none() {
            for mounted in [files::OBJECTS_INFO, files::WORKTREES, files::MODULES] {
                fs_err::create_dir_all(private.join(mounted))?;
            }
        }
        if self.real().join("refs").is_dir() {
            fs_err::create_dir_all(private.join("refs"))?;
        }
        for (name, stamp) in &real_stamps {
            if self.real_stamps.get(name) == Some(stamp) && self.private_stamps.contains_key(name) {
                continue;
            }
            let source = self.real().join(&name.0);
            match install(&source, &private.join(&name.0)) {
                Ok(copied) => drop(self.private_stamps.insert(name.clone(), copied)),
                // Git has removed it since the scan.
                Err(_) if !source.exists() => {}
                Err(error) => return Err(error),
            }
        }
        self.real_stamps = real_stamps;

        // Git replaces an index and never writes into one, so a second name keeps the content.
        let base = self.directory.0.join(BASE_INDEX);
        drop(std::fs::remove_file(&base));
        drop(std::fs::hard_link(private.join(INDEX), base));
        for name in config::FILES {
            drop(std::fs::remove_file(self.base_config(name)));
            drop(std::fs::copy(private.join(name), self.base_config(name)));
        }
        Ok(())
    }

    /// Returns where the copy's config file `name` is kept as it was at the last `pull`.
    fn base_config(&self, name: &str) -> PathBuf {
        self.directory.0.join(format!("base-{name}"))
    }

    /// Makes git in the sandbox refuse to remove this linked work tree. It would delete files until
    /// it came to the protected `.git`.
    pub(crate) fn lock_work_tree(&mut self) -> Result<()> {
        self.overlay(files::LOCK_REASON, KEPT.as_bytes())
    }

    /// Makes git in the sandbox ignore `paths`, so that `git clean` and `git stash -u` leave them
    /// alone.
    pub(crate) fn ignore(&mut self, paths: &[&Path]) -> Result<()> {
        let name = "info/exclude";
        let mut rules = fs::read_bytes(&self.real().join(name))?.unwrap_or_default();
        for path in paths {
            rules.extend(format!("\n/{}\n", globset::escape(&path.to_string_lossy())).bytes());
        }
        self.overlay(name, &rules)
    }

    /// Writes the file `name` in the copy alone.
    fn overlay(&mut self, name: &str, bytes: &[u8]) -> Result<()> {
        let name = StoredPath(name.into());
        let file = self.private().join(&name.0);
        fs_err::create_dir_all(file.with_file_name(""))?;
        fs_err::write(&file, bytes)?;
        self.private_stamps
            .insert(name, FileStamp::of(&fs_err::metadata(file)?));
        Ok(())
    }
}
