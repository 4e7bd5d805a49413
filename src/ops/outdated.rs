//! `outdated`: what `update` would change. It changes nothing.

use super::sync::{SyncOptions, SyncReport};
use super::update::update;
use crate::base::diagnostic::Result;
use crate::project::Project;

/// Returns the report that updating `names`, or with none every package, would give.
pub(crate) fn outdated(project: &Project, names: &[String]) -> Result<SyncReport> {
    Ok(update(project, SyncOptions::DRY_RUN, names)?.report)
}
