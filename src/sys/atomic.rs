//! Writes that either happen whole or not at all, and clearing away what was staged for them.

use std::fs::Permissions;
use std::io::{self, ErrorKind, Write};
use std::path::Path;

use walkdir::WalkDir;

use super::fs::{canonicalize_lenient, file_name};
#[cfg(target_os = "linux")]
use super::pinned_dir::PinnedDir;
use crate::base::code::Code;
use crate::base::diagnostic::{Error, Result};

/// The end of the name under which a file is written before it is renamed.
const STAGED_SUFFIX: &str = ".skillpm-new";

/// Returns whether `path` is what a killed [`replace`] left.
pub(crate) fn is_staged(path: &Path) -> bool {
    path.to_string_lossy().ends_with(STAGED_SUFFIX)
}

/// Replaces a file that skillpm shares with the user, through their link if it is one.
///
/// The caller holds the scope's lock, so the staged file has a fixed name and the next write clears
/// whatever a killed one left.
pub(crate) fn replace(path: &Path, bytes: &[u8]) -> Result<()> {
    replace_with_mode(path, bytes, None)
}

/// Does what [`replace`] does, and gives the file `mode`. With `None` it keeps the one that it has.
pub(crate) fn replace_with_mode(
    path: &Path,
    bytes: &[u8],
    mode: Option<Permissions>,
) -> Result<()> {
    let path = canonicalize_lenient(path);
    replace_entry(&path, bytes, mode).map_err(|error| cannot_write(&path, &error))
}

/// Does what [`replace`] does, but fails at a link on the way to the absolute `path`, even one that
/// another process puts there meanwhile.
#[cfg(target_os = "linux")]
pub(crate) fn replace_past_no_link(path: &Path, bytes: &[u8]) -> Result<()> {
    let written = PinnedDir::open(path.parent().unwrap_or(path)).and_then(|parent| {
        let entry = parent.path().join(path.file_name().unwrap_or_default());
        replace_entry(&entry, bytes, None)
    });
    written.map_err(|error| cannot_write(path, &error))
}

/// Replaces what is at `path` itself, even if that is a link.
fn replace_entry(path: &Path, bytes: &[u8], mode: Option<Permissions>) -> io::Result<()> {
    let staged = path.with_file_name(format!(".{}{STAGED_SUFFIX}", file_name(path)));
    let written = write_and_rename(&staged, path, bytes, mode);
    if written.is_err() {
        drop(fs_err::remove_file(&staged));
    }
    written
}

fn write_and_rename(
    staged: &Path,
    path: &Path,
    bytes: &[u8],
    mode: Option<Permissions>,
) -> io::Result<()> {
    fs_err::create_dir_all(path.parent().unwrap_or(path))?;
    let old = fs_err::metadata(path).ok();

    // Removed and made anew, so that a link planted under this name is never followed.
    drop(fs_err::remove_file(staged));
    let mut file = fs_err::File::create_new(staged)?;
    if let Some(mode) = mode {
        file.set_permissions(mode)?;
    } else if let Some(old) = &old {
        file.set_permissions(old.permissions())?;
    }
    file.write_all(bytes)?;

    // An old file may hold the user's text, which a power cut must not turn into nothing.
    if old.is_some() {
        file.sync_data()?;
    }
    fs_err::rename(staged, path)
}

/// Writes a file of skillpm's own, which other processes may be writing too. The last one wins.
pub(crate) fn put(path: &Path, bytes: &[u8]) -> Result<()> {
    write_through_temp_file(path, bytes).map_err(|error| cannot_write(path, &error))
}

fn write_through_temp_file(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let dir = path.parent().unwrap_or(path);
    fs_err::create_dir_all(dir)?;
    let mut file = tempfile::NamedTempFile::new_in(dir)?;
    file.write_all(bytes)?;
    file.persist(path)?;
    Ok(())
}

fn cannot_write(path: &Path, error: &io::Error) -> Error {
    let what = format!("cannot write `{}`", path.display());
    Error::caused(Code::Io, what, error)
}

/// Removes a directory and all in it, read-only directories too. One that is not there is no error.
pub(crate) fn remove_dir(path: &Path) -> Result<()> {
    match fs_err::remove_dir_all(path) {
        Ok(()) => Ok(()),
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(()),
        Err(error) if error.kind() == ErrorKind::PermissionDenied => {
            let entries = WalkDir::new(path).follow_root_links(false);
            for entry in entries.into_iter().flatten() {
                make_writable(entry.path())?;
            }
            Ok(fs_err::remove_dir_all(path)?)
        }
        Err(error) => Err(error.into()),
    }
}

/// Lets the owner of `dir` change what is in it. Anything that is not a directory is left as it is.
pub(crate) fn make_writable(dir: &Path) -> Result<()> {
    let metadata = fs_err::symlink_metadata(dir)?;
    if metadata.is_dir() && metadata.permissions().readonly() {
        #[cfg(unix)]
        {
            use std::os::unix::fs::PermissionsExt;

            let mode = metadata.permissions().mode() | 0o700;
            fs_err::set_permissions(dir, Permissions::from_mode(mode))?;
        }
    }
    Ok(())
}
