//! What an agent has read, so that it does not overwrite a change that it has not seen.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard};

use crate::base::digest::Digest;
use crate::sys::fs::canonicalize_lenient;

/// The digest of each file that one agent has read and has not changed since.
#[derive(Default)]
pub(crate) struct SeenFiles(Mutex<HashMap<PathBuf, Digest>>);

impl SeenFiles {
    /// Notes that the agent has read `path`, which held `bytes`.
    pub(super) fn note(&self, path: &Path, bytes: &[u8]) {
        let path = canonicalize_lenient(path);
        self.digests().insert(path, Digest::of(bytes));
    }

    /// Notes that the agent has changed `path` itself.
    pub(super) fn forget(&self, path: &Path) {
        self.digests().remove(&canonicalize_lenient(path));
    }

    /// Returns whether the agent read `path` when it held other bytes than these.
    pub(super) fn is_stale(&self, path: &Path, bytes: &[u8]) -> bool {
        self.digests()
            .get(&canonicalize_lenient(path))
            .is_some_and(|seen| *seen != Digest::of(bytes))
    }

    fn digests(&self) -> MutexGuard<'_, HashMap<PathBuf, Digest>> {
        self.0.lock().expect("no holder panics")
    }
}
