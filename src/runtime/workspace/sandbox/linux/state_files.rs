//! Letting a command keep a plugin's state in `.claude`, where all else is protected.
//!
//! A mount cannot let some names be created in a directory and keep others out. So each command
//! gets a directory of its own there, with copies of the state files and the rest mounted
//! read-only, and only state files are carried back.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use tempfile::TempDir;

use super::protect::restore_owner_access;
use crate::base::code::Code;
use crate::base::diagnostic::{Diagnostic, Result};
use crate::base::text::quoted;
use crate::runtime::workspace::sandbox::context::SandboxContext;
use crate::sys::{atomic, fs};

/// A larger file is not taken for state.
const MAX_STATE_BYTES: u64 = 1 << 20;

/// What one command finds at `.claude`. Every path in it is a real one.
pub(super) struct StateFiles {
    real: PathBuf,
    private: TempDir,
    /// The state files, as they were when the command began.
    copied: BTreeMap<PathBuf, Vec<u8>>,
    /// All else that was there.
    protected: BTreeSet<PathBuf>,
}

impl StateFiles {
    /// Makes the stand-in for the workspace's `.claude` in `own_dir`. There is none for a link, or
    /// for the user's own directory, which stay read-only.
    pub(super) fn copy(context: &SandboxContext, own_dir: &Path) -> Result<Option<Self>> {
        let real = context.paths.client_dir();
        let has_state = context.paths.is_state_file(&real.join("plugin.local.md"));
        if !has_state || !real.is_dir() {
            return Ok(None);
        }

        let mut files = Self {
            private: tempfile::tempdir_in(own_dir)?,
            copied: BTreeMap::new(),
            protected: BTreeSet::new(),
            real,
        };
        for path in fs::children(&files.real) {
            let copy = files.copy_of(&path);
            if context.paths.is_state_file(&path)
                && let Some(bytes) = read_state(&path)
            {
                fs_err::write(copy, &bytes)?;
                files.copied.insert(path, bytes);
                continue;
            }
            if let Ok(target) = std::fs::read_link(&path) {
                fs_err::os::unix::fs::symlink(target, copy)?;
            }
            files.protected.insert(path);
        }
        Ok(Some(files))
    }

    /// Returns the directory that it stands in for.
    pub(super) fn real(&self) -> &Path {
        &self.real
    }

    /// Returns the directory that the command gets.
    pub(super) fn private(&self) -> &Path {
        self.private.path()
    }

    /// Returns what must be mounted in that. A link cannot be, and a change to its copy is lost.
    pub(super) fn read_only(&self) -> impl Iterator<Item = &PathBuf> {
        self.protected.iter().filter(|path| !path.is_symlink())
    }

    /// Carries the changes to state files over, and returns a warning for whatever else the command
    /// made. The command must have ended.
    pub(super) fn carry_back(self, context: &SandboxContext) -> Option<Diagnostic> {
        restore_owner_access(self.private());
        let mut dropped = Vec::new();
        for copy in fs::children(self.private()) {
            let path = self.real.join(copy.file_name().unwrap_or_default());
            let is_kept = if self.protected.contains(&path) {
                std::fs::read_link(&path).ok() == std::fs::read_link(&copy).ok()
            } else {
                context.paths.is_state_file(&path) && self.write_back(&copy, &path)
            };
            if !is_kept {
                dropped.push(context.directory.show(&path));
            }
        }

        for path in self.copied.keys() {
            if self.copy_of(path).symlink_metadata().is_err() {
                drop(std::fs::remove_file(path));
            }
        }

        if dropped.is_empty() {
            return None;
        }
        let message = format!(
            "the sandbox dropped {}: in `.claude`, a command can write only a plugin's \
             `NAME.local.md`",
            quoted(dropped)
        );
        Some(Diagnostic::warning(Code::Sandbox, message).hint("if you want it, make it yourself"))
    }

    /// Returns whether the state file at `path` has whatever the command did to its `copy`.
    fn write_back(&self, copy: &Path, path: &Path) -> bool {
        let Some(bytes) = read_state(copy) else {
            return false;
        };
        self.copied.get(path) == Some(&bytes) || atomic::replace(path, &bytes).is_ok()
    }

    fn copy_of(&self, path: &Path) -> PathBuf {
        self.private().join(path.file_name().unwrap_or_default())
    }
}

/// Returns the content of `path`, if that is a small regular file and not a link to one.
fn read_state(path: &Path) -> Option<Vec<u8>> {
    let metadata = path.symlink_metadata().ok()?;
    if !metadata.is_file() || metadata.len() > MAX_STATE_BYTES {
        return None;
    }
    std::fs::read(path).ok()
}
