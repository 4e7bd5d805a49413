//! Carrying what commands have changed in a mirror over to the real git directory.

use std::collections::BTreeSet;
use std::path::Path;

use super::{BASE_INDEX, INDEX, Mirror};
use crate::base::code::Code;
use crate::base::diagnostic::Diagnostic;
use crate::base::text::quoted;
use crate::runtime::workspace::directory::WorkDir;
use crate::runtime::workspace::launcher::Launcher;
use crate::runtime::workspace::sandbox::linux::git::config::{self, Config, ConfigChange};
use crate::runtime::workspace::sandbox::linux::git::copy::{
    FileStamp, FileStamps, install, remove, scan_private,
};
use crate::runtime::workspace::sandbox::linux::git::files;
use crate::runtime::workspace::sandbox::linux::git::index::IndexEntries;
use crate::runtime::workspace::sandbox::linux::protect::unused_name;
use crate::runtime::workspace::sandbox::linux::stored_path::StoredPath;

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
    /// Carries the commands' changes over to the real directory, and returns a warning for those
    /// that are not. No command may be running.
    pub(crate) fn push(
        &mut self,
        set_aside: &Path,
        work_dir: &WorkDir,
        launcher: &Launcher,
    ) -> Vec<Diagnostic> {
        let mut private_stamps = scan_private(&self.private());
        private_stamps.retain(|name, _| !name.0.starts_with(files::WORKTREES));
        let mut changes = self.changes(&private_stamps, launcher);
        self.private_stamps = private_stamps;
        self.apply(&mut changes, launcher);

        let place = work_dir.show(self.real());
        let mut notices = Vec::new();
        for name in config::FILES {
            let refused = &mut changes.refused;
            if let Some(position) = refused.iter().position(|file| file.0 == Path::new(name))
                && let Some(dropped) = self.push_config(name, launcher)
            {
                refused.remove(position);
                notices.extend(held_back(&dropped, &format!("{place}/{name}")));
            }
        }
        notices.extend(held_back(&shown(&changes.refused), &place));
        if !changes.conflicting.is_empty() {
            let kept = unused_name(&set_aside.join("git"));
            for name in &changes.conflicting {
                drop(install(&self.private().join(&name.0), &kept.join(&name.0)));
                drop(remove(&self.private(), &name.0));
                self.private_stamps.remove(name);
            }
            let names = quoted(shown(&changes.conflicting));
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

    /// Carries over what may be of the config file `name`, and returns the keys that are not.
    /// Returns `None` if git cannot read it.
    fn push_config(&mut self, name: &str, launcher: &Launcher) -> Option<Vec<String>> {
        let file = self.real().join(name);
        let copy = self.private().join(name);
        if !copy.is_file() {
            return None;
        }
        let stored = StoredPath(name.into());
        let change = ConfigChange {
            real: Config::read(&file, launcher)?,
            before: Config::read(&self.base_config(name), launcher)?,
            after: Config::read(&copy, launcher)?,
            is_contested: FileStamp::at(&file).as_ref() != self.real_stamps.get(&stored),
            file: &file,
        };
        let dropped = change.carry_over(launcher);

        // The next `pull` then leaves the copy, with the settings that only it has.
        if !change.is_contested
            && let Some(stamp) = FileStamp::at(&file)
        {
            self.real_stamps.insert(stored, stamp);
        }
        Some(dropped)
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
            // All that a forced `git worktree remove` deletes can be restored from this.
            None if name.0 == Path::new(INDEX) && self.is_linked() => false,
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

/// Returns a warning that the changes to `names`, if any, have not reached `place`.
fn held_back(names: &[String], place: &str) -> Option<Diagnostic> {
    if names.is_empty() {
        return None;
    }
    let names = quoted(names);
    let message = format!("the sandbox keeps a change to {names} out of the real `{place}`");
    Some(Diagnostic::warning(Code::Sandbox, message).hint("if you want it, make it yourself"))
}

fn shown(names: &[StoredPath]) -> Vec<String> {
    names
        .iter()
        .map(|name| name.0.display().to_string())
        .collect()
}
