//! Listing, copying and removing the files of a git directory, while git may be at work in it.

use std::collections::BTreeMap;
use std::fs::Metadata;
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use serde::{Deserialize, Serialize};
use walkdir::WalkDir;

use super::files::{COPIED_DIRS, OBJECTS_INFO};
use crate::base::diagnostic::Result;
use crate::runtime::workspace::sandbox::linux::protect::restore_owner_access;
use crate::runtime::workspace::sandbox::linux::stored_path::StoredPath;

/// The stamp of each file, by its path in the git directory.
pub(crate) type FileStamps = BTreeMap<StoredPath, FileStamp>;

/// A file's inode, size and change time, which no program can set back.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(crate) struct FileStamp(u64, u64, i64, i64);

impl FileStamp {
    /// Returns the stamp of a file with `metadata`.
    pub(crate) fn of(metadata: &Metadata) -> Self {
        Self(
            metadata.ino(),
            metadata.len(),
            metadata.ctime(),
            metadata.ctime_nsec(),
        )
    }

    /// Returns the stamp of the file at `path`, if there is one.
    pub(crate) fn at(path: &Path) -> Option<Self> {
        path.metadata()
            .ok()
            .filter(Metadata::is_file)
            .as_ref()
            .map(Self::of)
    }
}

/// Returns the files of the real `git_dir` that a mirror holds.
pub(crate) fn scan_real(git_dir: &Path) -> FileStamps {
    let entries = WalkDir::new(git_dir)
        .min_depth(1)
        .follow_links(true)
        .into_iter()
        .filter_entry(is_copied)
        .chain(WalkDir::new(git_dir.join(OBJECTS_INFO)));

    let mut stamps = FileStamps::new();
    for entry in entries.flatten() {
        if entry.file_type().is_file() && !is_lock(entry.path()) {
            stamps.extend(stamped(entry.path(), git_dir));
        }
    }
    stamps
}

fn is_copied(entry: &walkdir::DirEntry) -> bool {
    let is_top_directory = entry.depth() == 1 && entry.file_type().is_dir();
    !is_top_directory || COPIED_DIRS.iter().any(|name| entry.file_name() == *name)
}

/// Returns the files of a mirror.
///
/// It also removes what is neither file nor directory, so that no link of a command's making is
/// ever followed; and the locks of a git that was killed.
pub(crate) fn scan_private(private: &Path) -> FileStamps {
    restore_owner_access(private);
    let mut stamps = FileStamps::new();
    let mut pending = vec![private.to_owned()];
    while let Some(directory) = pending.pop() {
        for entry in std::fs::read_dir(directory).into_iter().flatten().flatten() {
            let path = entry.path();
            match entry.file_type() {
                Ok(kind) if kind.is_dir() => {
                    restore_owner_access(&path);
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

fn stamped(file: &Path, git_dir: &Path) -> Option<(StoredPath, FileStamp)> {
    Some((
        StoredPath(file.strip_prefix(git_dir).ok()?.to_owned()),
        FileStamp::at(file)?,
    ))
}

/// Copies `source` to `target` as git would, through a lock file. Git compares an index's time with
/// those of the files in it, so that is kept.
pub(crate) fn install(source: &Path, target: &Path) -> Result<FileStamp> {
    let mut original = fs_err::File::open(source)?;
    let lock = target.with_added_extension("lock");
    fs_err::create_dir_all(target.with_file_name(""))?;
    let mut copy = fs_err::File::create_new(&lock)?;

    if let Err(error) = fill_and_rename(&mut original, &mut copy, target) {
        drop(std::fs::remove_file(&lock));
        return Err(error.into());
    }
    Ok(FileStamp::of(&copy.metadata()?))
}

fn fill_and_rename(
    original: &mut fs_err::File,
    copy: &mut fs_err::File,
    target: &Path,
) -> std::io::Result<()> {
    std::io::copy(original, copy)?;
    copy.file().set_modified(original.metadata()?.modified()?)?;
    // The branch `a/b` may have left an empty directory where `a` is to go.
    drop(std::fs::remove_dir(target));
    fs_err::rename(copy.path(), target)
}

/// Removes the file `name` of `git_dir`, and the directories that this leaves empty. `refs` and
/// `objects` stay.
pub(crate) fn remove(git_dir: &Path, name: &Path) -> Result<()> {
    if git_dir.join(name).is_file() {
        fs_err::remove_file(git_dir.join(name))?;
    }
    for directory in name.ancestors().skip(1) {
        if directory == ""
            || directory == "refs"
            || directory == OBJECTS_INFO
            || std::fs::remove_dir(git_dir.join(directory)).is_err()
        {
            break;
        }
    }
    Ok(())
}
