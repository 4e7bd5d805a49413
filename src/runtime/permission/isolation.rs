//! What a session that is being tested may see of the machine.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use crate::sys::fs::canonicalize_lenient;

/// Whether a path, with all that is below it, is there for an isolated session.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum PathVisibility {
    Shown,
    Hidden,
}

/// The paths that are shown to a session, and those that are hidden from it. The nearest decides.
///
/// File tools reach only what is shown, whatever the rules and the mode allow. A sandboxed command
/// needs the system's programs too, so it sees all that is not hidden.
#[derive(Clone, Debug, Default)]
pub(crate) struct Isolation {
    /// Each has its links resolved.
    paths: BTreeMap<PathBuf, PathVisibility>,
    /// Where each shown path leads that was given through a link.
    links: BTreeMap<PathBuf, PathBuf>,
}

impl Isolation {
    /// Shows `path`, even if it is inside a hidden directory.
    pub(crate) fn show(&mut self, path: &Path) {
        let real = canonicalize_lenient(path);
        if real != path {
            self.links.insert(path.to_owned(), real.clone());
        }
        self.paths.entry(real).or_insert(PathVisibility::Shown);
    }

    /// Hides `path`, even if it is inside a shown directory.
    pub(crate) fn hide(&mut self, path: &Path) {
        self.paths
            .insert(canonicalize_lenient(path), PathVisibility::Hidden);
    }

    /// Returns whether a file tool may use `path`.
    pub(crate) fn shows(&self, path: &Path) -> bool {
        self.visibility_of(&canonicalize_lenient(path)) == Some(PathVisibility::Shown)
    }

    /// Returns each path that it names. A directory comes before what is in it.
    #[cfg(target_os = "linux")]
    pub(crate) fn paths(&self) -> &BTreeMap<PathBuf, PathVisibility> {
        &self.paths
    }

    /// Returns each link to a shown path that is itself in a hidden directory, with its target.
    #[cfg(target_os = "linux")]
    pub(crate) fn hidden_links(&self) -> impl Iterator<Item = (&PathBuf, &PathBuf)> {
        let links = self.links.iter();
        links.filter(|(link, _)| self.visibility_of(link) == Some(PathVisibility::Hidden))
    }

    fn visibility_of(&self, path: &Path) -> Option<PathVisibility> {
        let mut above = path.ancestors();
        above.find_map(|above| self.paths.get(above)).copied()
    }
}
