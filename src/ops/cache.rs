//! `cache prune`.

use std::collections::BTreeSet;

use crate::base::diagnostic::Result;
use crate::base::digest::Digest;
use crate::project::Project;
use crate::store::{Pruned, Store};

/// Which packages a prune leaves in the cache.
#[derive(Clone, Copy)]
pub(crate) enum Keep {
    /// Those that the project's and the user's locks name, so that they still install offline.
    Locked,
    Nothing,
}

/// Empties the cache, but for what `keep` says and what a run is using.
pub(crate) fn prune(here: &Project, keep: Keep, dry_run: bool) -> Result<Pruned> {
    let kept = match keep {
        Keep::Locked => &locked_digests(here)? | &locked_digests(&here.user_scope())?,
        Keep::Nothing => BTreeSet::new(),
    };
    Store::new(&here.settings).prune(&kept, dry_run)
}

fn locked_digests(scope: &Project) -> Result<BTreeSet<Digest>> {
    let Some(lock) = scope.lockfile()? else {
        return Ok(BTreeSet::new());
    };
    let packages = lock.packages.into_values();
    Ok(packages.filter_map(|locked| locked.digest).collect())
}
