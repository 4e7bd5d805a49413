//! Syncing a scope to its manifest as it stands: for a bare `install`, for `check`, and before a run.

use super::approval::Consent;
use super::commit::SyncPlan;
use super::difference::PackageChange;
use super::report::SyncReport;
use super::stages::plan;
use super::stamp::read_stamp;
use super::transaction::{SyncOptions, Transaction};
use crate::base::code::Code;
use crate::base::diagnostic::{Diagnostic, Result, bail};
use crate::project::Project;

/// What it takes to bring a scope into line with its manifest.
pub(crate) enum PendingSync<'a> {
    /// Nothing, as the stamp shows. The report has what the last sync said.
    UpToDate(Box<SyncReport>),
    /// This plan, which may also turn out to change nothing.
    Planned(Box<SyncPlan<'a>>),
}

/// Plans a sync with no edits, unless the stamp shows that there is nothing to do.
pub(crate) fn plan_unedited(project: &Project, options: SyncOptions) -> Result<PendingSync<'_>> {
    if !options.force
        && let Some(stamp) = read_stamp(project)
    {
        return Ok(PendingSync::UpToDate(Box::new(SyncReport {
            dry_run: options.dry_run,
            total: stamp.inventory.packages.len(),
            diagnostics: stamp.diagnostics,
            ..SyncReport::default()
        })));
    }

    let (transaction, edits) = Transaction::begin(project, options)?;
    Ok(PendingSync::Planned(Box::new(plan(transaction, edits)?)))
}

/// Fails if the lock is out of date, whatever the stamp says. The plan is only to be looked at.
pub(crate) fn check_lock(project: &Project) -> Result<SyncPlan<'_>> {
    let options = SyncOptions {
        locked: true,
        ..SyncOptions::DRY_RUN
    };
    let (transaction, edits) = Transaction::begin(project, options)?;
    plan(transaction, edits)
}

/// A sync that needs no decision of the user's.
#[derive(Default)]
pub(crate) struct UnattendedSync<'a> {
    /// `None` if the scope is to be used as it is.
    pub(crate) plan: Option<SyncPlan<'a>>,
    pub(crate) warnings: Vec<Diagnostic>,
}

/// Plans the sync before a run. It fails rather than move a locked package or grant a capability.
pub(crate) fn plan_unattended(
    project: &Project,
    options: SyncOptions,
) -> Result<UnattendedSync<'_>> {
    if !project.manifest_path().exists() || project.overlaps_user_scope() {
        return Ok(UnattendedSync::default());
    }
    let plan = match plan_unedited(project, options)? {
        PendingSync::UpToDate(_) => return Ok(UnattendedSync::default()),
        PendingSync::Planned(plan) => *plan,
    };

    require_locked(project, &plan.report.packages)?;

    // A run reads the store, so a file that is in a client's way need not stop it.
    if let Err(conflicts) = plan.require_no_conflicts() {
        return Ok(UnattendedSync {
            plan: None,
            warnings: conflicts.into_warnings().collect(),
        });
    }

    let mut warnings = plan.binding_changes.clone();
    for hand_edit in &plan.disk.hand_edits {
        let note = "a run does not use the edit".to_owned();
        warnings.push(hand_edit.clone().tolerated().detail([note]));
    }
    Ok(UnattendedSync {
        plan: Some(plan),
        warnings,
    })
}

/// Fails if one of `changes` is for the user to decide, and not for a run.
pub(super) fn require_locked(project: &Project, changes: &[PackageChange]) -> Result<()> {
    for change in changes {
        if change.moves_pin || change.needs_consent {
            bail!(
                Code::StaleLock,
                "the lock does not cover `{}` as the project now has it", change.name;
                "review the change with `skillpm install{}`", project.flag()
            );
        }
    }
    Ok(())
}

/// Makes the sync that [`plan_unattended`] plans, and returns its warnings.
pub(crate) fn sync_unattended(project: &Project) -> Result<Vec<Diagnostic>> {
    let UnattendedSync { plan, warnings } = plan_unattended(project, SyncOptions::default())?;
    if let Some(plan) = plan {
        plan.commit(Consent::NotGiven)?;
    }
    Ok(warnings)
}
