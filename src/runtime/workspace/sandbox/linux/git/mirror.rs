//! A private copy of a git directory, which commands get in place of the real one.
//!
//! Git replaces its files by renaming, so it needs a writable directory, and a mount cannot keep a
//! new file such as `commondir` out of one. So the commands work on a copy, and only listed files
//! are carried back.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::copy::{FileStamp, FileStamps, install, remove, scan_private, scan_real};
use super::files;
use super::index::IndexEntries;
use crate::base::code::Code;
use crate::base::diagnostic::{Diagnostic, Result};
use crate::base::text::quoted;
use crate::runtime::workspace::directory::WorkDir;
use crate::runtime::workspace::launcher::Launcher;
use crate::runtime::workspace::sandbox::linux::protect::unused_name;
use crate::runtime::workspace::sandbox::linux::stored_path::StoredPath;
use crate::sys::fs;

const INDEX: &str = "index";
/// In a mirror's own directory, the index as it was when both sides last agreed.
const BASE_INDEX: &str = "base-index";

/// A git directory and its copy.
#[derive(Serialize, Deserialize)]
pub(crate) struct Mirror {
    real: StoredPath,
    /// Where the copy is kept.
    #[serde(rename = "folder")]
    directory: StoredPath,
    /// The files of each side as they were after the last `pull` or `push`.
    real_stamps: FileStamps,
    private_stamps: FileStamps,
}

/// The files that commands have changed in a mirror, by what is to become of them.
#[derive(Default)]
struct MirrorChanges {
    written: Vec<StoredPath>,
    deleted: Vec<StoredPath>,
    /// Not on the list of what may be changed.
    refused: Vec<StoredPath>,
    /// Changed in the real directory too, or locked there.
    conflicting: Vec<StoredPath>,
}

impl Mirror {
    /// Returns an empty mirror of `real`, which keeps its files in `directory`.
    pub(crate) fn new(real: &Path, directory: &Path) -> Self {
        Self {
            real: StoredPath(real.to_owned()),
            directory: StoredPath(directory.to_owned()),
            real_stamps: FileStamps::new(),
            private_stamps: FileStamps::new(),
        }
    }

    /// Returns the git directory that it stands in for.
    pub(crate) fn real(&self) -> &Path {
        &self.real.0
    }

    /// Returns the copy.
    pub(crate) fn private(&self) -> PathBuf {
        self.directory.0.join("git")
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

        fs_err::create_dir_all(private.join(files::OBJECTS_INFO))?;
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
        Ok(())
    }

    /// Makes git in the sandbox ignore `paths`, so that `git clean` and `git stash -u` leave them
    /// alone.
    pub(crate) fn ignore(&mut self, paths: &[&Path]) -> Result<()> {
        let name = StoredPath("info/exclude".into());
        let mut rules = fs::read_bytes(&self.real().join(&name.0))?.unwrap_or_default();
        for path in paths {
            rules.extend(format!("\n/{}\n", globset::escape(&path.to_string_lossy())).bytes());
        }

        let file = self.private().join(&name.0);
        fs_err::create_dir_all(file.with_file_name(""))?;
        fs_err::write(&file, rules)?;
        self.private_stamps
            .insert(name, FileStamp::of(&fs_err::metadata(file)?));
        Ok(())
    }

    /// Carries the commands' changes over to the real directory, and returns a warning for those
    /// that are not. No command may be running.
    pub(crate) fn push(
        &mut self,
        set_aside: &Path,
        work_dir: &WorkDir,
        launcher: &Launcher,
    ) -> Vec<Diagnostic> {
        let private_stamps = scan_private(&self.private());
        let mut changes = self.changes(&private_stamps, launcher);
        self.private_stamps = private_stamps;
        self.apply(&mut changes, launcher);

        let place = work_dir.show(self.real());
        let mut notices = Vec::new();
        if !changes.refused.is_empty() {
            let names = listed(&changes.refused);
            notices.push(
                Diagnostic::warning(
                    Code::Sandbox,
                    format!("the sandbox keeps a change to {names} out of the real `{place}`"),
                )
                .hint("if you want it, make it yourself"),
            );
        }
        if !changes.conflicting.is_empty() {
            let kept = unused_name(&set_aside.join("git"));
            for name in &changes.conflicting {
                drop(install(&self.private().join(&name.0), &kept.join(&name.0)));
                drop(remove(&self.private(), &name.0));
                self.private_stamps.remove(name);
            }
            let names = listed(&changes.conflicting);
            let message = format!(
                "another program was using {names} in `{place}`, so the sandbox dropped its own change"
            );
            let kept = work_dir.show(&kept);
            notices.push(
                Diagnostic::warning(Code::Sandbox, message)
                    .detail([format!("the sandbox's files are in `{kept}`")])
                    .hint("see `git status`, and run the command again"),
            );
        }
        notices
    }

    /// Sorts the files that commands have changed, given how the copy is now.
    fn changes(&self, private_stamps: &FileStamps, launcher: &Launcher) -> MirrorChanges {
        let names: BTreeSet<_> = private_stamps
            .keys()
            .chain(self.private_stamps.keys())
            .collect();
        let mut changes = MirrorChanges::default();
        for name in names {
            let stamp = private_stamps.get(name);
            if stamp != self.private_stamps.get(name) {
                self.sort_change(name, stamp, &mut changes, launcher);
            }
        }
        changes
    }

    /// Adds the file `name` to the list of `changes` that it belongs in, if its content has
    /// changed. `stamp` is that of the copy, or `None` if a command has deleted it.
    fn sort_change(
        &self,
        name: &StoredPath,
        stamp: Option<&FileStamp>,
        changes: &mut MirrorChanges,
        launcher: &Launcher,
    ) {
        let real = self.real().join(&name.0);
        let private = self.private().join(&name.0);
        if std::fs::read(&real).ok() == std::fs::read(&private).ok() {
            return;
        }

        let real_stamp = FileStamp::at(&real);
        let is_allowed = match stamp {
            Some(_) if files::is_shared_index(&name.0) => real_stamp.is_none(),
            Some(_) => files::may_write(&name.0, &private),
            None if files::is_shared_index(&name.0) => return,
            None => files::may_delete(&name.0),
        };

        // A ref that has gone from the real directory was packed, and a loose one takes its place.
        let was_packed = real_stamp.is_none() && name.0.starts_with("refs");
        let mut is_contested = real_stamp.as_ref() != self.real_stamps.get(name) && !was_packed;
        if is_contested && name.0 == Path::new(INDEX) {
            // Even `git status` rewrites the index, to note the times of files.
            if self.has_base_entries(&private, launcher) {
                return;
            }
            is_contested = !self.has_base_entries(&real, launcher);
        }

        if !is_allowed {
            changes.refused.push(name.clone());
        } else if is_contested {
            changes.conflicting.push(name.clone());
        } else if stamp.is_some() {
            changes.written.push(name.clone());
        } else {
            changes.deleted.push(name.clone());
        }
    }

    /// Returns whether `index` lists the same as the index did at the last `pull`.
    fn has_base_entries(&self, index: &Path, launcher: &Launcher) -> bool {
        let base = IndexEntries::read(&self.directory.0.join(BASE_INDEX), self.real(), launcher);
        base.is_some() && base == IndexEntries::read(index, self.real(), launcher)
    }

    /// Makes the changes in the real directory. One that cannot be made moves to another list.
    fn apply(&mut self, changes: &mut MirrorChanges, launcher: &Launcher) {
        // A list goes after the files that it names.
        changes
            .written
            .sort_by_key(|name| name.0 == Path::new(INDEX) || name.0.ends_with("tables.list"));
        let mut failed = Vec::new();
        for name in std::mem::take(&mut changes.written) {
            if name.0 == Path::new(INDEX) && !self.has_safe_index(launcher) {
                changes.refused.push(name);
            } else if !self.write_real(&name) {
                failed.push(name);
            }
        }

        // A loose ref may be gone only because it is in a `packed-refs` that has not been carried
        // over.
        let may_delete = !failed.iter().chain(&changes.conflicting).any(holds_refs);
        for name in std::mem::take(&mut changes.deleted) {
            if may_delete && remove(self.real(), &name.0).is_ok() {
                self.real_stamps.remove(&name);
            } else {
                changes.conflicting.push(name);
            }
        }

        // The branch `a/b` can be written only once the branch `a` is gone.
        for name in failed {
            if !self.write_real(&name) {
                changes.conflicting.push(name);
            }
        }
    }

    fn has_safe_index(&self, launcher: &Launcher) -> bool {
        let entries = IndexEntries::read(&self.private().join(INDEX), self.real(), launcher);
        entries.is_some_and(|entries| entries.stay_in_work_tree())
    }

    /// Returns whether the file `name` could be carried over.
    fn write_real(&mut self, name: &StoredPath) -> bool {
        let Ok(stamp) = install(&self.private().join(&name.0), &self.real().join(&name.0)) else {
            return false;
        };
        self.real_stamps.insert(name.clone(), stamp);
        true
    }
}

fn holds_refs(name: &StoredPath) -> bool {
    name.0 == Path::new("packed-refs") || name.0.starts_with("reftable")
}

/// Returns the first few of `names`, for a message.
fn listed(names: &[StoredPath]) -> String {
    quoted(names.iter().take(5).map(|name| name.0.display()))
}
