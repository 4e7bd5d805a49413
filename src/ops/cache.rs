//! `cache prune`: deleting the fetched packages that nothing here needs, and kept trials.

use std::collections::BTreeSet;

use super::eval::prune_trials;
use crate::base::diagnostic::Result;
use crate::base::digest::Digest;
use crate::project::Project;
use crate::store::{Pruned, Store};

/// How much a prune deletes. It always leaves what a run is using.
#[derive(Clone, Copy)]
pub(crate) struct PruneRequest {
    /// Whether to delete even what the project's and the user's locks name. They then no longer
    /// install offline. Kept trials were paid for, so they too go only with this.
    pub(crate) all: bool,
    /// Whether only to count what would go.
    pub(crate) dry_run: bool,
}

/// Prunes the cache, for a user who is in the project `here`.
pub(crate) fn prune(here: &Project, request: PruneRequest) -> Result<Pruned> {
    let mut kept = BTreeSet::new();
    if !request.all {
        kept.extend(locked_digests(here)?);
        kept.extend(locked_digests(&here.user_scope())?);
    }

    let mut pruned = Store::new(&here.settings).prune(&kept, request.dry_run)?;
    if request.all {
        prune_trials(&here.settings, request.dry_run, &mut pruned)?;
    }
    Ok(pruned)
}

fn locked_digests(scope: &Project) -> Result<Vec<Digest>> {
    let Some(lock) = scope.lockfile()? else {
        return Ok(Vec::new());
    };
    let packages = lock.packages.into_values();
    Ok(packages.filter_map(|locked| locked.digest).collect())
}
