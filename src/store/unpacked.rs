//! The real files that a run's hooks and scripts start from.
//!
//! A copy is compared with its tree whenever a run takes it, so nothing that an earlier run or
//! anyone else left there is ever run. A copy that is in use is never changed: a run that finds it
//! altered takes another.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use walkdir::{DirEntry, WalkDir};

use crate::base::code::Code;
use crate::base::diagnostic::{Result, bail};
use crate::base::path::RelPath;
use crate::base::tree::{File, Tree};
use crate::sys::lock::{Access, Lock};
use crate::sys::settings::Settings;
use crate::sys::{cache, fs};

/// How many copies of one tree there may be.
const MAX_COPIES: usize = 256;

/// An unpacked tree, which `cache prune` and other runs leave alone until this is dropped.
pub(crate) struct Lease {
    /// The directory that holds the tree's files.
    pub(crate) folder: PathBuf,
    _lock: Lock,
}

impl Lease {
    /// Takes the first copy of `tree` below `root` that is exact or can be made so.
    pub(super) fn new(root: &Path, tree: &Tree, settings: &Settings) -> Result<Self> {
        let digest = tree.digest();
        for number in 1..=MAX_COPIES {
            let copy = if number == 1 {
                root.join(digest.short())
            } else {
                root.join(format!("{}-{number}", digest.short()))
            };

            let is_new = copy.symlink_metadata().is_err();
            match Self::try_take(&copy, tree, settings) {
                Ok(Some(lease)) => return Ok(lease),
                Err(error) if is_new => return Err(error),
                // This copy is in use, or beyond repair.
                Ok(None) | Err(_) => {}
            }
        }
        bail!(
            Code::Cache,
            "cannot unpack a package in `{}`", root.display();
            "run `skillpm cache prune`"
        )
    }

    /// Returns whether a run has a lease on the directory `copy`.
    pub(super) fn is_held(copy: &Path) -> Result<bool> {
        Ok(copy.is_dir() && Lock::attempt(copy, Access::Exclusive)?.is_none())
    }

    /// Takes the directory `copy`, and repairs it if nobody uses it.
    ///
    /// `None` if it is altered and in use.
    fn try_take(copy: &Path, tree: &Tree, settings: &Settings) -> Result<Option<Self>> {
        if copy.is_symlink() || copy.is_file() {
            cache::remove(copy)?;
        }
        let files = copy.join("files");

        let mut is_repaired = false;
        if let Some(_exclusive) = Lock::attempt(copy, Access::Exclusive)? {
            Drift::between(&files, tree).repair(&files)?;
            is_repaired = true;
        }

        let lock = Lock::wait(copy, Access::Shared, "the cache", settings)?;
        if !is_repaired && !Drift::between(&files, tree).is_empty() {
            return Ok(None);
        }
        Ok(Some(Self {
            folder: files,
            _lock: lock,
        }))
    }
}

/// How a directory differs from a tree.
struct Drift {
    /// What is in the directory and is not the tree's, in bytes, mode or kind.
    extra: Vec<PathBuf>,
    /// The files of the tree that the directory lacks, or has altered.
    missing: Tree,
}

impl Drift {
    fn between(dir: &Path, tree: &Tree) -> Self {
        let mut extra = Vec::new();
        let mut exact = BTreeSet::new();
        let mut walk = WalkDir::new(dir).follow_root_links(false).into_iter();
        while let Some(entry) = walk.next() {
            // What cannot be read counts as missing.
            let Ok(entry) = entry else { continue };
            if let Ok(path) = RelPath::between(dir, entry.path())
                && is_part_of(tree, &path, &entry)
            {
                exact.insert(path);
                continue;
            }

            if entry.file_type().is_dir() {
                walk.skip_current_dir();
            }
            extra.push(entry.into_path());
        }

        let missing = tree
            .iter()
            .filter(|(path, _)| !exact.contains(*path))
            .map(|(path, file)| (path.clone(), file.clone()))
            .collect();
        Self { extra, missing }
    }

    fn is_empty(&self) -> bool {
        self.extra.is_empty() && self.missing.is_empty()
    }

    fn repair(&self, dir: &Path) -> Result<()> {
        for path in &self.extra {
            cache::remove(path)?;
        }
        fs_err::create_dir_all(dir)?;
        fs::write_tree(&self.missing, dir)
    }
}

/// Returns whether `entry` is the very file or directory that `tree` has at `path`.
fn is_part_of(tree: &Tree, path: &RelPath, entry: &DirEntry) -> bool {
    if entry.file_type().is_dir() {
        return tree.within(path).next().is_some();
    }
    tree.get(path.as_str())
        .is_some_and(|file| is_same_file(entry, file))
}

fn is_same_file(entry: &DirEntry, file: &File) -> bool {
    let Ok(metadata) = entry.metadata() else {
        return false;
    };
    metadata.is_file()
        && metadata.len() == file.bytes.len() as u64
        && fs::executable_bit(&metadata).is_none_or(|bit| bit == file.executable)
        && std::fs::read(entry.path()).is_ok_and(|bytes| bytes == *file.bytes)
}
