//! One change to the disk, as a survey finds it and a commit makes it.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use crate::base::path::RelPath;
use crate::base::tree::Tree;

/// What happens to a path.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Verb {
    Create,
    Update,
    Delete,
}

/// Why a path must change, the least serious first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Cause {
    /// Only its line endings differ, or the files that tell git how to keep it.
    Form,
    /// It is intact, and an earlier release wrote other files from the same inputs.
    EarlierRelease,
    /// It is a CLAUDE.md of ours that keeps the client from reading an AGENTS.md.
    HidesInstructions,
    /// It does not hold what the lock and the manifest ask for.
    Content,
}

/// A change to one path, for a report.
pub(crate) struct PathChange<'a> {
    pub(crate) verb: Verb,
    pub(crate) path: &'a Path,
    pub(crate) is_folder: bool,
    pub(crate) cause: Cause,
}

/// A folder that must be replaced.
pub(super) struct FolderChange {
    pub(super) place: PathBuf,
    /// What skillpm puts there, record included. Empty to remove it.
    pub(super) tree: Tree,
    /// What goes of the old folder. Everything else in it is carried over.
    pub(super) dropped: Dropped,
    /// The files whose executable bit goes. Any other keeps its mode.
    pub(super) no_longer_executable: BTreeSet<RelPath>,
    pub(super) cause: Cause,
}

/// The part of an old folder that is not carried into its successor.
pub(super) enum Dropped {
    All,
    /// These files and, if nothing else is in them, these folders.
    Only(BTreeSet<PathBuf>),
}

/// A lone file that must be written or deleted.
pub(super) struct FileChange {
    pub(super) path: PathBuf,
    /// `None` to delete it.
    pub(super) text: Option<String>,
    /// Whether `path` is a link that gives way to the file. Otherwise a link is written through.
    pub(super) replaces_link: bool,
    pub(super) cause: Cause,
}

impl FolderChange {
    pub(super) fn summary(&self) -> PathChange<'_> {
        let verb = if self.tree.is_empty() {
            Verb::Delete
        } else {
            Verb::of_writing(&self.place)
        };
        PathChange {
            verb,
            path: &self.place,
            is_folder: true,
            cause: self.cause,
        }
    }
}

impl FileChange {
    pub(super) fn summary(&self) -> PathChange<'_> {
        let verb = if self.text.is_none() {
            Verb::Delete
        } else {
            Verb::of_writing(&self.path)
        };
        PathChange {
            verb,
            path: &self.path,
            is_folder: false,
            cause: self.cause,
        }
    }
}

impl Verb {
    /// What writing `path` does to it.
    pub(crate) fn of_writing(path: &Path) -> Self {
        if path.exists() {
            Self::Update
        } else {
            Self::Create
        }
    }
}
