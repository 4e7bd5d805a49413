//! The stage that carries each saved edit over to the release that is chosen.
//!
//! A conflict changes nothing in the scope. Its text goes to a *draft* in the state directory, which
//! is named after that text. Once the user has taken the markers out, the same command finds the
//! draft, and takes it as the result.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::edits::{Edits, ReportedEdit};
use super::transaction::Transaction;
use crate::base::diagnostic::{Diagnostic, Result};
use crate::base::digest::Digest;
use crate::formats::package::{Package, renamed};
use crate::formats::saved_edit::{self, EditedFile, Merge};
use crate::ops::load;
use crate::project::Project;
use crate::sys::{atomic, fs};

/// What the merges of a change leave to be done.
#[derive(Default)]
pub(super) struct Merges {
    /// The conflicts that the user has yet to settle. Each stops the change.
    pub(super) conflicts: Vec<Diagnostic>,
    /// The drafts that were taken, which go once the change is made.
    pub(super) used_drafts: Vec<PathBuf>,
}

/// Makes each saved edit in `edits` one of the file that `packages` have.
///
/// One that conflicts is taken out, so that the rest of the plan can still be shown.
pub(super) fn merge(
    transaction: &Transaction,
    edits: &mut Edits,
    packages: &[Arc<Package>],
) -> Result<Merges> {
    let mut merges = Merges::default();
    // What is committed must do: the link merges what it can, and fails on the rest.
    if transaction.options.locked {
        return Ok(merges);
    }

    follow_renames(edits, packages);
    for (file, edit) in edits.saved_edits.clone() {
        let Some(package) = packages.iter().find(|package| package.name == file.package) else {
            continue;
        };
        let upstream = load::upstream_text(transaction.project, &file, &package.tree)?;
        if upstream == edit.original {
            continue;
        }

        edits.saved_edits.remove(&file);
        let merged = match edit.merge(upstream.as_deref()) {
            Merge::Clean(merged) => merged,
            Merge::Conflict(marked) => {
                let upstream = upstream.as_deref();
                match merges.settle(transaction, &file, upstream, &marked)? {
                    Some(settled) => edit.settled_as(upstream, settled),
                    None => continue,
                }
            }
        };
        if merged.is_empty() {
            edits.reported.push(ReportedEdit::RetireEdit { file });
        } else {
            edits.saved_edits.insert(file.clone(), merged);
            edits.reported.push(ReportedEdit::MergeEdit { file });
        }
    }
    Ok(merges)
}

/// Moves each saved edit whose file its package has renamed, unless the new file has one too.
fn follow_renames(edits: &mut Edits, packages: &[Arc<Package>]) {
    for (old, edit) in edits.saved_edits.clone() {
        if edit.original.is_some()
            && let Some(package) = packages.iter().find(|package| package.name == old.package)
            && let Some(path) = renamed::moved_file(package, &old.path)
        {
            let new = EditedFile {
                package: old.package.clone(),
                path: path.clone(),
            };
            if !edits.saved_edits.contains_key(&new) {
                edits.saved_edits.remove(&old);
                edits.saved_edits.insert(new, edit);
            }
        }
    }
}

impl Merges {
    /// Returns what the user made of the conflict `marked`. If nothing yet, it notes the conflict.
    fn settle(
        &mut self,
        transaction: &Transaction,
        file: &EditedFile,
        upstream: Option<&str>,
        marked: &str,
    ) -> Result<Option<String>> {
        let project = transaction.project;
        let draft = draft_path(project, file, marked);
        let earlier = earlier_drafts(project, file, &draft);
        let shown = project.settings.show(&draft, None);

        let mut hint = format!("resolve the conflict in `{shown}`, and run the command again");
        let mut unsettled = marked.to_owned();
        if let Some(bytes) = fs::read_bytes(&draft)? {
            unsettled = saved_edit::plain_text(&bytes, &shown)?;
        } else if transaction.options.dry_run {
            hint = "the real change will give you a file in which to resolve this".to_owned();
        } else {
            atomic::put(&draft, marked.as_bytes())?;
        }

        if saved_edit::conflicts(&unsettled).is_empty() {
            self.used_drafts.push(draft);
            self.used_drafts.extend(earlier);
            return Ok(Some(unsettled));
        }
        let mut conflict = load::edit_conflict(project, file, upstream, &unsettled, hint);
        for other in earlier {
            if was_worked_on(project, file, &other) {
                conflict = conflict.hint(format!(
                    "your earlier draft `{}` is not used, since the edit or the package has \
                     changed; copy from it what still holds",
                    project.settings.show(&other, None)
                ));
            }
        }
        self.conflicts.push(conflict);
        Ok(None)
    }
}

/// Returns where the conflict `marked` in `file` is drafted.
fn draft_path(project: &Project, file: &EditedFile, marked: &str) -> PathBuf {
    let name = draft_prefix(file) + Digest::of(marked.as_bytes()).short();
    let directory = project.state_path("merges").join(name);
    directory.join(file.path.file_name())
}

/// Returns how the name of the directory starts, for every draft of `file`.
fn draft_prefix(file: &EditedFile) -> String {
    format!("{}-", Digest::of(file.to_string().as_bytes()).short())
}

/// Returns the drafts of `file` other than `current`.
fn earlier_drafts(project: &Project, file: &EditedFile, current: &Path) -> Vec<PathBuf> {
    let prefix = draft_prefix(file);
    let mut drafts = Vec::new();
    for directory in fs::children(&project.state_path("merges")) {
        let draft = directory.join(file.path.file_name());
        if fs::file_name(&directory).starts_with(&prefix) && draft != current && draft.is_file() {
            drafts.push(draft);
        }
    }
    drafts.sort();
    drafts
}

/// Whether `draft` no longer has the text that it is named after.
fn was_worked_on(project: &Project, file: &EditedFile, draft: &Path) -> bool {
    let text = fs::read_text(draft).ok().flatten();
    text.is_none_or(|text| draft_path(project, file, &text) != draft)
}
