//! The real files that a run's hooks and scripts start from.
//!
//! A copy is compared with its tree whenever a run takes it, so nothing that an earlier run or anyone else
//! left there is ever run. One that is in use is never changed: a run that finds it altered takes another.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use walkdir::{DirEntry, WalkDir};

use super::cache;
use crate::base::code::Code;
use crate::base::diagnostic::{Result, bail};
use crate::base::path::RelPath;
use crate::base::tree::{File, Tree};
use crate::sys::fs;
use crate::sys::lock::{Access, Lock};
use crate::sys::settings::Settings;

const MAX_COPIES: usize = 256;

/// An unpacked tree, which `cache prune` and other runs leave alone until this is dropped.
pub(crate) struct Lease {
    pub(crate) folder: PathBuf,
    _lock: Lock,
}

impl Lease {
    /// Takes the first copy of `tree` below `root` that is exact or can be made so.
    pub(super) fn new(root: &Path, tree: &Tree, settings: &Settings) -> Result<Self> {
        let digest = tree.digest();
        for number in 1..=MAX_COPIES {
            let suffix = if number == 1 {
                String::new()
            } else {
                format!("-{number}")
            };
            let entry = root.join(format!("{}{suffix}", digest.short()));
            let is_new = entry.symlink_metadata().is_err();
            match Self::attempt(&entry, tree, settings) {
                Ok(Some(lease)) => return Ok(lease),
                Err(error) if is_new => return Err(error),
                // It is in use, or past mending.
                Ok(None) | Err(_) => {}
            }
        }
        bail!(Code::Todo, "cannot unpack a package in `{}`", root.display(); "run `skillpm cache prune`")
    }

    /// `None` if the copy in `entry` is altered and in use.
    fn attempt(entry: &Path, tree: &Tree, settings: &Settings) -> Result<Option<Self>> {
        if entry.is_symlink() || entry.is_file() {
            cache::remove(entry)?;
        }
        let folder = entry.join("files");

        let mut is_mended = false;
        if let Some(_alone) = Lock::attempt(entry, Access::Exclusive)? {
            Difference::between(&folder, tree).mend(&folder)?;
            is_mended = true;
        }

        let lock = Lock::wait(entry, Access::Shared, "the cache", settings)?;
        if is_mended || Difference::between(&folder, tree).is_empty() {
            return Ok(Some(Self {
                folder,
                _lock: lock,
            }));
        }
        Ok(None)
    }
}

/// How a folder differs from a tree.
struct Difference {
    /// What is in the folder and is not the tree's, in bytes, mode or kind.
    strays: Vec<PathBuf>,
    lacking: Tree,
}

impl Difference {
    fn between(folder: &Path, tree: &Tree) -> Self {
        let mut strays = Vec::new();
        let mut exact = BTreeSet::new();
        let mut walk = WalkDir::new(folder).follow_root_links(false).into_iter();
        while let Some(entry) = walk.next() {
            // What cannot be read counts as lacking.
            let Ok(entry) = entry else { continue };
            let is_folder = entry.file_type().is_dir();
            match RelPath::between(folder, entry.path()) {
                Ok(path) if is_folder && tree.within(&path).next().is_some() => {}
                Ok(path)
                    if tree
                        .get(path.as_str())
                        .is_some_and(|file| is_exact(&entry, file)) =>
                {
                    exact.insert(path);
                }
                _ => {
                    if is_folder {
                        walk.skip_current_dir();
                    }
                    strays.push(entry.into_path());
                }
            }
        }

        let lacking = tree.iter().filter(|(path, _)| !exact.contains(*path));
        Self {
            strays,
            lacking: lacking
                .map(|(path, file)| (path.clone(), file.clone()))
                .collect(),
        }
    }

    fn is_empty(&self) -> bool {
        self.strays.is_empty() && self.lacking.is_empty()
    }

    fn mend(&self, folder: &Path) -> Result<()> {
        for stray in &self.strays {
            cache::remove(stray)?;
        }
        fs_err::create_dir_all(folder)?;
        fs::write_tree(&self.lacking, folder)
    }
}

fn is_exact(entry: &DirEntry, file: &File) -> bool {
    let Ok(metadata) = entry.metadata() else {
        return false;
    };
    metadata.is_file()
        && metadata.len() == file.bytes.len() as u64
        && fs::executable_bit(&metadata).is_none_or(|bit| bit == file.executable)
        && std::fs::read(entry.path()).is_ok_and(|bytes| bytes == *file.bytes)
}
