//! Checking that the installed files are those that the lock and the manifest ask for.

use crate::apply::{self, Cause, PathChange, Verb};
use crate::base::code::Code;
use crate::base::diagnostic::Diagnostic;
use crate::ops::sync::{self, SyncPlan};
use crate::project::Project;

/// Reports each path that `plan`, a sync with no edits, would have to change or could not.
///
/// What a fresh clone is meant to lack is no problem.
pub(super) fn problems(plan: &SyncPlan) -> Vec<Diagnostic> {
    let project = plan.project();
    let disk = &plan.disk;
    let changes = pending_changes(plan);
    let vendor = plan.linked.layer(project.scope).manifest.project.vendor;
    let lacks_packages = changes.iter().any(is_missing_folder);
    let is_fresh_clone = lacks_packages && !disk.has_installed_folders;

    let mut problems = Vec::new();
    for change in &changes {
        let may_be_absent = change.verb == Verb::Create
            && match vendor {
                Some(true) => false,
                Some(false) => is_fresh_clone && disk.is_unvendored(change.path),
                // The project may have rules of its own, and a fresh clone lacks what they ignore.
                None => {
                    is_fresh_clone || (lacks_packages && apply::is_ignored(project, change.path))
                }
            };
        if !may_be_absent {
            problems.push(describe(change, project));
        }
    }
    if is_fresh_clone && vendor == Some(false) {
        let message = "nothing is installed in this checkout, as `vendor = false` allows, \
                       so the packages were checked as the lock pins them";
        let hint = "for a client to see them, run `skillpm install`";
        problems.push(Diagnostic::note(Code::NotInstalled, message).hint(hint));
    }

    problems.extend_from_slice(&disk.conflicts);
    problems.extend_from_slice(&disk.hand_edits);
    problems.extend_from_slice(&disk.warnings);
    problems
}

/// Reports what a client would miss among the installed files, in a fresh clone too.
pub(in crate::ops) fn obstacles(plan: &SyncPlan) -> Vec<Diagnostic> {
    let changes = pending_changes(plan);
    let mut obstacles = Vec::new();
    if !plan.disk.has_installed_folders && changes.iter().any(is_missing_folder) {
        let error = Diagnostic::error(Code::NotInstalled, "nothing is installed in this checkout");
        obstacles.push(error.hint("run `skillpm install`"));
    } else {
        for change in &changes {
            obstacles.push(describe(change, plan.project()));
        }
    }

    obstacles.extend_from_slice(&plan.disk.conflicts);
    obstacles.extend_from_slice(&plan.disk.warnings);
    obstacles
}

fn pending_changes<'a>(plan: &'a SyncPlan) -> Vec<PathChange<'a>> {
    let changes = plan.disk.summary();
    // The `install` that the hints ask for must not take the shortcut.
    if !changes.is_empty() {
        sync::forget_stamp(plan.project());
    }
    changes
}

fn is_missing_folder(change: &PathChange) -> bool {
    change.verb == Verb::Create && change.is_folder
}

fn describe(change: &PathChange, project: &Project) -> Diagnostic {
    let shown = project.show(change.path);
    let diagnostic = match change.cause {
        Cause::Content => {
            let state = match change.verb {
                Verb::Create => "missing",
                Verb::Update => "out of date",
                Verb::Delete => "left over",
            };
            Diagnostic::error(Code::StaleFiles, format!("`{shown}` is {state}"))
        }
        Cause::Form => {
            let message = format!(
                "`{shown}` has other line endings, or other git files, than skillpm would write"
            );
            Diagnostic::warning(Code::StaleFiles, message)
        }
        Cause::EarlierRelease => Diagnostic::note(
            Code::StaleFiles,
            "some installed files are as an earlier skillpm wrote them",
        ),
        Cause::HidesInstructions => Diagnostic::warning(
            Code::ClientSetup,
            "the CLAUDE.md that skillpm wrote can keep Claude Code from reading an AGENTS.md",
        ),
    };
    diagnostic.hint(format!("run `skillpm install{}`", project.flag()))
}
