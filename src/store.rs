//! The content-addressed cache of package files.
//!
//! A tree is kept as one archive named after its digest: it appears by one rename, and is verified on
//! every read. A run that needs real files gets a separate unpacked copy, so that whatever a hook writes
//! beside its script cannot spoil the store.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use crate::archive::{self, Entry};
use crate::base::atomic;
use crate::base::diagnostic::Result;
use crate::base::digest::Digest;
use crate::base::lock::{Access, Lock};
use crate::base::path::RelPath;
use crate::base::settings::Settings;
use crate::base::tree::Tree;

const PACKS: &str = "store-v1";
const UNPACKED: &str = "unpacked-v1";
/// What sources keep only to fetch less next time.
pub(crate) const REPOSITORIES: &str = "git-v1";
pub(crate) const DOWNLOADS: &str = "http-v1";

pub(crate) struct Store<'a>(pub(crate) &'a Settings);

/// An unpacked tree, which `cache prune` leaves alone until this is dropped.
pub(crate) struct Lease {
    pub(crate) folder: PathBuf,
    _lock: Lock,
}

#[derive(Default, serde::Serialize)]
pub(crate) struct Pruned {
    pub(crate) removed: usize,
    pub(crate) bytes: u64,
    pub(crate) in_use: usize,
}

impl Store<'_> {
    /// Keeps `cache prune` away while the cache is being filled.
    pub(crate) fn hold(&self) -> Result<Lock> {
        Lock::wait(&self.0.cache_dir, Access::Shared, "the cache", self.0)
    }

    pub(crate) fn exists(&self) -> bool {
        std::fs::read_dir(self.0.cache_dir.join(PACKS)).is_ok_and(|mut packs| packs.next().is_some())
    }

    fn pack_path(&self, digest: &Digest) -> PathBuf {
        self.0.cache_dir.join(PACKS).join(format!("{}.tar", digest.hex()))
    }

    /// `None` if the tree is absent or damaged, and so must be fetched.
    pub(crate) fn get(&self, digest: &Digest) -> Option<Tree> {
        let entries = archive::unpack(&*fs_err::read(self.pack_path(digest)).ok()?).ok()?;
        let files = entries.into_iter().filter_map(|(path, entry)| match entry {
            Entry::File(file) => Some((path, file)),
            Entry::Link(_) => None,
        });
        Some(files.collect::<Tree>()).filter(|tree| tree.digest() == *digest)
    }

    pub(crate) fn put(&self, digest: &Digest, tree: &Tree) -> Result<()> {
        atomic::put(&self.pack_path(digest), &archive::pack(tree, &RelPath::default())?)
    }

    /// The folder below which `lease` puts every tree.
    pub(crate) fn unpacked_root(&self) -> PathBuf {
        self.0.cache_dir.join(UNPACKED)
    }

    /// Unpacks `tree`, or mends the copy that is there.
    pub(crate) fn lease(&self, tree: &Tree) -> Result<Lease> {
        let _held = self.hold()?;
        let folder = self.unpacked_root().join(tree.digest().short()).join("files");
        let entry = folder.parent().unwrap_or(&folder);
        let lock = Lock::wait(entry, Access::Shared, "the cache", self.0)?;
        let is_there = |path: &RelPath, bytes: &[u8]| {
            fs_err::read(path.under(&folder)).is_ok_and(|found| found == bytes)
        };
        let lacking: Tree = tree
            .iter()
            .filter(|(path, file)| !is_there(path, &file.bytes))
            .map(|(path, file)| (path.clone(), file.clone()))
            .collect();
        fs_err::create_dir_all(&folder)?;
        if !lacking.is_empty() {
            let staged = tempfile::tempdir_in(entry)?;
            lacking.write(staged.path())?;
            for path in lacking.paths() {
                fs_err::create_dir_all(path.parent().under(&folder))?;
                fs_err::rename(path.under(staged.path()), path.under(&folder))?;
            }
        }
        Ok(Lease { folder, _lock: lock })
    }

    /// Removes all but the trees in `keep` and those that a run is using.
    pub(crate) fn prune(&self, keep: &BTreeSet<Digest>, dry_run: bool) -> Result<Pruned> {
        let _alone = Lock::wait(&self.0.cache_dir, Access::Exclusive, "the cache", self.0)?;
        let kept: BTreeSet<_> = keep.iter().map(|digest| self.pack_path(digest)).collect();
        let mut pruned = Pruned::default();
        for bucket in [PACKS, UNPACKED, REPOSITORIES, DOWNLOADS] {
            for entry in fs_err::read_dir(self.0.cache_dir.join(bucket)).into_iter().flatten() {
                let path = entry?.path();
                if bucket == UNPACKED && path.is_dir() && Lock::attempt(&path, Access::Exclusive)?.is_none() {
                    pruned.in_use += 1;
                } else if !kept.contains(&path) {
                    pruned.removed += 1;
                    pruned.bytes += size_of(&path);
                    match (dry_run, path.is_dir()) {
                        (true, _) => {}
                        (false, true) => atomic::remove_folder(&path)?,
                        (false, false) => fs_err::remove_file(&path)?,
                    }
                }
            }
        }
        Ok(pruned)
    }
}

fn size_of(path: &Path) -> u64 {
    let entries = walkdir::WalkDir::new(path).into_iter().flatten();
    entries
        .filter_map(|entry| entry.metadata().ok())
        .filter(|metadata| metadata.is_file())
        .map(|metadata| metadata.len())
        .sum()
}
