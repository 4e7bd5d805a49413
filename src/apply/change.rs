//! One change to the disk, as a survey finds it and a commit makes it.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use crate::base::diagnostic::Result;
use crate::base::format;
use crate::base::path::RelPath;
use crate::base::tree::{File, Tree};
use crate::formats::install_record::{self, InstallRecord};
use crate::sys::{atomic, fs};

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

/// A directory that must be replaced.
pub(super) struct PlannedFolder {
    pub(super) dir: PathBuf,
    /// What skillpm puts there, with the install record. It is empty if the package is removed.
    pub(super) tree: Tree,
    /// What is dropped from the old directory. Everything else in it is carried over.
    pub(super) dropped: Dropped,
    /// The files whose executable bit is taken off. Any other keeps its mode.
    pub(super) no_longer_executable: BTreeSet<RelPath>,
    pub(super) cause: Cause,
}

/// The part of an old directory that is not carried into its successor.
pub(super) enum Dropped {
    All,
    /// These files and, if nothing else is in them, these directories.
    Only(BTreeSet<PathBuf>),
}

/// A single file that must be written or deleted.
pub(super) struct PlannedFile {
    pub(super) path: PathBuf,
    /// The new content, or `None` to delete the file.
    pub(super) text: Option<String>,
    /// Whether `path` is a link that gives way to the file. Otherwise a link is written through.
    pub(super) replaces_link: bool,
    pub(super) cause: Cause,
}

impl PlannedFolder {
    /// Returns the change that puts `tree` in `dir`, and keeps nothing that is there.
    pub(super) fn replacing_all(dir: &Path, tree: &Tree) -> Self {
        let record = InstallRecord::of(&fs::file_name(dir), tree);
        Self {
            dir: dir.to_owned(),
            tree: with_record(tree, &record),
            dropped: Dropped::All,
            no_longer_executable: BTreeSet::new(),
            cause: Cause::Content,
        }
    }

    /// Returns this change as a report shows it.
    pub(super) fn summary(&self) -> PathChange<'_> {
        let verb = if self.tree.is_empty() {
            Verb::Delete
        } else {
            Verb::of_writing(&self.dir)
        };
        PathChange {
            verb,
            path: &self.dir,
            is_folder: true,
            cause: self.cause,
        }
    }
}

impl PlannedFile {
    /// Writes or deletes the file.
    pub(super) fn commit(&self) -> Result<()> {
        if self.replaces_link {
            fs_err::remove_file(&self.path)?;
        }
        match &self.text {
            Some(text) => atomic::replace(&self.path, text.as_bytes()),
            None => Ok(fs_err::remove_file(&self.path)?),
        }
    }

    /// Returns this change as a report shows it.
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
    /// Returns what writing `path` does to it.
    pub(crate) fn of_writing(path: &Path) -> Self {
        if path.exists() {
            Self::Update
        } else {
            Self::Create
        }
    }
}

/// Returns `tree` with its install record.
///
/// An empty tree stays empty, since it stands for a removal.
pub(super) fn with_record(tree: &Tree, record: &InstallRecord) -> Tree {
    let mut tree = tree.clone();
    if !tree.is_empty() {
        let path = RelPath::trusted(install_record::FILE);
        tree.insert(path, File::plain(format::to_json(record)));
    }
    tree
}
