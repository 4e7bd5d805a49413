//! One state of a repository, an archive or a folder, from which packages are cut.

use std::collections::BTreeMap;
use std::io::BufRead;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use super::flaws::Extracted;
use super::folder;
use super::objects::{Objects, Wanted};
use super::selection::{self, Node, Nodes, Selection};
use crate::base::code::Code;
use crate::base::diagnostic::{Diagnostic, Result, bail};
use crate::base::path::{self, RelPath};
use crate::base::tree::{self, Allowance, File, Tree};
use crate::formats::archive::{self, ArchiveEntry, Gunzip};
use crate::sys::fs::canonicalize_lenient;

/// An archive that holds only one of these is a package, and not a wrapping around one.
const CONTENT_FOLDERS: [&str; 5] = ["skills", "agents", "commands", ".claude", ".claude-plugin"];

/// The files of one place.
pub(super) enum Snapshot {
    /// Read live from the disk.
    Folder(PathBuf),
    Listed(Nodes, Contents),
}

/// Where the content of a listed file is.
pub(super) enum Contents {
    Git(Box<Mutex<Objects>>),
    Memory(BTreeMap<String, Arc<[u8]>>),
}

impl Snapshot {
    /// Lists a commit.
    pub(super) fn git(mut objects: Objects) -> Result<Self> {
        Ok(Self::Listed(
            objects.list()?,
            Contents::Git(Box::new(Mutex::new(objects))),
        ))
    }

    /// Reads a `.tar.gz`. If all of it is in one wrapping folder, that folder is the root.
    pub(super) fn archive(gzip: impl BufRead) -> Result<Self> {
        let entries = archive::unpack(Gunzip::new(gzip))?;
        let wrapping = wrapping_folder(&entries).unwrap_or_default();

        let mut nodes = Nodes::new();
        let mut contents = BTreeMap::new();
        for (path, entry) in entries {
            let path = path.strip_prefix(&wrapping).unwrap_or(&path).to_owned();
            let node = match entry {
                ArchiveEntry::File(File { bytes, executable }) => {
                    contents.insert(path.clone(), bytes);
                    Node::File {
                        id: path.clone(),
                        executable,
                    }
                }
                ArchiveEntry::Link(target) => Node::Link(target),
                ArchiveEntry::HardLink(target) if target.starts_with('/') => Node::Link(target),
                ArchiveEntry::HardLink(target) => {
                    let target = path::parts(&target).collect::<Vec<_>>().join("/");
                    let to_root = "../".repeat(path.matches('/').count());
                    Node::Link(to_root + target.strip_prefix(&wrapping).unwrap_or(&target))
                }
                ArchiveEntry::Special => Node::Special,
            };
            nodes.insert(path, node);
        }
        Ok(Self::Listed(nodes, Contents::Memory(contents)))
    }

    /// The content of the file at `path`. `None` if there is none, or only a stray link.
    pub(super) fn file(&self, path: &RelPath) -> Result<Option<Arc<[u8]>>> {
        match self {
            Self::Folder(root) => Ok(folder::read_file(root, path)?.map(Arc::from)),
            Self::Listed(nodes, contents) => {
                let real = selection::real(nodes, path).ok();
                match real.and_then(|real| nodes.get(real.as_str())) {
                    Some(Node::File { id, .. }) => Ok(contents.load(&[(path, id)])?.pop()),
                    Some(Node::Link(_) | Node::Submodule | Node::Special) | None => Ok(None),
                }
            }
        }
    }

    /// Whether there is a folder at `folder` that a package could be cut from.
    pub(super) fn has_folder(&self, folder: &RelPath) -> bool {
        match self {
            Self::Folder(root) => {
                let inside = canonicalize_lenient(&folder.under(root));
                inside.starts_with(canonicalize_lenient(root)) && inside.is_dir()
            }
            Self::Listed(nodes, _) => selection::real(nodes, folder)
                .is_ok_and(|real| tree::within(nodes, &real).next().is_some()),
        }
    }

    /// The package in `folder`.
    pub(super) fn extract(&self, folder: &RelPath) -> Result<Extracted> {
        match self {
            Self::Listed(nodes, contents) => extract_listed(nodes, contents, folder),
            Self::Folder(root) => {
                let inside = canonicalize_lenient(&folder.under(root));
                if !inside.starts_with(canonicalize_lenient(root)) {
                    bail!(
                        Code::Todo,
                        "`{folder}` is a link to something outside its repository"
                    );
                }
                if !inside.is_dir() {
                    bail!(Code::Todo, "there is no folder `{folder}`");
                }
                folder::read(&inside)
            }
        }
    }
}

impl Contents {
    fn load(&self, wanted: &[Wanted]) -> Result<Vec<Arc<[u8]>>> {
        let contents = match self {
            Self::Git(objects) => return objects.lock().expect("no holder panics").read(wanted),
            Self::Memory(contents) => contents,
        };
        let mut allowance = Allowance::default();
        let mut loaded = Vec::with_capacity(wanted.len());
        for (path, id) in wanted {
            allowance.spend(path, contents[*id].len() as u64)?;
            loaded.push(contents[*id].clone());
        }
        Ok(loaded)
    }
}

fn extract_listed(nodes: &Nodes, contents: &Contents, folder: &RelPath) -> Result<Extracted> {
    let selection = Selection::new(nodes, folder)?;
    let warnings = selection.omissions.warnings();
    if selection.files.is_empty() {
        return Err(Diagnostic::error(
            Code::Todo,
            format!("there is no folder `{folder}`, or it is empty"),
        )
        .detail(warnings.into_iter().map(|warning| warning.message))
        .hint("check the path and the ref")
        .into());
    }

    let wanted: Vec<_> = selection
        .files
        .iter()
        .map(|file| (&file.path, file.id))
        .collect();
    let loaded = contents.load(&wanted)?;
    let mut files = BTreeMap::new();
    for (chosen, bytes) in selection.files.into_iter().zip(loaded) {
        files.insert(
            chosen.path,
            File {
                bytes,
                executable: chosen.executable,
            },
        );
    }
    Ok(Extracted {
        tree: Tree::checked(files)?,
        warnings,
    })
}

/// The folder, with its slash, that holds every entry which a package could take.
fn wrapping_folder(entries: &BTreeMap<String, ArchiveEntry>) -> Option<String> {
    let mut paths = entries.keys().filter(|path| path::flaw(path).is_none());
    let (name, _) = paths.next()?.split_once('/')?;
    let folder = format!("{name}/");
    if CONTENT_FOLDERS.contains(&name) || !paths.all(|path| path.starts_with(&folder)) {
        return None;
    }
    Some(folder)
}
