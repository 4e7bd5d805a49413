//! The link that a run uses: that of the project once it is in sync with its manifest.

use super::only;
use super::request::{RunRequest, Runner};
use crate::apply::Cause;
use crate::base::code::Code;
use crate::base::diagnostic::{Diagnostic, Result, bail};
use crate::base::name::{QualifiedName, Scope, is_same_name};
use crate::formats::package::Package;
use crate::link::{Layer, Linked, report};
use crate::ops::load::{self, LanguagePin, LinkRequest, PackageFilter};
use crate::ops::reviews;
use crate::ops::sync::{self, PendingSync, SyncOptions};
use crate::project::Project;

/// Syncs `project` and links it. A dry run plans the same sync, and links what that would leave.
///
/// Nor is anything written for a commit's project, or for `only` some packages.
pub(super) fn sync_and_link(
    project: &Project,
    request: &RunRequest,
    only: &[String],
    warn: impl Fn(&[Diagnostic]),
) -> Result<Linked> {
    let mut link_request = LinkRequest {
        overrides: request.overrides.clone(),
        base: request.options.base.clone(),
        user_packages: PackageFilter::new(project, only)?,
        ..LinkRequest::on_branch()
    };
    let layer = if project.commit().is_some() || !only.is_empty() {
        let layer = sync::unwritten_layer(project, &link_request.user_packages, request.locked);
        warn(&project.files.take_warnings());
        layer?
    } else {
        let mut layer = synced_layer(project, request, &mut link_request, &warn)?;
        warn(&load::add_authored(project, &mut layer, |package| {
            takes_authored(request, package)
        }));
        layer
    };

    let linked = load::link_for_run(project, layer, &link_request)?;
    warn(&reviews::warnings(project, &linked)?);
    match request.runner {
        Runner::Skillpm => warn(&reviews::left_out(project)?),
        Runner::Claude => require_reviewed_user_scope(project)?,
    }
    warn(&load::unreadable_files(&linked));
    for scope in [Scope::Project, Scope::User] {
        warn(&report::lapsed_files(&linked, scope));
    }
    warn(&report::baseline_problems_for_run(&linked));
    if !only.is_empty() {
        only::require_packages(&linked, only)?;
        warn(&only::lapsed_overrides(&linked));
    }
    Ok(linked)
}

/// Fails if the user has a package that the project does not accept. Claude Code would load it.
fn require_reviewed_user_scope(project: &Project) -> Result<()> {
    if let Some(name) = reviews::unreviewed_of_user(project)?.first() {
        bail!(
            Code::Unreviewed,
            "Claude Code would load `{name}` of the user scope, and this project has no review of it";
            "review its source with `skillpm vet`, or run without `--via claude`"
        );
    }
    Ok(())
}

/// Fails if reviews are in force and a scope's installed files are not those of its lock.
///
/// The reviews judge the lock, and Claude Code loads the files, which may be of an earlier release.
pub(super) fn require_installed_as_locked(project: &Project) -> Result<()> {
    let mut scopes = load::scopes(project, None);
    scopes.retain(|scope| scope.lock_path().exists());
    let mut are_in_force = false;
    for scope in &scopes {
        are_in_force |= reviews::load(scope)?.refuse_anything();
    }
    if !are_in_force {
        return Ok(());
    }

    for scope in &scopes {
        let PendingSync::Planned(plan) = sync::plan_unedited(scope, SyncOptions::DRY_RUN)? else {
            continue;
        };
        let changes = plan.disk.summary();
        let is_stale = changes.iter().any(|change| change.cause == Cause::Content);
        if is_stale || plan.require_no_conflicts().is_err() {
            bail!(
                Code::StaleFiles,
                "Claude Code would load files of the {} scope that are not the reviewed ones", scope.scope;
                "run `skillpm install{}`", scope.flag()
            );
        }
    }
    Ok(())
}

/// Returns whether a run takes in the `package` whose source it is started in.
///
/// A run of something else goes on without it, and so never needs its capabilities approved.
fn takes_authored(request: &RunRequest, package: &Package) -> bool {
    match request.runner {
        // Claude Code loads only what is installed.
        Runner::Claude => return false,
        Runner::Skillpm => {}
    }
    let Some(target) = &request.target else {
        return request.prompt.is_none() || package.capabilities().is_empty();
    };

    let target = QualifiedName::parse(target.trim_start_matches('/'));
    let mut definitions = package.definitions.iter();
    is_same_name(target.package.unwrap_or(target.name), package.name.as_str())
        || (target.package.is_none()
            && definitions.any(|definition| is_same_name(&definition.name, target.name)))
}

/// Returns the scope of `project` after its sync, or after the sync that a dry run plans.
fn synced_layer(
    project: &Project,
    request: &RunRequest,
    link_request: &mut LinkRequest,
    warn: impl Fn(&[Diagnostic]),
) -> Result<Layer> {
    if request.locked && project.manifest_path().exists() {
        sync::check_lock(project)?;
    }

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

    match planned_layer {
        Some(layer) => Ok(layer),
        None => load::locked_layer(project),
    }
}
