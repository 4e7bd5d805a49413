//! Listing, copying and removing the files of a git folder, while git may be at work in it.

use std::collections::BTreeMap;
use std::fs::Metadata;
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use serde::{Deserialize, Serialize};
use walkdir::WalkDir;

use super::git_files::{COPIED_FOLDERS, OBJECTS_INFO};
use super::stored_path::StoredPath;
use super::watch::open_up;
use crate::base::diagnostic::Result;

/// The stamp of each file, by its path in the git folder.
pub(super) type Stamps = BTreeMap<StoredPath, Stamp>;

/// A file's inode, size and change time, which no program can set back.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(super) struct Stamp(u64, u64, i64, i64);

impl Stamp {
    /// The stamp of a file with `metadata`.
    pub(super) fn of(metadata: &Metadata) -> Self {
        Self(
            metadata.ino(),
            metadata.len(),
            metadata.ctime(),
            metadata.ctime_nsec(),
        )
    }

    /// The stamp of the file at `path`, if there is one.
    pub(super) fn at(path: &Path) -> Option<Self> {
        path.metadata()
            .ok()
            .filter(Metadata::is_file)
            .as_ref()
            .map(Self::of)
    }
}

/// The files of the real `git_dir` that a mirror holds.
pub(super) fn scan_real(git_dir: &Path) -> Stamps {
    let is_copied = |entry: &walkdir::DirEntry| {
        let is_top_folder = entry.depth() == 1 && entry.file_type().is_dir();
        !is_top_folder
            || COPIED_FOLDERS
                .iter()
                .any(|folder| entry.file_name() == *folder)
    };
    let entries = WalkDir::new(git_dir)
        .min_depth(1)
        .follow_links(true)
        .into_iter()
        .filter_entry(is_copied);
    let entries = entries.chain(WalkDir::new(git_dir.join(OBJECTS_INFO)));
    let files = entries
        .flatten()
        .filter(|entry| entry.file_type().is_file() && !is_lock(entry.path()));
    files
        .filter_map(|file| stamped(file.path(), git_dir))
        .collect()
}

/// The files of a mirror.
///
/// It also removes what is neither file nor folder, so that no link of a command's making is ever followed;
/// and the locks of a git that was killed.
pub(super) fn scan_private(private: &Path) -> Stamps {
    open_up(private);
    let mut stamps = Stamps::new();
    let mut pending = vec![private.to_owned()];
    while let Some(folder) = pending.pop() {
        for entry in std::fs::read_dir(folder).into_iter().flatten().flatten() {
            let path = entry.path();
            match entry.file_type() {
                Ok(kind) if kind.is_dir() => {
                    open_up(&path);
                    pending.push(path);
                }
                Ok(kind) if kind.is_file() && !is_lock(&path) => {
                    stamps.extend(stamped(&path, private))
                }
                _ => drop(std::fs::remove_file(path)),
            }
        }
    }
    stamps
}

fn is_lock(path: &Path) -> bool {
    path.extension()
        .is_some_and(|extension| extension == "lock")
}

fn stamped(file: &Path, git_dir: &Path) -> Option<(StoredPath, Stamp)> {
    Some((
        StoredPath(file.strip_prefix(git_dir).ok()?.to_owned()),
        Stamp::at(file)?,
    ))
}

/// Copies `source` to `target` as git would, through a lock file. Git compares an index's time with those of
/// the files in it, so that is kept.
pub(super) fn install(source: &Path, target: &Path) -> Result<Stamp> {
    let mut original = fs_err::File::open(source)?;
    let lock = target.with_added_extension("lock");
    fs_err::create_dir_all(target.with_file_name(""))?;
    let mut copy = fs_err::File::create_new(&lock)?;

    let mut fill = || {
        std::io::copy(&mut original, &mut copy)?;
        copy.file().set_modified(original.metadata()?.modified()?)?;
        // The branch `a/b` may have left an empty folder where `a` is to go.
        drop(std::fs::remove_dir(target));
        fs_err::rename(&lock, target)
    };
    fill().inspect_err(|_| drop(std::fs::remove_file(&lock)))?;
    Ok(Stamp::of(&copy.metadata()?))
}

/// Removes the file `name` of `git_dir`, and the folders that this leaves empty. `refs` and `objects` stay.
pub(super) fn remove(git_dir: &Path, name: &Path) -> Result<()> {
    if git_dir.join(name).is_file() {
        fs_err::remove_file(git_dir.join(name))?;
    }
    for folder in name.ancestors().skip(1) {
        if folder == ""
            || folder == "refs"
            || folder == OBJECTS_INFO
            || std::fs::remove_dir(git_dir.join(folder)).is_err()
        {
            break;
        }
    }
    Ok(())
}
