//! What the sources have to tell the user, gathered from every thread of a command.

use std::collections::BTreeSet;
use std::sync::Mutex;

use super::flaws;
use crate::base::diagnostic::Diagnostic;
use crate::base::name::PackageName;
use crate::base::tree::Tree;

/// The warnings of one command, each once.
#[derive(Default)]
pub(super) struct Warnings {
    pending: Mutex<Vec<Diagnostic>>,
    inspected: Mutex<BTreeSet<PackageName>>,
}

impl Warnings {
    /// Adds `warning`, unless it is there already.
    pub(super) fn add(&self, warning: Diagnostic) {
        let mut pending = self.pending.lock().expect("no holder panics");
        if !pending.contains(&warning) {
            pending.push(warning);
        }
    }

    /// Warns of the flaws in a package's files.
    ///
    /// Only the first tree of each name counts. A command reads the release that it prefers first,
    /// and the one that it replaces only to compare the two.
    pub(super) fn inspect(&self, package: &PackageName, tree: &Tree) {
        let mut inspected = self.inspected.lock().expect("no holder panics");
        let is_first = inspected.insert(package.clone());
        drop(inspected);

        if is_first {
            for warning in flaws::of_tree(package, tree) {
                self.add(warning);
            }
        }
    }

    /// Returns all that were added since the last call.
    pub(super) fn take(&self) -> Vec<Diagnostic> {
        std::mem::take(&mut self.pending.lock().expect("no holder panics"))
    }
}
