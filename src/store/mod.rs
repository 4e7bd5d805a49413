//! The content-addressed cache of package files.
//!
//! A tree is kept as one archive named after its digest: it appears by one rename, and is verified
//! on every read. A run that needs real files gets a separate unpacked copy, so that
//! whatever a hook writes beside its script cannot spoil the store.

mod unpacked;

use std::collections::BTreeSet;
use std::io::BufReader;
use std::path::PathBuf;

use strum::VariantArray;

pub(crate) use self::unpacked::Lease;
use crate::base::diagnostic::Result;
use crate::base::digest::Digest;
use crate::base::path::RelPath;
use crate::base::tree::Tree;
use crate::formats::archive::{self, ArchiveEntry};
use crate::sys::cache::{self, CacheDir};
use crate::sys::fs::size_on_disk;
use crate::sys::lock::{Access, Lock};
use crate::sys::settings::Settings;

/// How much of an archive is read at once.
const READ_BYTES: usize = 64 << 10;

/// One user's trees of package files, by their digests.
pub(crate) struct Store<'a> {
    settings: &'a Settings,
}

/// What `cache prune` removed, and what it could not.
#[derive(Default, serde::Serialize)]
pub(crate) struct Pruned {
    pub(crate) removed: usize,
    pub(crate) bytes: u64,
    pub(crate) in_use: usize,
}

impl<'a> Store<'a> {
    /// Returns the store in this user's cache. Nothing is read or created yet.
    pub(crate) fn new(settings: &'a Settings) -> Self {
        Self { settings }
    }

    /// Returns a lock that keeps `cache prune` away while the cache is being filled.
    ///
    /// It is `None` where there can be no cache.
    pub(crate) fn block_pruning(&self) -> Option<Lock> {
        self.lock(Access::Shared).ok()
    }

    /// Returns whether the store holds no tree at all.
    pub(crate) fn is_empty(&self) -> bool {
        match std::fs::read_dir(CacheDir::Packs.path(self.settings)) {
            Ok(mut packs) => packs.next().is_none(),
            Err(_) => true,
        }
    }

    /// Returns the tree with this digest.
    ///
    /// `None` if it is absent or damaged, and so must be fetched.
    pub(crate) fn get(&self, digest: &Digest) -> Option<Tree> {
        let pack = BufReader::with_capacity(READ_BYTES, cache::open(&self.pack_path(digest))?);
        let mut tree = Tree::default();
        for (path, entry) in archive::unpack(pack).ok()? {
            if let ArchiveEntry::File(file) = entry {
                tree.insert(RelPath::new(&path).ok()?, file);
            }
        }

        if tree.digest() != *digest {
            return None;
        }
        Some(tree)
    }

    /// Stores `tree`, whose digest is `digest`.
    pub(crate) fn put(&self, digest: &Digest, tree: &Tree) -> Result<()> {
        let pack = archive::pack(tree, &RelPath::default())?;
        cache::write(self.settings, &self.pack_path(digest), &pack)
    }

    /// Returns the directory below which [`Store::lease`] puts every tree.
    pub(crate) fn unpacked_root(&self) -> PathBuf {
        let in_cache = CacheDir::Unpacked.path(self.settings);
        let is_writable = cache::create_dir(self.settings, &in_cache).is_ok()
            && tempfile::tempfile_in(&in_cache).is_ok();
        if is_writable {
            in_cache
        } else {
            self.fallback_unpacked_root()
        }
    }

    /// Returns a directory that holds exactly the files of `tree`.
    pub(crate) fn lease(&self, tree: &Tree) -> Result<Lease> {
        let _no_pruning = self.block_pruning();
        Lease::new(&self.unpacked_root(), tree, self.settings)
    }

    /// Empties the cache, but for the trees in `keep` and the copies that a run is using.
    pub(crate) fn prune(&self, keep: &BTreeSet<Digest>, dry_run: bool) -> Result<Pruned> {
        let _exclusive = self.lock(Access::Exclusive)?;
        let kept_packs: BTreeSet<_> = keep.iter().map(|digest| self.pack_path(digest)).collect();
        let mut dirs: Vec<_> = CacheDir::VARIANTS
            .iter()
            .map(|dir| dir.path(self.settings))
            .collect();
        dirs.push(self.fallback_unpacked_root());

        let mut pruned = Pruned::default();
        for dir in dirs {
            let holds_copies =
                dir.ends_with(CacheDir::Unpacked.name()) || dir.ends_with(CacheDir::Commits.name());
            for entry in fs_err::read_dir(&dir).into_iter().flatten() {
                let path = entry?.path();
                if holds_copies && Lease::is_held(&path)? {
                    pruned.in_use += 1;
                } else if !kept_packs.contains(&path) {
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

    fn lock(&self, access: Access) -> Result<Lock> {
        Lock::wait(&self.settings.cache_dir, access, "the cache", self.settings)
    }

    fn pack_path(&self, digest: &Digest) -> PathBuf {
        let name = format!("{}.tar", digest.hex());
        CacheDir::Packs.path(self.settings).join(name)
    }

    /// Returns where trees are unpacked if the cache cannot be written: beside the transcripts.
    fn fallback_unpacked_root(&self) -> PathBuf {
        self.settings.state_dir.join(CacheDir::Unpacked.name())
    }
}
