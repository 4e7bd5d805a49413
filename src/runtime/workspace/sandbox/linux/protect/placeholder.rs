//! An empty directory or file that stands where a protected path is absent, as only what exists can
//! be mounted on.

use std::fs::{DirBuilder, File, Metadata, OpenOptions, Permissions, TryLockError};
use std::os::unix::fs::{DirBuilderExt, MetadataExt, OpenOptionsExt, PermissionsExt};
use std::path::{Path, PathBuf};

/// The sticky bit marks a placeholder, so that any run can tell it from the user's own empty
/// directory.
const MARK: u32 = 0o1000;

/// What kind of thing a placeholder is.
#[derive(Clone, Copy)]
pub(crate) enum PlaceholderKind {
    Directory,
    File,
}

/// One run's use of a placeholder. Removing it would lift the mounts of every run, so each holds a
/// shared lock, and the last to let go removes it.
pub(crate) struct Placeholder {
    path: PathBuf,
    lock: File,
}

impl Placeholder {
    /// Makes a placeholder at `path`, or shares the one that is there. `None` if something else is,
    /// or none can be.
    pub(crate) fn hold(path: &Path, kind: PlaceholderKind) -> Option<Self> {
        // Another run may remove its own between any two of these steps.
        for _ in 0..10 {
            let is_new = create(path, kind).is_ok();
            if !is_new && path.exists() && !Self::is_at(path) {
                return None;
            }
            let Ok(lock) = File::open(path) else { continue };
            // Where the disk has no locks, each run goes its own way.
            drop(lock.lock_shared());
            if lock.metadata().is_ok_and(|held| held.nlink() > 0) {
                return Some(Self {
                    path: path.to_owned(),
                    lock,
                });
            }
        }
        None
    }

    /// Removes the placeholder at `path`, if there is one and no run holds it.
    pub(crate) fn clear(path: &Path) {
        if Self::is_at(path)
            && let Ok(lock) = File::open(path)
        {
            drop(Self {
                path: path.to_owned(),
                lock,
            });
        }
    }

    /// Returns whether what is at `path` is a placeholder.
    pub(crate) fn is_at(path: &Path) -> bool {
        path.symlink_metadata()
            .is_ok_and(|metadata| metadata.mode() & MARK != 0 && is_empty(path, &metadata))
    }

    /// Returns where it stands.
    pub(crate) fn path(&self) -> &Path {
        &self.path
    }
}

impl Drop for Placeholder {
    fn drop(&mut self) {
        drop(self.lock.unlock());
        if matches!(self.lock.try_lock(), Err(TryLockError::WouldBlock)) {
            return;
        }
        let Ok(held) = self.lock.metadata() else {
            return;
        };
        if held.nlink() == 0 {
            return;
        }

        if !is_empty(&self.path, &held) {
            // The user has put something in it meanwhile, so it is theirs.
            let unmarked = Permissions::from_mode(held.mode() & !MARK);
            drop(self.lock.set_permissions(unmarked));
        } else if held.is_dir() {
            drop(std::fs::remove_dir(&self.path));
        } else {
            drop(std::fs::remove_file(&self.path));
        }
    }
}

fn create(path: &Path, kind: PlaceholderKind) -> std::io::Result<()> {
    match kind {
        PlaceholderKind::Directory => DirBuilder::new().mode(MARK | 0o777).create(path),
        PlaceholderKind::File => OpenOptions::new()
            .write(true)
            .create_new(true)
            .mode(MARK | 0o666)
            .open(path)
            .map(drop),
    }
}

fn is_empty(path: &Path, metadata: &Metadata) -> bool {
    if metadata.is_dir() {
        return std::fs::read_dir(path).is_ok_and(|mut entries| entries.next().is_none());
    }
    metadata.is_file() && metadata.len() == 0
}
