//! `skillpm update`.

use std::process::ExitCode;

use clap::Args;

use crate::base::diagnostic::Result;
use crate::cli::args::{ChangeArgs, examples};
use crate::cli::change::{self, Diffs};
use crate::cli::report::{ReportArgs, deliver, deliver_update, only_markdown};
use crate::cli::shell::Shell;
use crate::ops::update::{Reach, update};
use crate::report::Report;

/// Update packages to the newest versions that `skillpm.toml` allows
#[derive(Args)]
#[command(mut_arg("report", only_markdown))]
#[command(after_help = examples!(
    "update",
    "update pr-review --diff",
    "update --latest --report markdown=../update.md"
))]
pub(in crate::cli) struct UpdateArgs {
    /// The packages (default: all)
    names: Vec<String>,
    /// Ignore the ranges and tags in `skillpm.toml`, and rewrite them
    #[arg(long)]
    latest: bool,
    /// Move only to releases that are approved or exempt (see `skillpm vet`)
    #[arg(long, conflicts_with = "latest")]
    reviewed: bool,
    /// Print the changed text too
    #[arg(long)]
    diff: bool,
    #[command(flatten)]
    change: ChangeArgs,
    #[command(flatten)]
    pub(super) reports: ReportArgs,
}

/// Updates the packages, and says how each changed. It fails if any could not be asked for.
pub(super) fn run(shell: &Shell, args: UpdateArgs) -> Result<ExitCode> {
    let terminal = shell.terminal;
    let reach = if args.latest {
        Reach::Latest
    } else if args.reviewed {
        Reach::Reviewed
    } else {
        Reach::WithinManifest
    };

    let mut delivery = args.reports.delivery(terminal);
    let opened = delivery
        .check()
        .and_then(|()| shell.project(&args.change.scope));
    let plan = opened
        .as_ref()
        .map_err(Clone::clone)
        .and_then(|project| update(project, args.change.options(), &args.names, reach))
        .inspect_err(|error| {
            deliver(terminal, &delivery, &Report::not_started("update", error));
        })?;

    // Under `--json`, stdout holds nothing else.
    let diffs = if args.diff && !shell.json {
        Diffs::Show
    } else {
        Diffs::Hide
    };
    let report = if args.reports.is_empty() {
        None
    } else {
        Some(plan.report())
    };
    if reach == Reach::WithinManifest {
        let flag = plan.sync.project().flag();
        for release in &plan.newer {
            let (label, name) = (release.label(), &release.name);
            let line = format!(
                "{label}, which the manifest does not allow; `skillpm update --latest {name}{flag}` takes it"
            );
            terminal.status("Skipping", &line);
        }
    }
    let outcome = change::carry_out_with(shell, plan.sync, &args.change, diffs);

    let mut is_whole = plan.unreachable.is_empty();
    if let Some(mut report) = report {
        report.is_latest = args.latest;
        report.failure = outcome.clone().err();
        is_whole &= deliver_update(terminal, &delivery, &report);
    }
    outcome?;
    if is_whole {
        Ok(ExitCode::SUCCESS)
    } else {
        Ok(ExitCode::FAILURE)
    }
}
