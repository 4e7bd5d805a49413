//! The link that a run uses: that of the project once it is in sync with its manifest.

use super::request::RunRequest;
use crate::base::diagnostic::{Diagnostic, Result};
use crate::link::Linked;
use crate::ops::load::{self, LanguagePin, LinkRequest};
use crate::ops::sync::{self, SyncOptions};
use crate::project::Project;

/// Syncs `project` and links it. A dry run plans the same sync, and links what that would leave.
pub(super) fn sync_and_link(
    project: &Project,
    request: &RunRequest,
    warn: impl Fn(&[Diagnostic]),
) -> Result<Linked> {
    if request.locked && project.manifest_path().exists() {
        sync::check_lock(project)?;
    }

    let mut link_request = LinkRequest {
        overrides: request.overrides.clone(),
        base: request.options.base.clone(),
        ..LinkRequest::on_branch()
    };
    let mut planned_layer = None;
    if request.dry_run {
        let planned = sync::plan_unattended(project, SyncOptions::DRY_RUN)?;
        warn(&planned.warnings);
        if let Some(plan) = planned.plan {
            // The lock on disk may pin a language that the planned one does not.
            if plan.linked.language_to_pin(project.scope).is_none() {
                link_request.language = LanguagePin::Refresh;
            }
            planned_layer = Some(plan.linked.layer(project.scope).clone());
        }
    } else {
        warn(&sync::sync_unattended(project)?);
    }

    let layer = match planned_layer {
        Some(layer) => layer,
        None => load::locked_layer(project)?,
    };
    let linked = load::link_for_run(project, layer, &link_request)?;
    warn(&load::unreadable_files(&linked));
    Ok(linked)
}
