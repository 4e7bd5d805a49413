//! The paths that are never changed without approval.

use std::path::PathBuf;
use std::sync::{Arc, LazyLock};

type Search = Box<dyn FnOnce() -> Vec<PathBuf> + Send>;

/// Paths that are found once, on first use, since many runs change nothing. A clone has the same ones.
#[derive(Clone)]
pub(crate) struct ProtectedPaths(Arc<LazyLock<Vec<PathBuf>, Search>>);

impl ProtectedPaths {
    /// Returns the paths that `search` will find, with their links resolved.
    pub(crate) fn found_by(search: impl FnOnce() -> Vec<PathBuf> + Send + 'static) -> Self {
        Self(Arc::new(LazyLock::new(Box::new(search))))
    }

    /// Finds them now, unless that is done.
    ///
    /// This must come before anything by which a model can change a file. Otherwise it could hide a
    /// path from the search, as by changing git's config for a while.
    pub(crate) fn find_now(&self) {
        LazyLock::force(&self.0);
    }

    /// Returns them all.
    pub(super) fn all(&self) -> &[PathBuf] {
        &self.0
    }
}
