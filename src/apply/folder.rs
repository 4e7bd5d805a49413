//! Deciding, by whose it is, what happens to a directory where a package is or should be installed.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::change::{Dropped, PlannedFolder};
use super::comparison;
use super::overwrite_guard::OverwriteGuard;
use super::owner::{FolderOwner, Owners};
use crate::base::code::Code;
use crate::base::diagnostic::{Diagnostic, Result};
use crate::base::tree::Tree;
use crate::formats::install_record::{self, InstallRecord};

/// Returns the change that makes `dir` hold `wanted`, or with `None` removes what is ours in it.
pub(super) fn survey(
    dir: &Path,
    wanted: Option<&Tree>,
    owners: &Owners,
    guard: &mut OverwriteGuard,
) -> Result<Option<PlannedFolder>> {
    match wanted {
        Some(tree) => survey_wanted(dir, tree, owners.of_folder(dir)?, guard),
        None if owners.belongs_to_scope(dir) => survey_unwanted(dir, owners.of_folder(dir)?, guard),
        None => Ok(None),
    }
}

fn survey_wanted(
    dir: &Path,
    tree: &Tree,
    owner: FolderOwner,
    guard: &mut OverwriteGuard,
) -> Result<Option<PlannedFolder>> {
    match owner {
        FolderOwner::Nobody => Ok(Some(PlannedFolder::replacing_all(dir, tree))),
        FolderOwner::Skillpm(record) => comparison::run(dir, tree, &record, guard),
        FolderOwner::Damaged(problem) if !guard.is_forced() => Err(problem.into()),
        // With no file on record, each one that is in the way counts as the user's.
        FolderOwner::Damaged(_) | FolderOwner::Remainder => {
            comparison::run(dir, tree, &InstallRecord::default(), guard)
        }
        FolderOwner::User | FolderOwner::FormerSource => {
            if is_link_to_copy(dir, tree) || !guard.may_replace_foreign(dir) {
                return Ok(None);
            }
            Ok(Some(PlannedFolder::replacing_all(dir, tree)))
        }
        FolderOwner::Source => {
            let conflict = holds_a_source(&guard.project.show(dir));
            guard.notes.conflicts.push(conflict);
            Ok(None)
        }
    }
}

fn survey_unwanted(
    dir: &Path,
    owner: FolderOwner,
    guard: &mut OverwriteGuard,
) -> Result<Option<PlannedFolder>> {
    let nothing = Tree::default();
    match owner {
        FolderOwner::Skillpm(record) => comparison::run(dir, &nothing, &record, guard),
        FolderOwner::Damaged(problem) if !guard.is_forced() => Err(problem.into()),
        FolderOwner::Damaged(_) => comparison::run(dir, &nothing, &InstallRecord::default(), guard),
        // skillpm 0.1 could put a record in a source. Only the record is ours.
        FolderOwner::FormerSource => Ok(Some(PlannedFolder {
            dropped: Dropped::Only(BTreeSet::from([PathBuf::from(install_record::FILE)])),
            ..PlannedFolder::replacing_all(dir, &nothing)
        })),
        FolderOwner::Nobody | FolderOwner::Remainder | FolderOwner::Source | FolderOwner::User => {
            Ok(None)
        }
    }
}

/// Returns whether `dir` is the user's link to a directory that already holds `tree`.
fn is_link_to_copy(dir: &Path, tree: &Tree) -> bool {
    if !dir.is_symlink() {
        return false;
    }
    tree.iter()
        .all(|(path, file)| std::fs::read(path.under(dir)).is_ok_and(|found| found == *file.bytes))
}

fn holds_a_source(shown: &str) -> Diagnostic {
    let message = format!("`{shown}` holds a package's source, so nothing can be installed there");
    Diagnostic::error(Code::InTheWay, message)
        .hint("move the source out of that folder, as to `plugins/`, and install it from there")
}
