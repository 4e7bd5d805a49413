//! Somewhere to publish to, with the one operation that publishing needs: read, change, write, alone.

use std::path::PathBuf;

use super::Change;
use super::bucket::Bucket;
use crate::base::code::Code;
use crate::base::diagnostic::{Result, bail};
use crate::sys::lock::{Access, Lock};
use crate::sys::settings::Settings;
use crate::sys::{atomic, fs};

/// The place that a registry's files are written to.
pub(super) enum RegistryStorage {
    /// Publishers take turns, by a lock on the folder.
    Folder {
        root: PathBuf,
        _lock: Lock,
    },
    Bucket(Bucket),
}

impl RegistryStorage {
    /// `address` is a folder or `s3://BUCKET/PREFIX`.
    pub(super) fn open(address: &str, settings: &Settings) -> Result<Self> {
        if let Some(location) = address.strip_prefix("s3://") {
            return Bucket::open(location, settings).map(Self::Bucket);
        }
        if address.contains("://") {
            bail!(Code::Todo,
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

    /// The content of a file, if there is one.
    pub(super) fn read(&self, path: &str) -> Result<Option<Vec<u8>>> {
        match self {
            Self::Folder { root, .. } => fs::read_bytes(&root.join(path)),
            Self::Bucket(bucket) => bucket.read(path),
        }
    }

    /// Changes a file. `change` may be called several times, and its last answer is the one that is written.
    pub(super) fn change(&self, path: &str, change: Change) -> Result<()> {
        match self {
            Self::Folder { root, .. } => match change(self.read(path)?.as_deref())? {
                Some(new) => atomic::replace(&root.join(path), &new),
                None => Ok(()),
            },
            Self::Bucket(bucket) => bucket.change(path, change),
        }
    }
}
