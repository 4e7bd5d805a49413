//! The linked work trees that commands add.
//!
//! Git keeps a work tree's `HEAD` and index in `worktrees/NAME`, its *record*. A record that a
//! command made has a mirror inside that of its repository, with no mount on it, so that git can
//! also remove it.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::files::WORKTREES;
use super::marker;
use super::mirror::Mirror;
use crate::base::code::Code;
use crate::base::diagnostic::{Diagnostic, Result};
use crate::runtime::workspace::directory::WorkDir;
use crate::runtime::workspace::launcher::Launcher;
use crate::runtime::workspace::sandbox::linux::stored_path::StoredPath;
use crate::sys::{atomic, fs};

/// The file of a record that names the work tree's `.git`.
const BACKLINK: &str = "gitdir";

/// Who made a linked work tree.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Maker {
    Command,
    User,
}

/// The work trees that this session's commands have made, and may remove.
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct WorkTrees {
    records: Vec<Mirror>,
    /// The records that stay in the sandbox, of which the user has been told.
    held_back: BTreeSet<StoredPath>,
}

impl WorkTrees {
    /// Returns whether the real directory `record` is that of one of these work trees.
    pub(crate) fn contains(&self, record: &Path) -> bool {
        self.records.iter().any(|known| known.real() == record)
    }

    /// Brings the copies up to date. A work tree whose marker is in `existing` has become the
    /// user's.
    pub(crate) fn pull(&mut self, mirrors: &[Mirror], existing: &BTreeSet<PathBuf>) -> Result<()> {
        for mut record in std::mem::take(&mut self.records) {
            let is_mirrored = copy_of(record.real(), mirrors) == Some(record.private());
            if is_mirrored && record.real().is_dir() && !is_named_by(record.real(), existing) {
                let pulled = record.pull();
                self.records.push(record);
                pulled?;
            } else if is_mirrored {
                atomic::remove_dir(&record.private())?;
            }
        }
        Ok(())
    }

    /// Returns who made the linked work tree of `marker`, if it is one of a repository in `mirrors`.
    /// One that a command has made or moved gets its real record.
    pub(super) fn register(
        &mut self,
        marker: &Path,
        mirrors: &[Mirror],
        existing: &BTreeSet<PathBuf>,
    ) -> Option<Maker> {
        let record = marker::target(marker)?;
        let copy = copy_of(&record, mirrors)?;
        let is_known = self.contains(&record);
        if !is_known && record.exists() {
            let backlink = marker::read_short(&record.join(BACKLINK))?;
            if marker::path_in(&backlink, &record) != marker {
                return None;
            }
            return Some(Maker::User);
        }

        // A new record would also wake a dead work tree of the user's, whose hooks nothing checks.
        if copy.is_symlink() || is_named_by(&record, existing) {
            return None;
        }
        let backlink = marker::read_short(&copy.join(BACKLINK))?;
        if marker::path_in(&backlink, &record) != marker {
            return None;
        }

        if !is_known {
            fs_err::create_dir_all(record.parent()?).ok()?;
            fs_err::create_dir(&record).ok()?;
            fs_err::write(record.join("commondir"), "../..\n").ok()?;
            let owner = owner_of(&record, mirrors)?;
            self.records.push(owner.inner(&record, &copy).ok()?);
        }
        if marker::read_short(&record.join(BACKLINK)).as_ref() != Some(&backlink) {
            fs_err::write(record.join(BACKLINK), backlink).ok()?;
        }
        Some(Maker::Command)
    }

    /// Carries the commands' changes over to the real records, and returns a warning for those that
    /// are not. `mirrors` must have been pushed, which leaves no link in them.
    pub(crate) fn push(
        &mut self,
        mirrors: &[Mirror],
        set_aside: &Path,
        work_dir: &WorkDir,
        launcher: &Launcher,
    ) -> Vec<Diagnostic> {
        let mut notices = Vec::new();
        for mut record in std::mem::take(&mut self.records) {
            if !record.real().is_dir() {
                drop(atomic::remove_dir(&record.private()));
            } else if record.private().is_dir() {
                notices.extend(record.push(set_aside, work_dir, launcher));
                self.records.push(record);
            } else if let Err(error) = fs_err::remove_dir_all(record.real()) {
                let message = format!("the sandbox cannot finish removing a work tree: {error}");
                notices.push(
                    Diagnostic::warning(Code::Sandbox, message).hint("run `git worktree prune`"),
                );
            }
        }

        for mirror in mirrors {
            notices.extend(self.newly_held_back(mirror, work_dir));
        }
        notices
    }

    /// Returns a warning for each new record in `mirror` that has no real one.
    fn newly_held_back(&mut self, mirror: &Mirror, work_dir: &WorkDir) -> Vec<Diagnostic> {
        let mut notices = Vec::new();
        for copy in fs::children(&mirror.private().join(WORKTREES)) {
            let name = copy.file_name().unwrap_or_default();
            let record = mirror.real().join(WORKTREES).join(name);
            if self.contains(&record) || !copy.join(BACKLINK).exists() {
                continue;
            }
            if self.held_back.insert(StoredPath(record.clone())) {
                let message = format!(
                    "the sandbox keeps the work tree `{}` out of the real `{}`",
                    name.display(),
                    work_dir.show(mirror.real())
                );
                let hint = "to keep one, add it in an unprotected folder of the project";
                notices.push(Diagnostic::warning(Code::Sandbox, message).hint(hint));
            }
        }
        notices
    }
}

/// Returns the mirror of the repository that `record` would belong to.
fn owner_of<'a>(record: &Path, mirrors: &'a [Mirror]) -> Option<&'a Mirror> {
    mirrors.iter().find(|mirror| {
        !mirror.is_linked() && record.parent() == Some(&mirror.real().join(WORKTREES))
    })
}

/// Returns where commands keep what they see at `record`.
fn copy_of(record: &Path, mirrors: &[Mirror]) -> Option<PathBuf> {
    let records = owner_of(record, mirrors)?.private().join(WORKTREES);
    Some(records.join(record.file_name()?))
}

fn is_named_by(record: &Path, markers: &BTreeSet<PathBuf>) -> bool {
    let mut targets = markers.iter().filter_map(|marker| marker::target(marker));
    targets.any(|target| fs::canonicalize_lenient(&target) == record)
}
