//! Somewhere to publish to. It lets a publisher rewrite one file with no other coming between.

use std::path::PathBuf;

use super::bucket::{Bucket, Rewrite};
use crate::base::code::Code;
use crate::base::diagnostic::{Result, bail};
use crate::sys::lock::{Access, Lock};
use crate::sys::settings::Settings;
use crate::sys::{atomic, fs};

/// The place that a registry's files are written to.
pub(super) enum RegistryStorage {
    /// Publishers take turns, by a lock on the directory.
    Folder { root: PathBuf, _lock: Lock },
    /// Publishers race, and the loser tries again.
    Bucket(Bucket),
}

impl RegistryStorage {
    /// Opens `address`, which is a directory or `s3://BUCKET/PREFIX`.
    pub(super) fn open(address: &str, settings: &Settings) -> Result<Self> {
        if let Some(location) = address.strip_prefix("s3://") {
            return Bucket::open(location, settings).map(Self::Bucket);
        }
        if address.contains("://") {
            bail!(
                Code::InvalidArgument,
                "cannot publish to `{address}`";
                "give the folder or the `s3://BUCKET/PREFIX` that it is served from"
            );
        }

        let root = PathBuf::from(address);
        Ok(Self::Folder {
            _lock: Lock::wait(&root, Access::Exclusive, "the registry", settings)?,
            root,
        })
    }

    /// Returns the content of a file, if there is one.
    pub(super) fn read(&self, path: &str) -> Result<Option<Vec<u8>>> {
        match self {
            Self::Folder { root, .. } => fs::read_bytes(&root.join(path)),
            Self::Bucket(bucket) => bucket.read(path),
        }
    }

    /// Rewrites a file. `rewrite` may be called several times, and its last answer is what counts.
    pub(super) fn rewrite(&self, path: &str, rewrite: Rewrite) -> Result<()> {
        match self {
            Self::Folder { root, .. } => {
                let old = self.read(path)?;
                if let Some(new) = rewrite(old.as_deref())? {
                    atomic::replace(&root.join(path), &new)?;
                }
                Ok(())
            }
            Self::Bucket(bucket) => bucket.rewrite(path, rewrite),
        }
    }
}
