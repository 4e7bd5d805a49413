//! A directory that stays the same one, whatever another process does to its path.

use std::fs::File;
use std::io::{self, ErrorKind};
use std::os::fd::AsRawFd;
use std::path::{Path, PathBuf};

/// An open directory that was reached through no link.
pub(super) struct PinnedDir(File);

impl PinnedDir {
    /// Opens the absolute `path`, and makes the directories of it that are absent.
    pub(super) fn open(path: &Path) -> io::Result<Self> {
        // With the `.`, a pipe in its place is an error and does not block.
        let directory = match File::open(path.join(".")) {
            Ok(file) => Self(file),
            Err(error) if error.kind() == ErrorKind::NotFound => Self::create(path)?,
            Err(error) => return Err(error),
        };
        if std::fs::read_link(directory.path())? != path {
            return Err(io::Error::other("a link is on the way to it"));
        }
        Ok(directory)
    }

    /// Returns a path that leads to it for as long as it is open.
    pub(super) fn path(&self) -> PathBuf {
        format!("/proc/self/fd/{}", self.0.as_raw_fd()).into()
    }

    fn create(path: &Path) -> io::Result<Self> {
        let parent = Self::open(path.parent().ok_or(ErrorKind::NotFound)?)?;
        let entry = parent.path().join(path.file_name().unwrap_or_default());
        std::fs::create_dir(&entry)?;
        File::open(entry.join(".")).map(Self)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn nothing_is_opened_or_made_through_a_link() {
        let scratch = tempfile::tempdir().unwrap();
        let top = scratch.path().canonicalize().unwrap();
        std::fs::create_dir(top.join("real")).unwrap();
        std::os::unix::fs::symlink("real", top.join("link")).unwrap();

        assert!(PinnedDir::open(&top.join("link")).is_err());
        assert!(PinnedDir::open(&top.join("link/new")).is_err());
        assert!(!top.join("real/new").exists());
    }

    #[test]
    fn a_link_that_takes_its_place_later_is_not_followed() {
        let scratch = tempfile::tempdir().unwrap();
        let top = scratch.path().canonicalize().unwrap();
        let pinned = PinnedDir::open(&top.join("a/b")).unwrap();
        std::fs::rename(top.join("a/b"), top.join("moved")).unwrap();
        std::os::unix::fs::symlink(&top, top.join("a/b")).unwrap();

        std::fs::write(pinned.path().join("file"), "").unwrap();
        assert!(top.join("moved/file").exists());
    }
}
