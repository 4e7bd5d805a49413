//! What every command that changes a scope does with its plan: show it, get consent, and commit it.

mod consent;
mod edit;
pub(super) mod package;

use super::args::ChangeArgs;
use super::shell::Shell;
use super::terminal::Terminal;
use crate::apply::Verb;
use crate::base::code::Code;
use crate::base::diagnostic::{Diagnostic, Result};
use crate::base::name::Scope;
use crate::base::text::count;
use crate::ops::sync::{ChangeAction, Consent, SyncPlan, SyncReport};
use crate::sys::fs::canonicalize_lenient;

/// How many changed paths are named at the end of a command.
const MAX_PATHS: usize = 8;

/// Whether the changed text of each updated package is printed.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Diffs {
    Show,
    Hide,
}

/// Shows `plan` and, unless it is a dry run, commits it.
pub(super) fn carry_out(shell: &Shell, plan: SyncPlan, args: &ChangeArgs) -> Result<()> {
    carry_out_with(shell, plan, args, Diffs::Hide)
}

/// Does what [`carry_out`] does, with or without the `diffs`.
pub(super) fn carry_out_with(
    shell: &Shell,
    plan: SyncPlan,
    args: &ChangeArgs,
    diffs: Diffs,
) -> Result<()> {
    let terminal = shell.terminal;
    plan.require_no_conflicts()?;
    show_plan(shell, &plan, diffs)?;
    if plan.report.dry_run {
        plan.require_reviewed()?;
        return conclude(shell, &plan.report);
    }
    show_bindings(terminal, &plan.report);

    let consent = if args.yes {
        Consent::Given
    } else {
        consent::ask(terminal, &plan.report)?
    };
    let report = plan.commit(consent)?;

    consent::show_approvals(terminal, &report.approvals, consent);
    if let Some(directory) = &report.backups {
        let message = format!("what was replaced is kept in `{}`", directory.display());
        terminal.diagnostics([&Diagnostic::warning(Code::BackupMade, message)]);
    }
    conclude(shell, &report)
}

fn show_plan(shell: &Shell, plan: &SyncPlan, diffs: Diffs) -> Result<()> {
    let terminal = shell.terminal;
    let project = plan.project();
    if project.scope == Scope::Project && project.root != canonicalize_lenient(&shell.cwd) {
        terminal.status("Project", &shell.settings.show(&project.root, None));
    }

    for change in &plan.report.packages {
        let verb = match change.action {
            ChangeAction::Add => "Adding",
            ChangeAction::Update => "Updating",
            ChangeAction::Remove => "Removing",
        };
        terminal.status(verb, &package::title(change));
        for line in package::content_lines(change) {
            terminal.detail(&line);
        }
        if diffs == Diffs::Show {
            terminal.stream(&change.diff())?;
        }
    }

    for reported in &plan.report.edits {
        terminal.status(edit::verb(reported), &edit::object(reported));
    }
    Ok(())
}

/// Shows what the change does to names and rules. It follows every list of files, so as to be seen.
fn show_bindings(terminal: Terminal, report: &SyncReport) {
    for change in &report.packages {
        let lines = package::binding_lines(change);
        if !lines.is_empty() {
            terminal.status(
                "Changing",
                &format!("what names mean, because of {}", change.name),
            );
        }
        for line in lines {
            terminal.detail(&line);
        }
    }
}

/// Shows the end of a command: its diagnostics, one line on what it did, and its JSON.
pub(super) fn conclude(shell: &Shell, report: &SyncReport) -> Result<()> {
    let terminal = shell.terminal;
    if report.dry_run {
        for file in &report.files {
            let verb = match file.action {
                Verb::Create => "Would create",
                Verb::Update => "Would update",
                Verb::Delete => "Would delete",
            };
            terminal.status(verb, &file.path);
        }
        show_bindings(terminal, report);
    }

    terminal.diagnostics(&report.diagnostics);
    show_summary(terminal, report);
    shell.json_if_asked(report)
}

fn show_summary(terminal: Terminal, report: &SyncReport) {
    let total = count(report.total, "package");
    if report.files.is_empty() {
        terminal.status("Unchanged", &format!("{total}, nothing to change"));
    } else if report.dry_run {
        terminal.status("Dry run", "nothing was changed");
    } else if report.packages.is_empty() {
        show_changed_paths(terminal, report);
    } else if report.is_removal() {
        let removed = count(report.packages.len(), "package");
        terminal.status("Finished", &format!("{removed} removed"));
    } else {
        terminal.status("Finished", &format!("{total} installed"));
    }
}

/// Ends a command that changed files, but no package's version.
fn show_changed_paths(terminal: Terminal, report: &SyncReport) {
    let paths = count(report.files.len(), "path");
    terminal.status("Finished", &format!("{paths} changed"));
    for file in report.files.iter().take(MAX_PATHS) {
        let sign = match file.action {
            Verb::Create => '+',
            Verb::Update => '~',
            Verb::Delete => '-',
        };
        terminal.detail(&format!("{sign} {}", file.path));
    }
    if report.files.len() > MAX_PATHS {
        terminal.detail(&format!("and {} more", report.files.len() - MAX_PATHS));
    }
}
