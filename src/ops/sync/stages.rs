//! Planning a change, as a row of stages. A new check on what is installed belongs in `authorize`.

use super::authorize::authorize;
use super::commit::SyncPlan;
use super::diagnostics;
use super::edits::Edits;
use super::lock_change::LockChange;
use super::merge::merge;
use super::notes::BindingNotes;
use super::render::render;
use super::report::{self, SyncReport};
use super::saved_edit_files::SavedEditFiles;
use super::stamp::PendingStamp;
use super::survey::survey;
use super::transaction::Transaction;
use super::vetting::vet;
use crate::apply;
use crate::base::diagnostic::Result;
use crate::formats::manifest::range::Range;
use crate::formats::package::lean;
use crate::link::report::problems;
use crate::link::{Linked, Member};
use crate::ops::load::{self, LinkRequest};
use crate::ops::resolve::ResolvedPackages;
use crate::sys::parallel;

/// Works out all that follows from `edits`. It writes only to the cache, and drafts of conflicts.
pub(crate) fn plan(transaction: Transaction<'_>, mut edits: Edits) -> Result<SyncPlan<'_>> {
    let project = transaction.project;
    // Only the survey needs it. It starts here, so that git gets ready during the earlier stages.
    let ignore_check = apply::start_ignore_check(project);

    let resolved = resolve(&transaction, &mut edits)?;
    let mut vetting = vet(&transaction, &edits, &resolved.lock)?;
    let merges = merge(&transaction, &mut edits, &resolved.packages)?;
    let linked = link(&transaction, &edits, &resolved)?;
    let lock = LockChange::new(&transaction, &edits, &resolved, &linked);
    let authorization = authorize(&transaction, &edits, &lock, &linked)?;
    let mut rendered = render(project, &edits, &lock, &linked)?;
    rendered.scope_files.extend(vetting.merged_file.take());
    let (disk, problems) = parallel::join(
        || {
            survey(
                &transaction,
                &edits,
                &lock,
                &linked,
                &rendered,
                ignore_check,
            )
        },
        || problems(&linked, project.scope),
    );
    let disk = disk?;
    vetting.check_writes(&transaction, &linked, &rendered.output, &disk)?;
    let saved_edit_files = SavedEditFiles::new(&transaction, &edits, merges.used_drafts)?;

    let standing =
        diagnostics::standing(project, &linked, problems, &authorization, &rendered, &disk);
    let notes = BindingNotes::of(project, &linked);
    let mut binding_changes = authorization.rule_notes;
    binding_changes.extend_from_slice(&notes.new);

    let mut all = edits.diagnostics;
    all.extend_from_slice(&vetting.warnings);
    all.extend(authorization.arrival_warnings);
    all.extend(disk.warnings.iter().cloned());
    all.extend(standing.iter().cloned());
    all.extend_from_slice(&binding_changes);
    all.extend(diagnostics::first_install_note(project, &lock, &linked));

    let report = SyncReport {
        dry_run: transaction.options.dry_run,
        packages: authorization.changes,
        files: report::changed_paths(
            project,
            &edits.new_files,
            &saved_edit_files,
            &disk,
            &rendered.scope_files,
        ),
        diagnostics: all,
        edit_conflicts: merges.conflicts,
        edits: edits.reported,
        approvals: authorization.approvals,
        total: resolved.packages.len(),
        newer: resolved.newer,
        backups: None,
    };
    let stamp = if vetting.is_settled(project)? {
        PendingStamp::new(&lock.new, &linked, &disk, standing)
    } else {
        None
    };
    Ok(SyncPlan {
        stamp,
        refusals: vetting.refusals,
        new_files: edits.new_files,
        saved_edit_files,
        scope_files: rendered.scope_files,
        binding_changes,
        notes,
        report,
        linked,
        disk,
        transaction,
    })
}

/// Chooses and fetches the packages, and gives each new dependency a range from its version.
fn resolve(transaction: &Transaction, edits: &mut Edits) -> Result<ResolvedPackages> {
    if transaction.options.locked
        && let Some(conflict) = &transaction.lock_conflict
    {
        return Err(conflict.clone().into());
    }
    let resolved = transaction.resolve(edits)?;

    for (name, mut dependency) in edits.editor.manifest()?.dependencies {
        if edits.unversioned.contains(&name) {
            let locked = resolved.lock.packages.get(&name);
            let version = locked.and_then(|locked| locked.version.as_ref());
            dependency.version = version.map(Range::compatible);
            edits.editor.set_dependency(&name, &dependency);
        }
    }
    Ok(resolved)
}

/// Binds every name in the scope. No other scope takes part, since installed files are committed.
fn link(transaction: &Transaction, edits: &Edits, resolved: &ResolvedPackages) -> Result<Linked> {
    let request = LinkRequest {
        language: edits.language,
        ..LinkRequest::default()
    };
    let layer = transaction.layer(edits, &resolved.packages)?;
    let linked = load::link_one_scope(transaction.project, layer, &request)?;

    let members: Vec<_> = linked.members().collect();
    parallel::map(&members, |member| search_ahead(&linked, member));
    Ok(linked)
}

/// Fills the caches that later stages read: the files and the bindings of `member`, and the names in
/// its documents. Those stages go through the packages on one thread.
fn search_ahead(linked: &Linked, member: &Member) {
    lean::files(&member.package);
    for binding in linked.bindings_of(member) {
        if let Some(winner) = binding.resolution.winner() {
            linked.uses(winner);
            linked.named_skills(winner);
        }
    }
}
