//! `cache prune`.

use std::collections::BTreeSet;

use crate::base::diagnostic::Result;
use crate::project::Project;
use crate::store::{Pruned, Store};

/// May keep what the locks of this project and of the user name, so that they still install offline.
pub(crate) fn prune(here: &Project, keeps_locked: bool, dry_run: bool) -> Result<Pruned> {
    let mut keep = BTreeSet::new();
    for scope in [here, &Project::user(&here.settings)]
        .into_iter()
        .filter(|_| keeps_locked)
    {
        keep.extend(
            scope
                .lockfile()?
                .into_iter()
                .flat_map(|(lock, _)| lock.packages.into_values())
                .filter_map(|locked| locked.digest),
        );
    }
    Store(&here.settings).prune(&keep, dry_run)
}
