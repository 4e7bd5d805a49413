//! Checking that the installed files are those that the lock and the manifest ask for.

use crate::apply::{self, Cause, PathChange, Verb};
use crate::base::code::Code;
use crate::base::diagnostic::Diagnostic;
use crate::ops::sync::{self, SyncPlan};
use crate::project::Project;

/// Reports each path that `plan`, a sync with no edits, would have to change or could not.
pub(super) fn problems(plan: &SyncPlan) -> Vec<Diagnostic> {
    let project = plan.project();
    let disk = &plan.disk;
    let changes = disk.summary();
    // The `install` that the hints ask for must not take the shortcut.
    if !changes.is_empty() {
        sync::forget_stamp(project);
    }

    // A fresh clone lacks what git ignores. With no package on disk at all, it may lack anything.
    let lacks_packages = changes
        .iter()
        .any(|change| change.verb == Verb::Create && change.is_folder);
    let mut problems = Vec::new();
    for change in &changes {
        let may_be_absent = change.verb == Verb::Create
            && lacks_packages
            && (!disk.has_installed_folders || apply::is_ignored(project, change.path));
        if !may_be_absent {
            problems.push(describe(change, project));
        }
    }

    problems.extend_from_slice(&disk.conflicts);
    problems.extend_from_slice(&disk.edits);
    problems.extend_from_slice(&disk.warnings);
    problems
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
