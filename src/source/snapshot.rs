//! One state of a repository or archive, from which packages are cut with their links made into files.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use super::objects::Objects;
use crate::archive::{self, Entry};
use crate::base::diagnostic::{Diagnostic, Result, bail};
use crate::base::path::RelPath;
use crate::base::text;
use crate::base::tree::{self, Allowance, File, Tree};

pub(super) enum Node {
    /// `id` names its content.
    File {
        id: String,
        executable: bool,
    },
    Link(String),
    Submodule,
}

pub(super) enum Snapshot {
    Folder(PathBuf),
    Listed(Listing),
}

pub(super) struct Listing {
    /// By path. These are checked only when a package takes them, since the rest is none of our business.
    nodes: BTreeMap<String, Node>,
    contents: Contents,
}

enum Contents {
    Git(Box<Mutex<Objects>>),
    Memory(BTreeMap<String, Arc<[u8]>>),
}

impl Snapshot {
    pub(super) fn git(mut objects: Objects) -> Result<Self> {
        Ok(Self::Listed(Listing {
            nodes: objects.list()?,
            contents: Contents::Git(Box::new(Mutex::new(objects))),
        }))
    }

    /// Reads a `.tar.gz`. If all of it is in one wrapping folder, that folder is the root.
    pub(super) fn archive(gzip: impl std::io::Read) -> Result<Self> {
        let entries = archive::unpack(flate2::read::GzDecoder::new(gzip))?;
        let first = entries
            .keys()
            .next()
            .and_then(|path| path.parts().next())
            .map(RelPath::trusted)
            .unwrap_or_default();
        let is_content =
            ["skills", "agents", "commands", ".claude", ".claude-plugin"].contains(&first.as_str());
        let top = if !is_content && entries.keys().all(|path| path.below(&first).is_some()) {
            first
        } else {
            RelPath::default()
        };
        let (mut nodes, mut contents) = (BTreeMap::new(), BTreeMap::new());
        for (path, entry) in entries {
            let path = path.below(&top).unwrap_or(path).to_string();
            let node = match entry {
                Entry::Link(target) => Node::Link(target),
                Entry::File(File { bytes, executable }) => {
                    contents.insert(path.clone(), bytes);
                    Node::File { id: path.clone(), executable }
                }
            };
            nodes.insert(path, node);
        }
        Ok(Self::Listed(Listing { nodes, contents: Contents::Memory(contents) }))
    }

    pub(super) fn file(&self, path: &RelPath) -> Result<Option<Arc<[u8]>>> {
        match self {
            Self::Folder(root) => Ok(text::read_bytes(&path.under(root))?.map(Arc::from)),
            Self::Listed(listing) => match listing.nodes.get(listing.real(path)?.as_str()) {
                Some(Node::File { id, .. }) => Ok(listing.load(&[(path, id)])?.pop()),
                _ => Ok(None),
            },
        }
    }

    pub(super) fn has_folder(&self, folder: &RelPath) -> bool {
        match self {
            Self::Folder(root) => folder.under(root).is_dir(),
            Self::Listed(listing) => {
                listing.real(folder).is_ok_and(|real| tree::within(&listing.nodes, &real).next().is_some())
            }
        }
    }

    /// The package in `folder`. Whatever is left out of it is added to `warnings`.
    pub(super) fn tree(&self, folder: &RelPath, warnings: &mut Vec<Diagnostic>) -> Result<Tree> {
        let listing = match self {
            Self::Listed(listing) => listing,
            Self::Folder(root) => {
                let inside = crate::base::path::resolved(&folder.under(root));
                if !inside.starts_with(crate::base::path::resolved(root)) {
                    bail!("`{folder}` is a link to something outside its repository");
                }
                return if inside.is_dir() {
                    super::folder::read(&inside)
                } else {
                    bail!("there is no folder `{folder}`")
                };
            }
        };
        let mut chosen = Vec::new();
        listing.choose(&listing.real(folder)?, &RelPath::default(), &mut chosen, warnings)?;
        if chosen.is_empty() {
            bail!("there is no folder `{folder}`, or it is empty"; "check the path and the ref");
        }
        let contents = listing.load(&chosen.iter().map(|(path, id, _)| (path, *id)).collect::<Vec<_>>())?;
        Tree::checked(
            chosen
                .into_iter()
                .zip(contents)
                .map(|((path, _, executable), bytes)| (path, File { bytes, executable }))
                .collect(),
        )
    }
}

impl Listing {
    /// `path` with every link on the way followed.
    fn real(&self, path: &RelPath) -> Result<RelPath> {
        let mut pending: Vec<String> = path.parts().map(str::to_owned).collect();
        pending.reverse();
        let (mut real, mut hops) = (RelPath::default(), 0);
        let outside = || {
            Diagnostic::error(format!("`{path}` is a link to something outside its repository"))
                .hint("ask the author to replace the link with a copy")
        };
        while let Some(part) = pending.pop() {
            let next = real.follow(&part).ok_or_else(outside)?;
            match self.nodes.get(next.as_str()) {
                Some(Node::Link(target)) if target.starts_with('/') => return Err(outside().into()),
                Some(Node::Link(_)) if hops > 40 => bail!("`{path}` is a loop of links"),
                Some(Node::Link(target)) => {
                    hops += 1;
                    pending.extend(target.split('/').rev().map(str::to_owned));
                }
                Some(Node::Submodule) => return Err(submodule(&next).into()),
                _ => real = next,
            }
        }
        Ok(real)
    }

    /// Adds the files below `folder` to `chosen`, as if that folder were at `at`.
    fn choose<'a>(
        &'a self,
        folder: &RelPath,
        at: &RelPath,
        chosen: &mut Vec<(RelPath, &'a String, bool)>,
        warnings: &mut Vec<Diagnostic>,
    ) -> Result<()> {
        for (full, mut node) in tree::within(&self.nodes, folder).filter(|(full, _)| !tree::is_metadata(full))
        {
            let path = RelPath::new(&format!("./{at}/{}", &full[folder.as_str().len()..]))?;
            if let Node::Link(_) = node {
                let link = RelPath::new(full)?;
                let target = self.real(&link)?;
                match self.nodes.get(target.as_str()) {
                    Some(file) => node = file,
                    None if link.below(&target).is_some() => {
                        bail!("`{link}` is a link to a folder that holds it")
                    }
                    None if tree::within(&self.nodes, &target).next().is_some() => {
                        self.choose(&target, &path, chosen, warnings)?
                    }
                    None => warnings.push(Diagnostic::warning(format!(
                        "`{link}` is left out: it is a link to `{target}`, which does not exist"
                    ))),
                }
            }
            match node {
                Node::File { id, executable } => chosen.push((path, id, *executable)),
                Node::Submodule
                    if ["skills", "agents", "commands", "hooks"]
                        .contains(&path.parts().next().unwrap_or_default()) =>
                {
                    return Err(submodule(&path).into());
                }
                Node::Submodule => warnings.push(submodule(&path).tolerated()),
                Node::Link(_) => {}
            }
            if chosen.len() + warnings.len() > tree::MAX_FILES {
                bail!("the package is over the limit of 20,000 files");
            }
        }
        Ok(())
    }

    fn load(&self, wanted: &[(&RelPath, &String)]) -> Result<Vec<Arc<[u8]>>> {
        let mut allowance = Allowance::default();
        match &self.contents {
            Contents::Git(objects) => objects.lock().expect("no holder panics").read(wanted, &mut allowance),
            Contents::Memory(contents) => wanted
                .iter()
                .map(|(path, id)| {
                    allowance.spend(path, contents[*id].len() as u64)?;
                    Ok(contents[*id].clone())
                })
                .collect(),
        }
    }
}

fn submodule(path: &RelPath) -> Diagnostic {
    Diagnostic::error(format!("`{path}` is a git submodule, which skillpm does not fetch"))
        .hint("install it from the submodule's own repository")
}
