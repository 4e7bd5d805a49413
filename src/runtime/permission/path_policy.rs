//! Which files tools may use without approval, and which they may never change without it.

use std::path::{Path, PathBuf};

use crate::base::path::expand_user_path;
use crate::sys::fs::canonicalize_lenient;

/// Directories that are protected wherever they are in the workspace.
const PROTECTED_NAMES: [&str; 2] = [".claude", ".git"];

/// The directories that decide what needs approval. All have their links resolved.
#[derive(Clone)]
pub(crate) struct PathPolicy {
    /// The workspace's root, from which relative paths and patterns start.
    pub(crate) root: PathBuf,
    pub(crate) home: PathBuf,
    /// What may be read besides the root, such as installed packages.
    pub(crate) readable: Vec<PathBuf>,
    /// Where agents leave files for each other. It is free to read and write.
    pub(crate) hand_over: PathBuf,
    /// What is never changed without approval, in any mode.
    pub(crate) protected: Vec<PathBuf>,
}

impl PathPolicy {
    /// Returns the file that a tool means by `path`.
    pub(crate) fn resolve(&self, path: &str) -> PathBuf {
        self.resolve_from(&self.root, path)
    }

    /// Returns the file that `path` names for a program whose working directory is `base`.
    pub(super) fn resolve_from(&self, base: &Path, path: &str) -> PathBuf {
        expand_user_path(path, base, &self.home)
    }

    /// Returns whether `path` leads into the workspace.
    pub(super) fn is_in_root(&self, path: &Path) -> bool {
        canonicalize_lenient(path).starts_with(&self.root)
    }

    /// Returns whether `path` leads into the hand-over directory.
    pub(super) fn is_in_hand_over(&self, path: &Path) -> bool {
        canonicalize_lenient(path).starts_with(&self.hand_over)
    }

    /// Returns whether reading `path` needs no approval.
    pub(super) fn is_readable(&self, path: &Path) -> bool {
        let real = canonicalize_lenient(path);
        real.starts_with(&self.root) || self.readable.iter().any(|dir| real.starts_with(dir))
    }

    /// Returns whether changing `path` always needs approval. Letter case is ignored, as some file
    /// systems ignore it.
    pub(super) fn is_protected(&self, path: &Path) -> bool {
        let real = canonicalize_lenient(path);
        if real.starts_with(&self.hand_over) {
            return false;
        }
        if self.has_protected_name(path) || self.has_protected_name(&real) {
            return true;
        }

        let real = PathBuf::from(real.as_os_str().to_ascii_lowercase());
        self.protected
            .iter()
            .any(|protected| real.starts_with(protected.as_os_str().to_ascii_lowercase()))
    }

    fn has_protected_name(&self, path: &Path) -> bool {
        let Ok(inside) = path.strip_prefix(&self.root) else {
            return false;
        };
        PROTECTED_NAMES
            .iter()
            .any(|name| inside.iter().any(|part| part.eq_ignore_ascii_case(name)))
    }
}
