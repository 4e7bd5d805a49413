//! One package of an update's report, and its files that differ.

use crate::base::file_diff::FileDiff;

/// A package that is added, updated or removed.
pub(crate) struct ChangedPackage {
    pub(crate) name: String,
    pub(crate) verb: &'static str,
    pub(crate) versions: String,
    /// The installed files that differ. Empty if there are no files to compare.
    pub(crate) files: Vec<ChangedFile>,
    /// The other files that differ.
    pub(crate) not_installed: Vec<FileDiff>,
}

/// An installed file that differs.
pub(crate) struct ChangedFile {
    pub(crate) role: FileRole,
    pub(crate) diff: FileDiff,
}

/// What a file is to its package. What most needs reading comes first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum FileRole {
    Code,
    Definition,
    Other,
}
