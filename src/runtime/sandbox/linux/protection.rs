//! What it takes to keep a path in a writable project as it is.

use std::collections::BTreeSet;
use std::path::{Component, Path, PathBuf};

use super::placeholder::{Placeholder, Shape};
use super::watch::Watch;

/// The kernel's own bound on a chain of links.
const MAX_LINKS: usize = 40;

/// How a command is kept from creating a protected path that is absent.
#[derive(Clone, Copy)]
pub(super) enum IfAbsent {
    /// An empty folder takes its place, which git does not see.
    Folder,
    /// An empty file does, for a config file: git stops at a folder there.
    File,
    /// Nothing does, and what a command puts there is taken away afterwards.
    Undo,
}

/// The mounts, placeholders and checks that protect some paths.
pub(super) struct Protection {
    root: PathBuf,
    pub(super) read_only: BTreeSet<PathBuf>,
    /// Folders on the way to a protected path. They stay writable, and must not be renamed.
    pub(super) pinned: BTreeSet<PathBuf>,
    pub(super) placeholders: Vec<Placeholder>,
    pub(super) watched: BTreeSet<Watch>,
}

impl Protection {
    /// No protection yet, for the project at `root`.
    pub(super) fn new(root: &Path) -> Self {
        Self {
            root: root.to_owned(),
            read_only: BTreeSet::new(),
            pinned: BTreeSet::new(),
            placeholders: Vec::new(),
            watched: BTreeSet::new(),
        }
    }

    /// Whether `path`, which has its links resolved, is out of a command's reach already.
    pub(super) fn covers(&self, path: &Path) -> bool {
        !path.starts_with(&self.root)
            || path.ancestors().any(|above| self.read_only.contains(above))
    }

    /// Protects the absolute `path`, and each folder and link through which the system would reach it.
    pub(super) fn protect(&mut self, path: &Path, if_absent: IfAbsent) {
        let mut reached = PathBuf::new();
        let mut rest = path.to_owned();
        let mut links = 0;
        loop {
            let mut parts = rest.components();
            let Some(part) = parts.next() else { break };
            if part == Component::ParentDir {
                reached.pop();
            } else if part != Component::CurDir {
                reached.push(part);
            }
            rest = parts.as_path().to_owned();

            if let Ok(target) = std::fs::read_link(&reached) {
                if !self.covers(&reached) {
                    self.watched.insert(Watch {
                        path: reached.clone(),
                        target: Some(target.clone()),
                    });
                }
                links += 1;
                if links > MAX_LINKS {
                    return;
                }
                reached.pop();
                rest = target.join(rest);
            } else if !reached.is_dir() || Placeholder::is_at(&reached) {
                break;
            } else if !self.covers(&reached) && reached != self.root {
                self.pinned.insert(reached.clone());
            }
        }

        let is_on_the_way = rest.components().next().is_some();
        self.hold(
            reached,
            if is_on_the_way {
                IfAbsent::Folder
            } else {
                if_absent
            },
        );
    }

    fn hold(&mut self, path: PathBuf, if_absent: IfAbsent) {
        if self.covers(&path) && !self.root.starts_with(&path) {
            return;
        }
        let placeholder = match if_absent {
            IfAbsent::Folder => Placeholder::hold(&path, Shape::Folder),
            IfAbsent::File => Placeholder::hold(&path, Shape::File),
            IfAbsent::Undo => None,
        };
        self.placeholders.extend(placeholder);

        self.pinned.remove(&path);
        if path.exists() {
            self.read_only.insert(path);
        } else {
            self.watched.insert(Watch { path, target: None });
        }
    }
}
