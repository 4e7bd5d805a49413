//! Deciding whether something that skillpm did not write, or that was edited, may be replaced.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use crate::base::code::Code;
use crate::base::diagnostic::{Diagnostic, Error};
use crate::base::text::shell_word;
use crate::project::Project;
use crate::sys::fs::canonicalize_lenient;

/// Knows which installed files are copies of text that is kept elsewhere.
pub(crate) trait EditAdvisor: Sync {
    /// Returns a hint on where an edit of `path` belongs, or `None` if it can be saved from there.
    fn where_to_edit(&self, path: &Path) -> Option<String>;
}

/// What a command may replace even though it holds the user's work.
pub(crate) struct Overwrite<'a> {
    /// Whether anything may be replaced, after a backup.
    pub(crate) force: bool,
    /// The files whose text is safe elsewhere, as after `eject`. They need no backup.
    pub(crate) released: BTreeSet<PathBuf>,
    /// What to tell the user of an edit that may not be replaced.
    pub(crate) advisor: &'a dyn EditAdvisor,
}

/// What a survey met besides the changes themselves.
#[derive(Default)]
pub(super) struct SurveyNotes {
    /// What must be saved before it is replaced.
    pub(super) backups: Vec<PathBuf>,
    /// What is in the way, and stops the command.
    pub(super) conflicts: Vec<Diagnostic>,
    /// Hand edits that nothing needs to replace.
    pub(super) hand_edits: Vec<Diagnostic>,
    pub(super) warnings: Vec<Diagnostic>,
}

impl SurveyNotes {
    /// Adds all of `other`, after what is here.
    pub(super) fn append(&mut self, other: Self) {
        self.backups.extend(other.backups);
        self.conflicts.extend(other.conflicts);
        self.hand_edits.extend(other.hand_edits);
        self.warnings.extend(other.warnings);
    }

    /// Notes `error` as a conflict, so that the survey can go on and find the others.
    pub(super) fn add_conflicts(&mut self, error: &Error) {
        self.conflicts.extend_from_slice(error.diagnostics());
    }
}

/// The one place that allows the user's work to be replaced.
///
/// Each `may_*` method answers, and also notes the backup or the conflict that its answer implies.
pub(super) struct OverwriteGuard<'a> {
    pub(super) project: &'a Project,
    overwrite: &'a Overwrite<'a>,
    pub(super) notes: SurveyNotes,
}

impl<'a> OverwriteGuard<'a> {
    /// Returns a guard with no notes yet.
    pub(super) fn new(project: &'a Project, overwrite: &'a Overwrite<'a>) -> Self {
        Self {
            project,
            overwrite,
            notes: SurveyNotes::default(),
        }
    }

    /// Returns a guard with the same rules and no notes, for another thread.
    pub(super) fn fork(&self) -> Self {
        Self::new(self.project, self.overwrite)
    }

    /// Returns whether the user passed `--force`.
    pub(super) fn is_forced(&self) -> bool {
        self.overwrite.force
    }

    /// Returns whether `path` may be replaced. If not, `conflict` is noted.
    pub(super) fn may_replace(&mut self, path: &Path, conflict: Diagnostic) -> bool {
        if self.is_released(path) {
            return true;
        }
        if self.is_forced() {
            self.notes.backups.push(path.to_owned());
            return true;
        }
        let conflict = conflict.hint("or pass `--force`, which keeps a backup");
        self.notes.conflicts.push(conflict);
        false
    }

    /// Returns whether something that skillpm did not write may be replaced.
    pub(super) fn may_replace_foreign(&mut self, path: &Path) -> bool {
        let shown = self.project.show(path);
        let message = format!("`{shown}` is in the way, and skillpm did not write it");
        let conflict = Diagnostic::error(Code::InTheWay, message)
            .hint("move it, or install the package under another name with `--as NAME`");
        self.may_replace(path, conflict)
    }

    /// Returns whether an installed file that was edited by hand, and must change, may be replaced.
    pub(super) fn may_replace_edit(&mut self, path: &Path) -> bool {
        self.may_replace(path, self.hand_edit(path))
    }

    /// Returns whether an edited file that need not change is restored. If not, the edit is noted.
    pub(super) fn may_restore_edit(&mut self, path: &Path) -> bool {
        if self.is_forced() || self.is_released(path) {
            return self.may_replace_edit(path);
        }
        let restore = format!(
            "or restore it with `skillpm install{} --force`, which keeps a backup",
            self.project.flag()
        );
        self.notes
            .hand_edits
            .push(self.hand_edit(path).hint(restore));
        false
    }

    /// Returns whether a file may be replaced in which a merge left text that skillpm never wrote.
    pub(super) fn may_replace_merged(&mut self, path: &Path) -> bool {
        let shown = self.project.show(path);
        let message = format!("a merge has left `{shown}` with text that skillpm did not write");
        let conflict = Diagnostic::error(Code::MergeConflict, message)
            .hint("take out any edit of yours, and delete the file");
        self.may_replace(path, conflict)
    }

    fn is_released(&self, path: &Path) -> bool {
        let released = &self.overwrite.released;
        !path.is_symlink() && released.contains(&canonicalize_lenient(path))
    }

    fn hand_edit(&self, path: &Path) -> Diagnostic {
        let shown = self.project.show(path);
        let error = Diagnostic::error(Code::HandEdit, format!("`{shown}` was edited by hand"));
        if let Some(hint) = self.overwrite.advisor.where_to_edit(path) {
            return error.hint(hint);
        }

        let arguments = format!("{} {}", self.project.flag(), shell_word(&shown));
        let patch = format!("keep the edit through updates with `skillpm patch{arguments}`");
        let eject = format!("or make it your own with `skillpm eject{arguments}`");
        error.hint(patch).hint(eject)
    }
}
