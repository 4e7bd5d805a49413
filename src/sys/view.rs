//! Where a project's own files are read: as they are on disk, or as one commit has them.

use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use super::fs::canonicalize_lenient;
use super::git::CommitCopy;
use crate::base::diagnostic::{Diagnostic, Result};
use crate::base::path::RelPath;

/// One version of a repository's files.
///
/// Each method takes an absolute path, in the checkout or in the copy. One that is outside the
/// repository means the file on disk.
#[derive(Clone, Debug, Default)]
pub(crate) enum FileView {
    #[default]
    Disk,
    Commit(Arc<CommitCopy>),
}

impl FileView {
    /// Returns the copy that it reads, if it shows a commit.
    pub(crate) fn copy(&self) -> Option<&CommitCopy> {
        match self {
            Self::Disk => None,
            Self::Commit(copy) => Some(copy),
        }
    }

    /// Returns `path` as it is in the checkout, which is how people and rules know it.
    pub(crate) fn in_checkout(&self, path: &Path) -> PathBuf {
        if let Some(copy) = self.copy()
            && let Ok(inside) = path.strip_prefix(copy.top())
        {
            return copy.checkout_top().iter().chain(inside).collect();
        }
        path.to_owned()
    }

    /// Returns the path that `path` has in the commit. `None` on disk, and outside the repository.
    ///
    /// No link of the checkout is followed, since the change under review may have made it.
    pub(crate) fn in_commit(&self, path: &Path) -> Option<RelPath> {
        let top = self.copy()?.checkout_top();
        let path = without_dots(&self.in_checkout(path));

        let mut reached = PathBuf::new();
        let mut rest = path.components();
        while !reached.starts_with(top) {
            reached = canonicalize_lenient(&reached.join(rest.next()?));
        }
        let full: PathBuf = reached.components().chain(rest).collect();
        let parts: Vec<_> = full.strip_prefix(top).ok()?.iter().collect();
        let joined = parts.join("/".as_ref());
        Some(RelPath::trusted(joined.to_string_lossy()))
    }

    /// Returns where this version of `path` is. It can be read after [`file`](Self::file) or
    /// [`tree`](Self::tree).
    pub(crate) fn locate(&self, path: &Path) -> PathBuf {
        let Some(copy) = self.copy() else {
            return path.to_owned();
        };
        match self.in_commit(path) {
            Some(inside) => inside.under(copy.top()),
            None => without_dots(&self.in_checkout(path)),
        }
    }

    /// Returns whether this version of `path` is a directory.
    pub(crate) fn is_dir(&self, path: &Path) -> bool {
        match (self.copy(), self.in_commit(path)) {
            (Some(copy), Some(inside)) => copy.has_dir(&inside),
            (None, _) | (_, None) => self.locate(path).is_dir(),
        }
    }

    /// Returns where to read the file at `path`, if there is one.
    pub(crate) fn file(&self, path: &Path) -> Result<PathBuf> {
        if self.copy().is_some() && !self.is_dir(path) {
            return self.tree(path);
        }
        Ok(self.locate(path))
    }

    /// Returns where to read whatever is at `path`, and all below it.
    pub(crate) fn tree(&self, path: &Path) -> Result<PathBuf> {
        if let Some(copy) = self.copy()
            && let Some(inside) = self.in_commit(path)
        {
            copy.write(vec![inside])?;
        }
        Ok(self.locate(path))
    }

    /// Returns a warning for each thing that was asked for since the last call, and is left out.
    pub(crate) fn take_warnings(&self) -> Vec<Diagnostic> {
        let warnings = self.copy().map(CommitCopy::take_warnings);
        warnings.unwrap_or_default()
    }
}

fn without_dots(path: &Path) -> PathBuf {
    let mut plain = PathBuf::new();
    for component in path.components() {
        if component == Component::ParentDir {
            plain.pop();
        } else {
            plain.push(component);
        }
    }
    plain
}
