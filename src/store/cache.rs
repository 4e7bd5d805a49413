//! Reading and writing files in the cache, where anything may be missing, damaged or in the way.

use std::path::Path;

use tempfile::TempDir;

use crate::base::diagnostic::Result;
use crate::base::digest::Digest;
use crate::sys::atomic;
use crate::sys::settings::Settings;

/// The bytes of a file, or `None` if there is no file there that can be read.
pub(crate) fn read(path: &Path) -> Option<Vec<u8>> {
    // Opening a pipe would never end.
    if !path.is_file() {
        return None;
    }
    std::fs::read(path).ok()
}

/// Writes a file, in place of whatever is there.
pub(crate) fn write(settings: &Settings, path: &Path, bytes: &[u8]) -> Result<()> {
    make_folder(settings, path.parent().unwrap_or(path))?;
    if path.is_dir() {
        atomic::remove_folder(path)?;
    }
    atomic::put(path, bytes)
}

/// What `save` wrote, or `None` if it is gone or has changed.
pub(crate) fn load(path: &Path) -> Option<Vec<u8>> {
    let sealed = read(path)?;
    let (digest, rest) = sealed.split_at(sealed.iter().position(|byte| *byte == b'\n')?);
    let bytes = &rest[1..];
    if digest != Digest::of(bytes).hex().as_bytes() {
        return None;
    }
    Some(bytes.to_vec())
}

/// Writes `bytes` below their digest. A failure only costs a fetch next time, so it is not reported.
pub(crate) fn save(settings: &Settings, path: &Path, bytes: &[u8]) {
    let sealed = [Digest::of(bytes).hex().as_bytes(), b"\n", bytes].concat();
    drop(write(settings, path, &sealed));
}

/// Makes `folder`, and removes any file of the cache that stands where a folder must be.
pub(crate) fn make_folder(settings: &Settings, folder: &Path) -> Result<()> {
    for above in folder.ancestors() {
        let is_ours = above.starts_with(&settings.cache_dir) && above != settings.cache_dir;
        if is_ours && above.symlink_metadata().is_ok() && !above.is_dir() {
            drop(std::fs::remove_file(above));
        }
    }
    Ok(fs_err::create_dir_all(folder)?)
}

/// A new temporary folder in `folder` or, if that cannot be written, among the system's.
pub(crate) fn scratch(settings: &Settings, folder: &Path) -> Result<TempDir> {
    if make_folder(settings, folder).is_ok()
        && let Ok(scratch) = tempfile::tempdir_in(folder)
    {
        return Ok(scratch);
    }
    match settings.var("TMPDIR") {
        Some(temporary) => Ok(tempfile::tempdir_in(temporary)?),
        None => Ok(tempfile::tempdir()?),
    }
}

/// Removes a file, a link or a whole folder.
pub(crate) fn remove(path: &Path) -> Result<()> {
    if path.is_dir() {
        atomic::remove_folder(path)
    } else {
        Ok(fs_err::remove_file(path)?)
    }
}
