//! Writes that either happen whole or not at all.

use std::fs::Permissions;
use std::io::{ErrorKind, Write};
use std::path::Path;

use super::fs::canonicalize_lenient;
use crate::base::code::Code;
use crate::base::diagnostic::{Error, Result};

const STAGED: &str = ".skillpm-new";

/// Whether `path` is what a killed `replace` left.
pub(crate) fn is_staged(path: &Path) -> bool {
    path.to_string_lossy().ends_with(STAGED)
}

/// Replaces a file that skillpm shares with the user, through their link if it is one.
///
/// The caller holds the scope's lock, so the staged file has a fixed name and the next write clears
/// whatever a killed one left.
pub(crate) fn replace(path: &Path, bytes: &[u8]) -> Result<()> {
    replace_with_mode(path, bytes, None)
}

/// Like `replace`, and gives the file `mode`. With `None` it keeps the one that it has.
pub(crate) fn replace_with_mode(
    path: &Path,
    bytes: &[u8],
    mode: Option<Permissions>,
) -> Result<()> {
    let path = canonicalize_lenient(path);
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let staged = path.with_file_name(format!(".{name}{STAGED}"));
    write_and_rename(&staged, &path, bytes, mode).map_err(|error| {
        drop(fs_err::remove_file(&staged));
        Error::caused(
            Code::Todo,
            format!("cannot write `{}`", path.display()),
            &error,
        )
    })
}

fn write_and_rename(
    staged: &Path,
    path: &Path,
    bytes: &[u8],
    mode: Option<Permissions>,
) -> std::io::Result<()> {
    fs_err::create_dir_all(path.parent().unwrap_or(path))?;
    let old = fs_err::metadata(path).ok();

    // Removed and made anew, so that a link planted under this name is never followed.
    drop(fs_err::remove_file(staged));
    let mut file = fs_err::File::create_new(staged)?;
    if let Some(mode) = mode.or(old.as_ref().map(std::fs::Metadata::permissions)) {
        file.set_permissions(mode)?;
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
    let write = || {
        let folder = path.parent().unwrap_or(path);
        fs_err::create_dir_all(folder)?;
        let mut file = tempfile::NamedTempFile::new_in(folder)?;
        file.write_all(bytes)?;
        file.persist(path)
            .map(drop)
            .map_err(|failure| failure.error)
    };
    write().map_err(|error| {
        Error::caused(
            Code::Todo,
            format!("cannot write `{}`", path.display()),
            &error,
        )
    })
}

/// Removes a folder and all in it, read-only folders too. One that is not there is no error.
pub(crate) fn remove_dir(path: &Path) -> Result<()> {
    match fs_err::remove_dir_all(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(()),
        Err(error) if error.kind() == ErrorKind::PermissionDenied => {
            for entry in walkdir::WalkDir::new(path)
                .follow_root_links(false)
                .into_iter()
                .flatten()
            {
                make_writable(entry.path())?;
            }
            Ok(fs_err::remove_dir_all(path)?)
        }
        removed => Ok(removed?),
    }
}

/// Lets its owner change what is in `folder`. Anything that is no folder is left as it is.
pub(crate) fn make_writable(folder: &Path) -> Result<()> {
    let metadata = fs_err::symlink_metadata(folder)?;
    if metadata.is_dir() && metadata.permissions().readonly() {
        #[cfg(unix)]
        {
            use std::os::unix::fs::PermissionsExt;
            fs_err::set_permissions(
                folder,
                Permissions::from_mode(metadata.permissions().mode() | 0o700),
            )?;
        }
    }
    Ok(())
}
