//! `skillpm outdated`.

use std::process::ExitCode;

use clap::Args;
use serde_json::json;

use crate::base::diagnostic::{Diagnostic, Result};
use crate::base::text::count;
use crate::cli::args::{ScopeArgs, examples};
use crate::cli::change::package;
use crate::cli::exit;
use crate::cli::report::{ReportArgs, deliver, deliver_update, only_markdown};
use crate::cli::shell::Shell;
use crate::cli::terminal::Terminal;
use crate::ops::sync::SyncOptions;
use crate::ops::update::{Reach, UpdatePlan, update};
use crate::report::Report;

/// Show available updates, including those outside your version ranges
#[derive(Args)]
#[command(mut_arg("report", only_markdown))]
#[command(after_help = examples!("outdated --diff", "outdated --exit-code --report markdown"))]
pub(in crate::cli) struct OutdatedArgs {
    /// The packages (default: all)
    names: Vec<String>,
    /// Print the changed text too
    #[arg(long)]
    diff: bool,
    /// Exit with 3 if `update` or `update --latest` would change anything
    #[arg(long)]
    exit_code: bool,
    #[command(flatten)]
    scope: ScopeArgs,
    #[command(flatten)]
    pub(super) reports: ReportArgs,
}

/// Prints how each package would change, and then the versions that are out of reach.
pub(super) fn run(shell: &Shell, args: OutdatedArgs) -> Result<ExitCode> {
    let terminal = shell.terminal;
    let mut delivery = args.reports.delivery(terminal);
    let opened = delivery.check().and_then(|()| shell.project(&args.scope));
    let plan = opened
        .as_ref()
        .map_err(Clone::clone)
        .and_then(|project| {
            update(
                project,
                SyncOptions::DRY_RUN,
                &args.names,
                Reach::WithinManifest,
            )
        })
        .inspect_err(|error| {
            deliver(terminal, &delivery, &Report::not_started("outdated", error));
        })?;

    let report = &plan.sync.report;
    let conflicts = report.edit_conflicts.iter().cloned();
    let mut diagnostics: Vec<_> = conflicts.map(Diagnostic::tolerated).collect();
    diagnostics.extend_from_slice(&plan.unreachable);
    diagnostics.extend_from_slice(&plan.moved_tags);
    if shell.json {
        terminal.json(&json!({
            "packages": report.packages,
            "newer": report.newer,
            "diagnostics": diagnostics,
        }))?;
    } else {
        show_changes(terminal, &plan, &args)?;
        show_newer(terminal, &plan)?;
        terminal.diagnostics(&diagnostics);
        if !plan.finds_anything() && plan.unreachable.is_empty() {
            let packages = count(report.total, "package");
            terminal.status("Unchanged", &format!("{packages}, nothing to update"));
        }
    }

    let is_delivered =
        args.reports.is_empty() || deliver_update(terminal, &delivery, &plan.report());
    if !is_delivered || !plan.unreachable.is_empty() {
        Ok(ExitCode::FAILURE)
    } else if args.exit_code && plan.finds_anything() {
        Ok(ExitCode::from(exit::VERDICT))
    } else {
        Ok(ExitCode::SUCCESS)
    }
}

fn show_changes(terminal: Terminal, plan: &UpdatePlan, args: &OutdatedArgs) -> Result<()> {
    for change in &plan.sync.report.packages {
        terminal.heading(&package::title(change))?;
        for line in package::details(change) {
            terminal.print(&format!("  {line}"))?;
        }
        if args.diff {
            terminal.stream(&change.diff())?;
        }
    }
    Ok(())
}

fn show_newer(terminal: Terminal, plan: &UpdatePlan) -> Result<()> {
    let flag = plan.sync.project().flag();
    for (name, version) in &plan.sync.report.newer {
        let line = match plan.newer.iter().find(|release| release.name == *name) {
            Some(release) => format!(
                "{} is newer than the manifest allows; `skillpm update --latest {name}{flag}` takes it",
                release.label()
            ),
            None => format!("{name} v{version} is outside the range that another package asks for"),
        };
        terminal.print(&line)?;
    }
    Ok(())
}
