//! The directory that `cd` in a shell line has left a session in.

use std::path::PathBuf;
use std::sync::{Arc, Mutex};

/// Where relative paths start, once that is not the workspace's root. Its clones move with it, so
/// a call is judged from the directory in which it will run.
#[derive(Clone, Default)]
pub(crate) struct CurrentDir(Arc<Mutex<Option<PathBuf>>>);

impl CurrentDir {
    /// Moves to `directory`, which has its links resolved.
    pub(crate) fn set(&self, directory: PathBuf) {
        *self.0.lock().expect("no holder panics") = Some(directory);
    }

    /// Returns the directory, unless it has never been set, or has since been removed or replaced
    /// by a link.
    pub(super) fn get(&self) -> Option<PathBuf> {
        let directory = self.0.lock().expect("no holder panics").clone()?;
        let real = dunce::canonicalize(&directory).ok()?;
        if real == directory && real.is_dir() {
            Some(directory)
        } else {
            None
        }
    }
}
