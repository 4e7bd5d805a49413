//! `update`: moving packages to the newest releases that the manifest allows.

use super::load::LanguagePin;
use super::remove::not_installed;
use super::resolve::UpgradePolicy;
use super::sync::{self, SyncOptions, SyncPlan, Transaction};
use crate::base::diagnostic::Result;
use crate::project::Project;

/// Plans to update the packages `names`, or with none, every package.
pub(crate) fn update<'a>(
    project: &'a Project,
    options: SyncOptions,
    names: &[String],
) -> Result<SyncPlan<'a>> {
    let (transaction, mut edits) = Transaction::begin(project, options)?;
    let dependencies = edits.editor.manifest()?.dependencies;
    for name in names {
        let locked = transaction.old_lock.packages.keys();
        let mut known = locked.chain(dependencies.keys());
        let Some(package) = known.find(|known| known.as_str() == name) else {
            return Err(not_installed(&transaction, name).into());
        };
        edits.requested.insert(package.clone());
        edits.upgrade.add(package.clone());
    }

    if names.is_empty() {
        edits.upgrade = UpgradePolicy::All;
    }
    edits.language = LanguagePin::Refresh;
    sync::plan(transaction, edits)
}
