//! Choosing a package's files from the listing of a commit or an archive, with links made into files.
//!
//! A link is followed within the listing alone, so nothing on this machine is ever read through one.

use std::collections::BTreeMap;

use super::flaws::{Omissions, Reason};
use crate::base::code::Code;
use crate::base::diagnostic::{Diagnostic, Error, Result, bail};
use crate::base::path::{self, RelPath};
use crate::base::tree::{self, LinkSteps};

/// The kernel's own bounds on a chain of links, and on one link's target.
const MAX_HOPS: usize = 40;
const MAX_TARGET_BYTES: usize = 4096;

/// A submodule in one of these would leave the package without what it is installed for.
const DEFINITION_FOLDERS: [&str; 4] = ["skills", "agents", "commands", "hooks"];

/// What is at one path of a commit or an archive.
pub(super) enum Node {
    File {
        /// Names its content.
        id: String,
        executable: bool,
    },
    Link(String),
    Submodule,
    /// A device or a pipe.
    Special,
}

/// All that a commit or an archive holds, by path. A path is checked only when a package takes it.
pub(super) type Nodes = BTreeMap<String, Node>;

/// One file of a package, whose content is not read yet.
pub(super) struct Chosen<'a> {
    pub(super) path: RelPath,
    pub(super) id: &'a str,
    pub(super) executable: bool,
}

/// The files of one package.
pub(super) struct Selection<'a> {
    pub(super) files: Vec<Chosen<'a>>,
    pub(super) omissions: Omissions,
    nodes: &'a Nodes,
    /// The links to folders that are being followed, outermost first.
    open_links: Vec<&'a str>,
    steps: LinkSteps,
}

impl<'a> Selection<'a> {
    /// The files below `folder`.
    pub(super) fn new(nodes: &'a Nodes, folder: &RelPath) -> Result<Self> {
        let mut selection = Self {
            files: Vec::new(),
            omissions: Omissions::default(),
            nodes,
            open_links: Vec::new(),
            steps: LinkSteps::default(),
        };
        selection.add_folder(&real(nodes, folder)?, &RelPath::default())?;
        Ok(selection)
    }

    /// Adds the files below `folder`, as if that folder were at `at`.
    fn add_folder(&mut self, folder: &RelPath, at: &RelPath) -> Result<()> {
        for (source, node) in tree::within(self.nodes, folder) {
            if let Some(link) = self.open_links.first() {
                self.steps.spend(link, 1)?;
            }
            if tree::is_metadata(source) {
                continue;
            }

            let rest = &source[folder.as_str().len()..];
            match path::flaw(rest) {
                Some(flaw) => self.omissions.add(source, Reason::Name(flaw)),
                None => self.add(source, node, RelPath::new(&format!("./{at}/{rest}"))?)?,
            }
            if self.files.len() > tree::MAX_FILES {
                bail!(Code::Todo, "the package is over the limit of 20,000 files");
            }
        }
        Ok(())
    }

    /// Adds `node`, which the listing has at `source`, under the package's `path`.
    fn add(&mut self, source: &'a str, node: &'a Node, path: RelPath) -> Result<()> {
        match node {
            Node::File { id, executable } => {
                self.files.push(Chosen {
                    path,
                    id,
                    executable: *executable,
                });
                Ok(())
            }
            Node::Link(target) => self.add_link(source, target, path),
            Node::Submodule => self.leave_out(source, &path, Reason::Submodule(source.to_owned())),
            Node::Special => self.leave_out(source, &path, Reason::Special),
        }
    }

    fn add_link(&mut self, link: &'a str, target: &str, path: RelPath) -> Result<()> {
        let mut steps = 0;
        let resolved = resolve(self.nodes, link, &mut steps);
        self.steps.spend(&link, steps)?;
        let real = match resolved {
            Ok(real) => real,
            Err(reason) => return self.leave_out(link, &path, reason),
        };

        if let Some(node) = self.nodes.get(real.as_str()) {
            return self.add(link, node, path);
        }
        if tree::within(self.nodes, &real).next().is_none() {
            return self.leave_out(link, &path, Reason::Dangling(target.to_owned()));
        }

        self.open_links.push(link);
        if self
            .open_links
            .iter()
            .any(|open| RelPath::trusted(*open).below(&real).is_some())
        {
            self.omissions.add(link, Reason::Loop);
        } else {
            self.add_folder(&real, &path)?;
        }
        self.open_links.pop();
        Ok(())
    }

    fn leave_out(&mut self, source: &str, path: &RelPath, reason: Reason) -> Result<()> {
        let holds_definitions =
            DEFINITION_FOLDERS.contains(&path.parts().next().unwrap_or_default());
        if holds_definitions && matches!(reason, Reason::Submodule(_)) {
            return Err(unreadable(path, &reason));
        }
        self.omissions.add(source, reason);
        Ok(())
    }
}

/// `path` with every link on the way followed. Since it was asked for by name, a stray link is an error.
pub(super) fn real(nodes: &Nodes, path: &RelPath) -> Result<RelPath> {
    resolve(nodes, path.as_str(), &mut 0).map_err(|reason| unreadable(path, &reason))
}

fn unreadable(path: &RelPath, reason: &Reason) -> Error {
    Diagnostic::error(Code::Todo, format!("cannot read `{path}`: {reason}"))
        .hint(reason.hint())
        .into()
}

/// `path` with every link on the way followed. `steps` grows by the parts of their targets.
fn resolve(nodes: &Nodes, path: &str, steps: &mut usize) -> Result<RelPath, Reason> {
    let mut pending: Vec<&str> = path::parts(path).rev().collect();
    let mut real = String::new();
    let mut targets: Vec<&String> = Vec::new();

    while let Some(part) = pending.pop() {
        let parent_length = real.len();
        if part == ".." {
            if real.is_empty() {
                return Err(Reason::Outside(
                    targets.first().map_or(path, |first| first).to_owned(),
                ));
            }
            real.truncate(real.rfind('/').unwrap_or_default());
            continue;
        }
        if !real.is_empty() {
            real.push('/');
        }
        real.push_str(part);

        match nodes.get(&real) {
            Some(Node::Link(target)) if target.starts_with('/') => {
                return Err(Reason::Outside(target.clone()));
            }
            Some(Node::Link(target)) if target.len() > MAX_TARGET_BYTES => {
                return Err(Reason::Dangling(target.clone()));
            }
            Some(Node::Link(_)) if targets.len() > MAX_HOPS => return Err(Reason::Loop),
            Some(Node::Link(target)) => {
                targets.push(target);
                *steps += target.split('/').count();
                pending.extend(path::parts(target).rev());
                real.truncate(parent_length);
            }
            Some(Node::Submodule) => return Err(Reason::Submodule(real)),
            Some(Node::File { .. } | Node::Special) | None => {}
        }
    }
    Ok(RelPath::trusted(real))
}
