//! One state of a repository, an archive or a directory, from which packages are extracted.

use std::collections::BTreeMap;
use std::io::BufRead;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use super::archive::{self, ArchiveContents};
use super::flaws::Extracted;
use super::folder;
use super::git::CommitReader;
use super::listing::{ContentRequest, FileListing, ListedItem};
use super::selection::FileSelection;
use crate::base::code::Code;
use crate::base::diagnostic::{Diagnostic, Result, bail};
use crate::base::path::RelPath;
use crate::base::tree::{File, Tree};
use crate::sys::fs::canonicalize_lenient;

/// The files of one place.
pub(super) enum Snapshot {
    /// A directory, which is read live from the disk.
    Folder(PathBuf),
    /// A commit or an archive.
    Listed(FileListing, ContentReader),
}

/// Where the content of a listed file is.
pub(super) enum ContentReader {
    Commit(Box<Mutex<CommitReader>>),
    Archive(ArchiveContents),
}

impl Snapshot {
    /// Lists a commit.
    pub(super) fn of_commit(mut commit: CommitReader) -> Result<Self> {
        let listing = commit.list()?;
        let contents = ContentReader::Commit(Box::new(Mutex::new(commit)));
        Ok(Self::Listed(listing, contents))
    }

    /// Reads a `.tar.gz`.
    pub(super) fn of_archive(gzip: impl BufRead) -> Result<Self> {
        let (listing, contents) = archive::read(gzip)?;
        Ok(Self::Listed(listing, ContentReader::Archive(contents)))
    }

    /// Makes a snapshot whose one file is `bytes`, at `path`.
    pub(super) fn of_one_file(path: &str, bytes: Vec<u8>) -> Self {
        let (listing, contents) = archive::of_one_file(path, bytes);
        Self::Listed(listing, ContentReader::Archive(contents))
    }

    /// Returns the content of the file at `path`. `None` if there is none, or only a broken link.
    pub(super) fn file(&self, path: &RelPath) -> Result<Option<Arc<[u8]>>> {
        match self {
            Self::Folder(root) => Ok(folder::read_file(root, path)?.map(Arc::from)),
            Self::Listed(listing, contents) => {
                if let Ok(real) = listing.real_path(path)
                    && let Some(ListedItem::File { id, .. }) = listing.get(&real)
                {
                    return Ok(contents.read(&[ContentRequest { path, id }])?.pop());
                }
                Ok(None)
            }
        }
    }

    /// Returns whether there is a directory at `dir` that a package could be extracted from.
    pub(super) fn has_dir(&self, dir: &RelPath) -> bool {
        match self {
            Self::Folder(root) => real_subdir(root, dir).is_ok(),
            Self::Listed(listing, _) => listing
                .real_path(dir)
                .is_ok_and(|real| listing.has_dir(&real)),
        }
    }

    /// Returns the package in `dir`.
    pub(super) fn extract(&self, dir: &RelPath) -> Result<Extracted> {
        match self {
            Self::Folder(root) => folder::read(&real_subdir(root, dir)?),
            Self::Listed(listing, contents) => extract_listed(listing, contents, dir),
        }
    }
}

impl ContentReader {
    fn read(&self, requests: &[ContentRequest]) -> Result<Vec<Arc<[u8]>>> {
        match self {
            Self::Commit(commit) => commit.lock().expect("no holder panics").read(requests),
            Self::Archive(contents) => contents.read(requests),
        }
    }
}

/// Returns where `dir` really is, or fails if that is not a directory below `root`.
fn real_subdir(root: &Path, dir: &RelPath) -> Result<PathBuf> {
    let real = canonicalize_lenient(&dir.under(root));
    if !real.starts_with(canonicalize_lenient(root)) {
        bail!(
            Code::UnsafeLink,
            "`{dir}` is a link to something outside its repository"
        );
    }
    if !real.is_dir() {
        bail!(Code::NotFound, "there is no folder `{dir}`");
    }
    Ok(real)
}

fn extract_listed(
    listing: &FileListing,
    contents: &ContentReader,
    dir: &RelPath,
) -> Result<Extracted> {
    let selection = FileSelection::new(listing, dir)?;
    let warnings = selection.omissions.warnings();
    if selection.files.is_empty() {
        let message = format!("there is no folder `{dir}`, or it is empty");
        return Err(Diagnostic::error(Code::NotFound, message)
            .detail(warnings.into_iter().map(|warning| warning.message))
            .hint("check the path and the ref")
            .into());
    }

    let requests: Vec<_> = selection
        .files
        .iter()
        .map(|file| ContentRequest {
            path: &file.path,
            id: file.id,
        })
        .collect();
    let loaded = contents.read(&requests)?;

    let mut files = BTreeMap::new();
    for (selected, bytes) in selection.files.into_iter().zip(loaded) {
        let executable = selected.executable;
        files.insert(selected.path, File { bytes, executable });
    }
    Ok(Extracted {
        tree: Tree::checked(files)?,
        warnings,
    })
}
