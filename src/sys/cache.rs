//! Reading and writing files in the cache, where anything may be missing, damaged or in the way.

use std::io::Read;
use std::path::{Path, PathBuf};

use tempfile::TempDir;

use super::atomic;
use super::settings::Settings;
use crate::base::diagnostic::Result;
use crate::base::digest::Digest;

/// A directory at the top of the cache. Its name carries the version of its layout.
#[derive(Clone, Copy, PartialEq, strum::IntoStaticStr, strum::VariantArray)]
pub(crate) enum CacheDir {
    /// The store: one archive for each tree.
    #[strum(serialize = "store-v1")]
    Packs,
    /// Trees as real files, for a run's hooks and scripts.
    #[strum(serialize = "unpacked-v1")]
    Unpacked,
    /// Bare git repositories, kept only to fetch less next time.
    #[strum(serialize = "git-v1")]
    Repositories,
    /// Registry documents, each with its ETag.
    #[strum(serialize = "http-v2")]
    Downloads,
    /// What build tools keep between sandboxed commands, for each project.
    #[strum(serialize = "sandbox-v1")]
    Sandboxes,
    /// Parts of the user's own commits, for `run --config-from`.
    #[strum(serialize = "commits-v1")]
    Commits,
    /// Downloads without a checksum. They are never read, only pruned.
    #[strum(serialize = "http-v1")]
    LegacyDownloads,
}

impl CacheDir {
    /// Returns the name that the directory has on disk.
    pub(crate) fn name(self) -> &'static str {
        self.into()
    }

    /// Returns where the directory is for this user. It may not exist yet.
    pub(crate) fn path(self, settings: &Settings) -> PathBuf {
        settings.cache_dir.join(self.name())
    }
}

/// Opens a file, or returns `None` if there is no file there that can be read.
pub(crate) fn open(path: &Path) -> Option<std::fs::File> {
    // Opening a pipe would never end.
    if !path.is_file() {
        return None;
    }
    std::fs::File::open(path).ok()
}

/// Returns the bytes of the file that [`open`] opens.
pub(crate) fn read(path: &Path) -> Option<Vec<u8>> {
    let mut bytes = Vec::new();
    open(path)?.read_to_end(&mut bytes).ok()?;
    Some(bytes)
}

/// Writes a file, in place of whatever is there.
pub(crate) fn write(settings: &Settings, path: &Path, bytes: &[u8]) -> Result<()> {
    create_dir(settings, path.parent().unwrap_or(path))?;
    if path.is_dir() {
        atomic::remove_dir(path)?;
    }
    atomic::put(path, bytes)
}

/// Returns what [`write_checksummed`] wrote, or `None` if the file is gone or has changed.
pub(crate) fn read_checksummed(path: &Path) -> Option<Vec<u8>> {
    let file = read(path)?;
    let newline = file.iter().position(|byte| *byte == b'\n')?;
    let checksum = &file[..newline];
    let bytes = &file[newline + 1..];
    if checksum != Digest::of(bytes).hex().as_bytes() {
        return None;
    }
    Some(bytes.to_vec())
}

/// Writes `parts`, one after another, below a line that holds the digest of them all.
///
/// A failure only costs a fetch next time, so it is not reported.
pub(crate) fn write_checksummed(settings: &Settings, path: &Path, parts: &[&[u8]]) {
    let checksum = Digest::of_joined(parts);
    let mut file = vec![checksum.hex().as_bytes(), b"\n"];
    file.extend(parts);
    drop(write(settings, path, &file.concat()));
}

/// Creates `dir`, and removes any file of the cache that stands where a directory must be.
pub(crate) fn create_dir(settings: &Settings, dir: &Path) -> Result<()> {
    for ancestor in dir.ancestors() {
        let is_in_cache =
            ancestor.starts_with(&settings.cache_dir) && ancestor != settings.cache_dir;
        if is_in_cache && ancestor.symlink_metadata().is_ok() && !ancestor.is_dir() {
            drop(std::fs::remove_file(ancestor));
        }
    }
    Ok(fs_err::create_dir_all(dir)?)
}

/// Creates a temporary directory in `dir` or, if that cannot be written, among the system's.
pub(crate) fn scratch_dir(settings: &Settings, dir: &Path) -> Result<TempDir> {
    if create_dir(settings, dir).is_ok()
        && let Ok(scratch) = tempfile::tempdir_in(dir)
    {
        return Ok(scratch);
    }
    Ok(tempfile::tempdir_in(&settings.temp_dir)?)
}

/// Removes a file, a link or a whole directory.
pub(crate) fn remove(path: &Path) -> Result<()> {
    if path.is_dir() {
        atomic::remove_dir(path)
    } else {
        Ok(fs_err::remove_file(path)?)
    }
}
