//! What it takes to keep a path in a writable workspace as it is.

use std::collections::BTreeSet;
use std::path::{Component, Path, PathBuf};

use super::placeholder::{Placeholder, PlaceholderKind};
use super::watch::Watch;

/// The kernel's own bound on a chain of links.
const MAX_LINKS: usize = 40;

/// How a command is kept from creating a protected path that is absent.
#[derive(Clone, Copy)]
pub(crate) enum IfAbsent {
    /// An empty directory takes its place, which git does not see.
    Directory,
    /// An empty file does, for a config file: git stops at a directory there.
    File,
    /// Nothing does, and what a command puts there is taken away afterwards.
    Undo,
}

/// The mounts, placeholders and checks that protect some paths.
pub(crate) struct Protection {
    root: PathBuf,
    /// Each path that it was asked to protect and where that leads, in the workspace or not.
    pub(crate) named: BTreeSet<PathBuf>,
    pub(crate) read_only: BTreeSet<PathBuf>,
    /// Directories on the way to a protected path. They stay writable, and must not be renamed.
    pub(crate) pinned: BTreeSet<PathBuf>,
    pub(crate) placeholders: Vec<Placeholder>,
    pub(crate) watched: BTreeSet<Watch>,
}

impl Protection {
    /// Returns a protection of nothing yet, for the workspace at `root`.
    pub(crate) fn new(root: &Path) -> Self {
        Self {
            root: root.to_owned(),
            named: BTreeSet::new(),
            read_only: BTreeSet::new(),
            pinned: BTreeSet::new(),
            placeholders: Vec::new(),
            watched: BTreeSet::new(),
        }
    }

    /// Returns whether `path`, which has its links resolved, is out of a command's reach already.
    pub(crate) fn covers(&self, path: &Path) -> bool {
        !path.starts_with(&self.root)
            || path.ancestors().any(|above| self.read_only.contains(above))
    }

    /// Protects the absolute `path`, and each directory and link through which the system would
    /// reach it.
    pub(crate) fn protect(&mut self, path: &Path, if_absent: IfAbsent) {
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
                if rest.as_os_str().is_empty() {
                    self.named.insert(reached.clone());
                }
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

        self.named.insert(reached.join(&rest));
        let is_on_the_way = rest.components().next().is_some();
        if is_on_the_way {
            self.hold(reached, IfAbsent::Directory);
        } else {
            self.hold(reached, if_absent);
        }
    }

    /// Makes `path` read-only, or watches it if it is absent and gets no placeholder.
    fn hold(&mut self, path: PathBuf, if_absent: IfAbsent) {
        if self.covers(&path) && !self.root.starts_with(&path) {
            return;
        }
        let placeholder = match if_absent {
            IfAbsent::Directory => Placeholder::hold(&path, PlaceholderKind::Directory),
            IfAbsent::File => Placeholder::hold(&path, PlaceholderKind::File),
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
