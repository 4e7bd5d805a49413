//! A private copy of a git folder, which commands get in place of the real one.
//!
//! Git replaces its files by renaming, so it needs a writable folder, and a mount cannot keep a new file such
//! as `commondir` out of one. So the commands work on a copy, and only listed files are carried back.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::copy::{Stamp, Stamps, install, remove, scan_private, scan_real};
use super::git_files;
use super::index::Entries;
use super::stored_path::StoredPath;
use super::watch::unused;
use crate::base::code::Code;
use crate::base::diagnostic::{Diagnostic, Result};
use crate::base::text::quoted;
use crate::project::Project;
use crate::runtime::process::Launcher;
use crate::sys::fs;

const INDEX: &str = "index";
/// In a mirror's own folder, the index as it was when both sides last agreed.
const BASE_INDEX: &str = "base-index";

/// A git folder and its copy.
#[derive(Serialize, Deserialize)]
pub(super) struct Mirror {
    real: StoredPath,
    folder: StoredPath,
    /// By file, how each side was when we last saw to it.
    real_stamps: Stamps,
    private_stamps: Stamps,
}

/// The files that commands have changed in a mirror, by what is to become of them.
#[derive(Default)]
struct Changes {
    written: Vec<StoredPath>,
    deleted: Vec<StoredPath>,
    /// Not on the list of what may be changed.
    refused: Vec<StoredPath>,
    /// Changed in the real folder too, or locked there.
    conflicting: Vec<StoredPath>,
}

impl Mirror {
    /// An empty mirror of `real`, which keeps its files in `folder`.
    pub(super) fn new(real: &Path, folder: &Path) -> Self {
        Self {
            real: StoredPath(real.to_owned()),
            folder: StoredPath(folder.to_owned()),
            real_stamps: Stamps::new(),
            private_stamps: Stamps::new(),
        }
    }

    /// The git folder that it stands in for.
    pub(super) fn real(&self) -> &Path {
        &self.real.0
    }

    /// The copy.
    pub(super) fn private(&self) -> PathBuf {
        self.folder.0.join("git")
    }

    /// Brings the copy up to date with what has changed in the real folder.
    pub(super) fn pull(&mut self) -> Result<()> {
        let private = self.private();
        let real_stamps = scan_real(self.real());
        for name in self
            .real_stamps
            .keys()
            .filter(|name| !real_stamps.contains_key(name))
        {
            remove(&private, &name.0)?;
            self.private_stamps.remove(name);
        }

        fs_err::create_dir_all(private.join(git_files::OBJECTS_INFO))?;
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
        let base = self.folder.0.join(BASE_INDEX);
        drop(std::fs::remove_file(&base));
        drop(std::fs::hard_link(private.join(INDEX), base));
        Ok(())
    }

    /// Makes git in the sandbox ignore `paths`, so that `git clean` and `git stash -u` leave them alone.
    pub(super) fn ignore(&mut self, paths: &[&Path]) -> Result<()> {
        let name = StoredPath("info/exclude".into());
        let mut rules = fs::read_bytes(&self.real().join(&name.0))?.unwrap_or_default();
        for path in paths {
            rules.extend(format!("\n/{}\n", globset::escape(&path.to_string_lossy())).bytes());
        }

        let file = self.private().join(&name.0);
        fs_err::create_dir_all(file.with_file_name(""))?;
        fs_err::write(&file, rules)?;
        self.private_stamps
            .insert(name, Stamp::of(&fs_err::metadata(file)?));
        Ok(())
    }

    /// Carries the commands' changes over to the real folder, and returns a warning for those that are not.
    /// No command may be running.
    pub(super) fn push(
        &mut self,
        set_aside: &Path,
        project: &Project,
        launcher: &Launcher,
    ) -> Vec<Diagnostic> {
        let private_stamps = scan_private(&self.private());
        let mut changes = self.changes(&private_stamps, launcher);
        self.private_stamps = private_stamps;
        self.apply(&mut changes, launcher);

        let place = project.show(self.real());
        let listed =
            |names: &[StoredPath]| quoted(names.iter().take(5).map(|name| name.0.display()));
        let mut notices = Vec::new();
        if !changes.refused.is_empty() {
            let names = listed(&changes.refused);
            notices.push(
                Diagnostic::warning(
                    Code::Todo,
                    format!("the sandbox keeps a change to {names} out of the real `{place}`"),
                )
                .hint("if you want it, make it yourself"),
            );
        }
        if !changes.conflicting.is_empty() {
            let kept = unused(&set_aside.join("git"));
            for name in &changes.conflicting {
                drop(install(&self.private().join(&name.0), &kept.join(&name.0)));
                drop(remove(&self.private(), &name.0));
                self.private_stamps.remove(name);
            }
            let names = listed(&changes.conflicting);
            notices.push(
                Diagnostic::warning(Code::Todo, format!(
                    "another program was using {names} in `{place}`, so the sandbox dropped its own change"
                ))
                .detail([format!("the sandbox's files are in `{}`", project.show(&kept))])
                .hint("see `git status`, and run the command again"),
            );
        }
        notices
    }

    fn changes(&self, private_stamps: &Stamps, launcher: &Launcher) -> Changes {
        let names: BTreeSet<_> = private_stamps
            .keys()
            .chain(self.private_stamps.keys())
            .collect();
        let mut changes = Changes::default();
        for name in names {
            let stamp = private_stamps.get(name);
            if stamp == self.private_stamps.get(name) {
                continue;
            }
            let real = self.real().join(&name.0);
            let private = self.private().join(&name.0);
            if std::fs::read(&real).ok() == std::fs::read(&private).ok() {
                continue;
            }

            let real_stamp = Stamp::at(&real);
            let is_allowed = match stamp {
                Some(_) if git_files::is_shared_index(&name.0) => real_stamp.is_none(),
                Some(_) => git_files::may_write(&name.0, &private),
                None => git_files::may_delete(&name.0),
            };
            // A ref that has gone from the real folder was packed, and a loose one takes its place.
            let was_packed = real_stamp.is_none() && name.0.starts_with("refs");
            let mut is_contested = real_stamp.as_ref() != self.real_stamps.get(name) && !was_packed;
            if is_contested && name.0 == Path::new(INDEX) {
                // Even `git status` rewrites the index, to note files' times.
                if self.has_base_entries(&private, launcher) {
                    continue;
                }
                is_contested = !self.has_base_entries(&real, launcher);
            }

            let list = match stamp {
                None if git_files::is_shared_index(&name.0) => continue,
                _ if !is_allowed => &mut changes.refused,
                _ if is_contested => &mut changes.conflicting,
                Some(_) => &mut changes.written,
                None => &mut changes.deleted,
            };
            list.push(name.clone());
        }
        changes
    }

    fn has_base_entries(&self, index: &Path, launcher: &Launcher) -> bool {
        let base = Entries::read(&self.folder.0.join(BASE_INDEX), self.real(), launcher);
        base.is_some() && base == Entries::read(index, self.real(), launcher)
    }

    fn apply(&mut self, changes: &mut Changes, launcher: &Launcher) {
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

        // A loose ref may be gone only because it is in a `packed-refs` that has not been carried over.
        let holds_refs = |name: &StoredPath| {
            name.0 == Path::new("packed-refs") || name.0.starts_with("reftable")
        };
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
        let entries = Entries::read(&self.private().join(INDEX), self.real(), launcher);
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
