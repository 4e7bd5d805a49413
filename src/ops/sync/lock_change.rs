//! The lock before and after a change, and whether it must be written.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::edits::Edits;
use super::transaction::Transaction;
use crate::base::name::PackageName;
use crate::formats::lockfile::Lockfile;
use crate::formats::package::{Package, capability};
use crate::link::Linked;
use crate::ops::resolve::ResolvedPackages;

/// The lock before and after a change.
pub(super) struct LockChange {
    /// The lock on disk, as this release of skillpm would have written it.
    pub(super) old: Lockfile,
    pub(super) new: Lockfile,
    pub(super) must_be_written: bool,
}

impl LockChange {
    /// Returns the change to a lock that pins `resolved`, and the language that `linked` reads.
    pub(super) fn new(
        transaction: &Transaction,
        edits: &Edits,
        resolved: &ResolvedPackages,
        linked: &Linked,
    ) -> Self {
        let project = transaction.project;
        let mut new = resolved.lock.clone();
        new.language = linked.language_to_pin(project.scope).cloned();

        let mut old = transaction.old_lockfile.clone();
        let needs_migration = migrate(&mut old, &new, &resolved.packages);
        let is_missing = !project.lock_path().exists()
            && (edits.editor.changed().is_some() || project.manifest_path().exists());

        // A lock that is only absent or of an earlier revision still passes `--locked`.
        let is_worth_writing = (is_missing || needs_migration) && !transaction.options.locked;
        let is_stale = new != old || transaction.lock_conflict.is_some();
        Self {
            old,
            new,
            must_be_written: is_stale || is_worth_writing,
        }
    }

    /// Returns the packages whose entry is added, removed or altered, in order of name.
    pub(super) fn changed_packages(&self) -> Vec<&PackageName> {
        let mut names = BTreeSet::new();
        names.extend(self.old.packages.keys());
        names.extend(self.new.packages.keys());
        names.retain(|name| self.old.packages.get(*name) != self.new.packages.get(*name));
        names.into_iter().collect()
    }

    /// Returns whether any package leaves the scope.
    pub(super) fn removes_a_package(&self) -> bool {
        let mut names = self.old.packages.keys();
        names.any(|name| !self.new.packages.contains_key(name))
    }
}

/// Gives a lock of skillpm 0.1 the capabilities that this release sees in the same files, so that
/// they count as no change. Returns whether the lock is worth writing again for that.
fn migrate(old: &mut Lockfile, new: &Lockfile, packages: &[Arc<Package>]) -> bool {
    if !old.has_earlier_revision {
        return false;
    }
    old.has_earlier_revision = false;

    let mut is_worth_writing = false;
    for package in packages {
        let now = &new.packages[&package.name];
        if now.baseline.is_none()
            && let Some(before) = old.packages.get_mut(&package.name)
        {
            before.baseline = None;
        }
        if let Some(before) = old.packages.get_mut(&package.name)
            && before.has_same_files(now)
            && before.is_agent_plugin == now.is_agent_plugin
            && before.capabilities == capability::lines_in_v1(&package.capabilities())
        {
            // Until the revision is written, what a live directory gains would pass for something
            // that was always there and is only now seen.
            let is_live = now.digest.is_none();
            if is_live || before.capabilities != now.capabilities {
                is_worth_writing = true;
            }
            before.capabilities.clone_from(&now.capabilities);
        }
    }
    is_worth_writing
}
