//! Reading and writing the file system, in the few ways that every module needs.

use std::fs::Metadata;
use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use crate::base::code::Code;
use crate::base::diagnostic::{Error, Result};
use crate::base::text::decode;
use crate::base::tree::Tree;

/// The kernel's own bound on a chain of links.
const MAX_LINK_HOPS: u8 = 40;

/// Returns whether `error` says only that there is nothing at the path.
pub(crate) fn is_absent(error: &std::io::Error) -> bool {
    matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory)
}

/// Converts the error of a walk, which already names its path.
pub(crate) fn walk_error(error: walkdir::Error) -> Error {
    Error::new(Code::Io, error.to_string())
}

/// Returns the bytes of a file, or `None` if there is no such file.
pub(crate) fn read_bytes(path: &Path) -> Result<Option<Vec<u8>>> {
    match fs_err::read(path) {
        Ok(bytes) => Ok(Some(bytes)),
        Err(error) if is_absent(&error) => Ok(None),
        Err(error) => Err(error.into()),
    }
}

/// Returns the text of a file, or `None` if there is no such file.
pub(crate) fn read_text(path: &Path) -> Result<Option<String>> {
    let Some(bytes) = read_bytes(path)? else {
        return Ok(None);
    };
    Ok(Some(decode(&bytes, &path.display())?.into_owned()))
}

/// Returns the paths of what is in `dir`, in no set order. One that cannot be read counts as empty.
pub(crate) fn children(dir: &Path) -> Vec<PathBuf> {
    match std::fs::read_dir(dir) {
        Ok(entries) => entries.flatten().map(|entry| entry.path()).collect(),
        Err(_) => Vec::new(),
    }
}

/// Returns the last part of `path`, as text.
pub(crate) fn file_name(path: &Path) -> String {
    let name = path.file_name().unwrap_or_default();
    name.to_string_lossy().into_owned()
}

/// Returns `path` with links resolved as far as it exists, and `..` resolved in the rest.
pub(crate) fn canonicalize_lenient(path: &Path) -> PathBuf {
    resolve(path, 0)
}

/// Resolves `path`, which was reached through `hops` dangling links.
fn resolve(path: &Path, hops: u8) -> PathBuf {
    // Asking first takes one system call, where failing takes one for each directory on the way.
    if path.exists()
        && let Ok(real) = dunce::canonicalize(path)
    {
        return real;
    }
    let Some(parent) = path.parent() else {
        return path.to_owned();
    };

    let parent = resolve(parent, hops);
    let Some(name) = path.file_name() else {
        // The path ends in `..`.
        return parent.parent().unwrap_or(&parent).to_owned();
    };
    match std::fs::read_link(parent.join(name)) {
        Ok(target) if hops < MAX_LINK_HOPS => resolve(&parent.join(target), hops + 1),
        Ok(_) | Err(_) => parent.join(name),
    }
}

/// Returns how many bytes are in the file at `path`, or in all the files below it.
pub(crate) fn size_on_disk(path: &Path) -> u64 {
    WalkDir::new(path)
        .into_iter()
        .flatten()
        .filter_map(|entry| entry.metadata().ok())
        .filter(Metadata::is_file)
        .map(|metadata| metadata.len())
        .sum()
}

/// Returns whether a file's owner may execute it.
#[cfg(unix)]
pub(crate) fn executable_bit(metadata: &Metadata) -> Option<bool> {
    use std::os::unix::fs::PermissionsExt;

    Some(metadata.permissions().mode() & 0o100 != 0)
}

/// Returns `None` for a file, since this system has no executable bit.
#[cfg(not(unix))]
pub(crate) fn executable_bit(metadata: &Metadata) -> Option<bool> {
    if metadata.is_dir() { Some(false) } else { None }
}

/// Creates `dir` if need be, and lets only the user enter it.
pub(crate) fn create_private_dir(dir: &Path) -> Result<()> {
    fs_err::create_dir_all(dir)?;
    #[cfg(unix)]
    fs_err::set_permissions(dir, std::os::unix::fs::PermissionsExt::from_mode(0o700))?;
    Ok(())
}

/// Copies a file, or a link as a link.
pub(crate) fn copy_file_or_link(from: &Path, to: &Path) -> Result<()> {
    #[cfg(unix)]
    if from.is_symlink() {
        return Ok(fs_err::os::unix::fs::symlink(fs_err::read_link(from)?, to)?);
    }
    fs_err::copy(from, to)?;
    Ok(())
}

/// Makes `path` a symbolic link to the directory `target`.
pub(crate) fn link_to_dir(target: &Path, path: &Path) -> Result<()> {
    #[cfg(unix)]
    fs_err::os::unix::fs::symlink(target, path)?;
    // Windows follows no target that has a `/`.
    #[cfg(windows)]
    fs_err::os::windows::fs::symlink_dir(PathBuf::from_iter(target.components()), path)?;
    Ok(())
}

/// Removes a symbolic link to a directory, and nothing that it leads to.
pub(crate) fn remove_dir_link(path: &Path) -> Result<()> {
    if cfg!(windows) {
        Ok(fs_err::remove_dir(path)?)
    } else {
        Ok(fs_err::remove_file(path)?)
    }
}

/// Writes every file of `tree` below `root`, which nothing else may be using yet.
pub(crate) fn write_tree(tree: &Tree, root: &Path) -> Result<()> {
    let mut last_dir = None;
    for (path, file) in tree.iter() {
        let dir = path.parent();
        if last_dir.as_ref() != Some(&dir) {
            fs_err::create_dir_all(dir.under(root))?;
            last_dir = Some(dir);
        }

        let mut options = fs_err::OpenOptions::new();
        options.write(true).create_new(true);
        #[cfg(unix)]
        {
            use fs_err::os::unix::fs::OpenOptionsExt;

            options.mode(if file.executable { 0o777 } else { 0o666 });
        }
        options.open(path.under(root))?.write_all(&file.bytes)?;
    }
    Ok(())
}
