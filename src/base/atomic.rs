//! Writes that either happen whole or not at all.

use std::io::Write;
use std::path::Path;

use super::diagnostic::{Error, Result};
use super::path::resolved;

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
    let path = resolved(path);
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let staged = path.with_file_name(format!(".{name}{STAGED}"));
    let write = || {
        fs_err::create_dir_all(path.parent().unwrap_or(&path))?;
        // Removed and made anew, so that a link planted under this name is never followed.
        drop(fs_err::remove_file(&staged));
        let mut file = fs_err::File::create_new(&staged)?;
        file.write_all(bytes)?;
        if let Ok(old) = fs_err::metadata(&path) {
            file.set_permissions(old.permissions())?;
            // An old file may hold the user's text, which a power cut must not turn into nothing.
            file.sync_data()?;
        }
        fs_err::rename(&staged, &path)
    };
    write().map_err(|error| {
        drop(fs_err::remove_file(&staged));
        Error::caused(format!("cannot write `{}`", path.display()), &error)
    })
}

/// Like `replace`, with the file's executable bit.
pub(crate) fn replace_file(path: &Path, file: &super::tree::File) -> Result<()> {
    replace(path, &file.bytes)?;
    #[cfg(unix)]
    if file.executable {
        fs_err::set_permissions(path, std::os::unix::fs::PermissionsExt::from_mode(0o755))?;
    }
    Ok(())
}

/// Writes a file of skillpm's own, which other processes may be writing too. The last one wins.
pub(crate) fn put(path: &Path, bytes: &[u8]) -> Result<()> {
    let write = || {
        let folder = path.parent().unwrap_or(path);
        fs_err::create_dir_all(folder)?;
        let mut file = tempfile::NamedTempFile::new_in(folder)?;
        file.write_all(bytes)?;
        file.persist(path).map(drop).map_err(|failure| failure.error)
    };
    write().map_err(|error| Error::caused(format!("cannot write `{}`", path.display()), &error))
}

/// Removes a folder and all in it. One that is not there is no error.
pub(crate) fn remove_folder(path: &Path) -> Result<()> {
    match fs_err::remove_dir_all(path) {
        Err(error) if error.kind() != std::io::ErrorKind::NotFound => Err(error.into()),
        _ => Ok(()),
    }
}
