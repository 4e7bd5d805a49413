//! What happens to a file that skillpm needs to replace and cannot vouch for.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use crate::base::code::Code;
use crate::base::diagnostic::Diagnostic;
use crate::base::text::shell_word;
use crate::project::Project;
use crate::sys::fs::canonicalize_lenient;

/// What may be replaced though skillpm cannot vouch for it.
#[derive(Clone, Default)]
pub(crate) struct Permission {
    /// Anything, after a backup.
    pub(crate) force: bool,
    /// Files whose text is safe elsewhere.
    pub(crate) released: BTreeSet<PathBuf>,
}

/// What a survey met besides the changes themselves. The fields are those of `Changes`.
#[derive(Default)]
pub(super) struct Obstacles {
    pub(super) backups: Vec<PathBuf>,
    pub(super) conflicts: Vec<Diagnostic>,
    pub(super) edits: Vec<Diagnostic>,
    pub(super) warnings: Vec<Diagnostic>,
}

impl Obstacles {
    pub(super) fn append(&mut self, other: Self) {
        self.backups.extend(other.backups);
        self.conflicts.extend(other.conflicts);
        self.edits.extend(other.edits);
        self.warnings.extend(other.warnings);
    }
}

/// Decides whether something of the user's may be replaced, and notes the backup or the conflict.
pub(super) struct Gate<'a> {
    pub(super) project: &'a Project,
    permission: &'a Permission,
    pub(super) obstacles: Obstacles,
}

impl<'a> Gate<'a> {
    pub(super) fn new(project: &'a Project, permission: &'a Permission) -> Self {
        Self {
            project,
            permission,
            obstacles: Obstacles::default(),
        }
    }

    pub(super) fn is_forced(&self) -> bool {
        self.permission.force
    }

    fn is_released(&self, path: &Path) -> bool {
        !path.is_symlink()
            && self
                .permission
                .released
                .contains(&canonicalize_lenient(path))
    }

    /// Whether `path` may be replaced. If not, `conflict` is recorded.
    pub(super) fn may_replace(&mut self, path: &Path, conflict: Diagnostic) -> bool {
        if self.is_released(path) {
            return true;
        }
        if self.permission.force {
            self.obstacles.backups.push(path.to_owned());
            return true;
        }
        self.obstacles
            .conflicts
            .push(conflict.hint("or pass `--force`, which keeps a backup"));
        false
    }

    /// The same for something that skillpm did not write.
    pub(super) fn may_replace_foreign(&mut self, path: &Path) -> bool {
        let message = format!(
            "`{}` is in the way, and skillpm did not write it",
            self.project.show(path)
        );
        let conflict = Diagnostic::error(Code::Todo, message)
            .hint("move it, or install the package under another name with `--as NAME`");
        self.may_replace(path, conflict)
    }

    /// The same for an installed file that was edited by hand, and that must change.
    pub(super) fn may_replace_edit(&mut self, path: &Path) -> bool {
        self.may_replace(path, self.edit(path))
    }

    /// Whether an edited file is to be restored, though nothing needs that. If not, the edit is reported.
    pub(super) fn restores_edit(&mut self, path: &Path) -> bool {
        if self.permission.force || self.is_released(path) {
            return self.may_replace_edit(path);
        }
        let restore = format!(
            "or restore it with `skillpm install{} --force`, which keeps a backup",
            self.project.flag()
        );
        self.obstacles.edits.push(self.edit(path).hint(restore));
        false
    }

    /// The same as `may_replace`, for a file in which a merge left something that skillpm never wrote.
    pub(super) fn may_replace_merged(&mut self, path: &Path) -> bool {
        let message = format!(
            "a merge has left `{}` with text that skillpm did not write",
            self.project.show(path)
        );
        self.may_replace(
            path,
            Diagnostic::error(Code::Todo, message)
                .hint("take out any edit of yours, and delete the file"),
        )
    }

    fn edit(&self, path: &Path) -> Diagnostic {
        let shown = self.project.show(path);
        let keep = format!(
            "make it your own with `skillpm eject{} {}`",
            self.project.flag(),
            shell_word(&shown)
        );
        Diagnostic::error(Code::Todo, format!("`{shown}` was edited by hand")).hint(keep)
    }
}
