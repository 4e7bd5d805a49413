//! Reading and writing the file system, in the few ways that every module needs.

use std::path::{Path, PathBuf};

use crate::base::diagnostic::Result;
use crate::base::text::decode;
use crate::base::tree::Tree;

/// The bytes of a file, or `None` if there is no such file.
pub(crate) fn read_bytes(path: &Path) -> Result<Option<Vec<u8>>> {
    use std::io::ErrorKind::{NotADirectory, NotFound};
    match fs_err::read(path) {
        Ok(bytes) => Ok(Some(bytes)),
        Err(error) if matches!(error.kind(), NotFound | NotADirectory) => Ok(None),
        Err(error) => Err(error.into()),
    }
}

/// The text of a file, or `None` if there is no such file.
pub(crate) fn read_text(path: &Path) -> Result<Option<String>> {
    read_bytes(path)?
        .map(|bytes| Ok(decode(&bytes, &path.display())?.into_owned()))
        .transpose()
}

/// `path` with links resolved as far as it exists, and `..` resolved in the rest.
pub(crate) fn canonicalize_lenient(path: &Path) -> PathBuf {
    // Forty is the kernel's own bound on a chain of links.
    fn resolve(path: &Path, hops: u8) -> PathBuf {
        if let Ok(real) = dunce::canonicalize(path) {
            return real;
        }
        let Some(parent) = path.parent().map(|parent| resolve(parent, hops)) else {
            return path.to_owned();
        };
        let Some(name) = path.file_name() else {
            return parent.parent().map_or(parent.clone(), Path::to_owned);
        };
        match std::fs::read_link(parent.join(name)) {
            Ok(target) if hops < 40 => resolve(&parent.join(target), hops + 1),
            _ => parent.join(name),
        }
    }
    resolve(path, 0)
}

/// The bytes in the file at `path`, or in all the files below it.
pub(crate) fn size_on_disk(path: &Path) -> u64 {
    let entries = walkdir::WalkDir::new(path).into_iter().flatten();
    entries
        .filter_map(|entry| entry.metadata().ok())
        .filter(|metadata| metadata.is_file())
        .map(|metadata| metadata.len())
        .sum()
}

/// Whether a file on disk has its executable bit. `None` where the system has no such bit.
pub(crate) fn executable_bit(metadata: &std::fs::Metadata) -> Option<bool> {
    #[cfg(unix)]
    return Some(std::os::unix::fs::PermissionsExt::mode(&metadata.permissions()) & 0o100 != 0);
    #[cfg(not(unix))]
    return metadata.is_dir().then_some(false);
}

/// Writes every file of `tree` below `root`, which nothing else may be using yet.
pub(crate) fn write_tree(tree: &Tree, root: &Path) -> Result<()> {
    let mut made = None;
    for (path, file) in tree.iter() {
        let folder = path.parent();
        if made.as_ref() != Some(&folder) {
            fs_err::create_dir_all(folder.under(root))?;
            made = Some(folder);
        }
        let mut options = fs_err::OpenOptions::new();
        #[cfg(unix)]
        fs_err::os::unix::fs::OpenOptionsExt::mode(
            &mut options,
            if file.executable { 0o777 } else { 0o666 },
        );
        let mut out = options
            .write(true)
            .create_new(true)
            .open(path.under(root))?;
        std::io::Write::write_all(&mut out, &file.bytes)?;
    }
    Ok(())
}
