//! The content-addressed cache of package files.
//!
//! A tree is kept as one archive named after its digest: it appears by one rename, and is verified on
//! every read. A run that needs real files gets a separate unpacked copy, so that whatever a hook writes
//! beside its script cannot spoil the store.

pub(crate) mod cache;
mod unpacked;

use std::collections::BTreeSet;
use std::path::PathBuf;

pub(crate) use self::unpacked::Lease;
use crate::base::diagnostic::Result;
use crate::base::digest::Digest;
use crate::base::path::RelPath;
use crate::base::tree::Tree;
use crate::formats::archive::{self, Entry};
use crate::sys::fs::size_on_disk;
use crate::sys::lock::{Access, Lock};
use crate::sys::settings::Settings;

const PACKS: &str = "store-v1";
const UNPACKED: &str = "unpacked-v1";
/// What sources keep only to fetch less next time.
pub(crate) const REPOSITORIES: &str = "git-v1";
pub(crate) const DOWNLOADS: &str = "http-v2";
/// Downloads without a digest, which are only pruned.
const UNSEALED_DOWNLOADS: &str = "http-v1";

/// The store of the user whose settings these are.
pub(crate) struct Store<'a>(pub(crate) &'a Settings);

/// What `cache prune` removed, and what it could not.
#[derive(Default, serde::Serialize)]
pub(crate) struct Pruned {
    pub(crate) removed: usize,
    pub(crate) bytes: u64,
    pub(crate) in_use: usize,
}

impl Store<'_> {
    /// Keeps `cache prune` away while the cache is being filled. `None` if there can be no cache.
    pub(crate) fn hold(&self) -> Option<Lock> {
        Lock::wait(&self.0.cache_dir, Access::Shared, "the cache", self.0).ok()
    }

    /// Whether it holds any tree.
    pub(crate) fn exists(&self) -> bool {
        std::fs::read_dir(self.0.cache_dir.join(PACKS))
            .is_ok_and(|mut packs| packs.next().is_some())
    }

    fn pack_path(&self, digest: &Digest) -> PathBuf {
        self.0
            .cache_dir
            .join(PACKS)
            .join(format!("{}.tar", digest.hex()))
    }

    /// The tree with this digest. `None` if it is absent or damaged, and so must be fetched.
    pub(crate) fn get(&self, digest: &Digest) -> Option<Tree> {
        let mut tree = Tree::default();
        for (path, entry) in archive::unpack(&*cache::read(&self.pack_path(digest))?).ok()? {
            if let Entry::File(file) = entry {
                tree.insert(RelPath::new(&path).ok()?, file);
            }
        }
        Some(tree).filter(|tree| tree.digest() == *digest)
    }

    /// Keeps `tree`, whose digest is `digest`.
    pub(crate) fn put(&self, digest: &Digest, tree: &Tree) -> Result<()> {
        cache::write(
            self.0,
            &self.pack_path(digest),
            &archive::pack(tree, &RelPath::default())?,
        )
    }

    /// The folder below which `lease` puts every tree: beside the transcripts, if the cache cannot be written.
    pub(crate) fn unpacked_root(&self) -> PathBuf {
        let cached = self.0.cache_dir.join(UNPACKED);
        let is_writable =
            cache::make_folder(self.0, &cached).is_ok() && tempfile::tempfile_in(&cached).is_ok();
        if is_writable {
            cached
        } else {
            self.0.state_dir.join(UNPACKED)
        }
    }

    /// A folder that holds exactly the files of `tree`.
    pub(crate) fn lease(&self, tree: &Tree) -> Result<Lease> {
        let _held = self.hold();
        Lease::new(&self.unpacked_root(), tree, self.0)
    }

    /// Removes all but the trees in `keep` and those that a run is using.
    pub(crate) fn prune(&self, keep: &BTreeSet<Digest>, dry_run: bool) -> Result<Pruned> {
        let _alone = Lock::wait(&self.0.cache_dir, Access::Exclusive, "the cache", self.0)?;
        let kept: BTreeSet<_> = keep.iter().map(|digest| self.pack_path(digest)).collect();
        let cached = [PACKS, UNPACKED, REPOSITORIES, DOWNLOADS, UNSEALED_DOWNLOADS]
            .map(|name| self.0.cache_dir.join(name));

        let mut pruned = Pruned::default();
        for bucket in cached.into_iter().chain([self.0.state_dir.join(UNPACKED)]) {
            for entry in fs_err::read_dir(&bucket).into_iter().flatten() {
                let path = entry?.path();
                let is_copy = bucket.ends_with(UNPACKED) && path.is_dir();
                if is_copy && Lock::attempt(&path, Access::Exclusive)?.is_none() {
                    pruned.in_use += 1;
                } else if !kept.contains(&path) {
                    pruned.removed += 1;
                    pruned.bytes += size_on_disk(&path);
                    if !dry_run {
                        cache::remove(&path)?;
                    }
                }
            }
        }
        Ok(pruned)
    }
}
