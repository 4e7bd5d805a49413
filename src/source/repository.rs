//! Where a fetched commit is on disk: in the cache or, for this command alone, in a temporary folder.

use std::path::{Path, PathBuf};

use tempfile::TempDir;

use crate::formats::lockfile::Commit;
use crate::sys::cache;

/// A bare repository that holds one commit.
pub(super) struct Repository {
    pub(super) commit: Commit,
    /// Its folder in the cache.
    place: PathBuf,
    /// Its folder, for as long as it is not in the cache.
    staged: Option<TempDir>,
    replaces_cached: bool,
}

impl Repository {
    /// The repository in the cache at `place`, which may turn out to be damaged.
    pub(super) fn cached(place: PathBuf, commit: Commit) -> Self {
        Self {
            commit,
            place,
            staged: None,
            replaces_cached: false,
        }
    }

    /// A new repository, moved to `place` if the cache can be written.
    pub(super) fn added(staged: TempDir, place: PathBuf, commit: Commit) -> Self {
        if !place.is_dir() {
            drop(std::fs::remove_file(&place));
        }
        match std::fs::rename(staged.path(), &place) {
            Ok(()) => Self::cached(place, commit),
            // The cache has this commit by another name, or from another process.
            Err(_) if place.is_dir() => Self::cached(place, commit),
            Err(_) => Self {
                commit,
                place,
                staged: Some(staged),
                replaces_cached: false,
            },
        }
    }

    /// A new repository that takes over `place` once we are done with it. Until then, no other process
    /// that is mending the cache can take it away from us.
    pub(super) fn replacing(staged: TempDir, place: PathBuf, commit: Commit) -> Self {
        Self {
            commit,
            place,
            staged: Some(staged),
            replaces_cached: true,
        }
    }

    /// Where it is now.
    pub(super) fn folder(&self) -> &Path {
        self.staged.as_ref().map_or(&self.place, TempDir::path)
    }
}

impl Drop for Repository {
    fn drop(&mut self) {
        if self.replaces_cached {
            // If either fails, the next command finds the cache wanting, and fetches again.
            drop(cache::remove(&self.place));
            drop(std::fs::rename(self.folder(), &self.place));
        }
    }
}
