//! `skillpm check`.

use std::process::ExitCode;

use clap::Args;

use crate::base::diagnostic::{Result, Severity};
use crate::base::text::count;
use crate::cli::args::{ScopeArgs, examples};
use crate::cli::report::{ReportArgs, deliver};
use crate::cli::shell::Shell;
use crate::cli::terminal::Terminal;
use crate::ops;
use crate::ops::check::CheckReport;
use crate::report::Report;

/// Check names, the lockfile, installed files, policy and any limit on tokens, or lint a package
#[derive(Args)]
#[command(after_help = examples!("check", "check --strict", "check --json", "check --report github"))]
pub(in crate::cli) struct CheckArgs {
    /// Fail on any warning too
    #[arg(long)]
    strict: bool,
    /// Accepted for scripts that pass it everywhere; `check` always holds to the lock
    #[arg(long, alias = "frozen", hide = true)]
    locked: bool,
    #[command(flatten)]
    scope: ScopeArgs,
    #[command(flatten)]
    pub(super) reports: ReportArgs,
}

/// Shows what the check finds, and fails if any of that is an error.
pub(super) fn run(shell: &Shell, args: CheckArgs) -> Result<ExitCode> {
    let mut delivery = args.reports.delivery(shell.terminal);
    let opened = delivery.check().and_then(|()| shell.project(&args.scope));
    let project = opened.inspect_err(|error| {
        deliver(
            shell.terminal,
            &delivery,
            &Report::not_started("check", error),
        );
    })?;

    let mut report = ops::check::check(&project, &shell.cwd);
    if args.strict {
        report.fail_on_warnings();
    }
    if shell.json {
        shell.terminal.json(&report)?;
    } else {
        shell.terminal.diagnostics(&report.diagnostics);
        show_verdict(shell.terminal, &report);
    }

    let content = ops::report::of_check(&project, &report);
    let is_delivered = deliver(shell.terminal, &delivery, &content);
    if report.ok && is_delivered {
        Ok(ExitCode::SUCCESS)
    } else {
        Ok(ExitCode::FAILURE)
    }
}

fn show_verdict(terminal: Terminal, report: &CheckReport) {
    if !report.ok {
        let cause = match report.count(Severity::Error) {
            0 => count(report.count(Severity::Warning), "warning"),
            errors => count(errors, "error"),
        };
        terminal.status("Failed", &format!("with {cause}"));
        return;
    }

    let packages = count(report.packages, "package");
    let tokens = match report.token_budget {
        Some(budget) => format!("{} of {budget}", report.tokens),
        None => report.tokens.to_string(),
    };
    let summary = format!("{packages}, about {tokens} tokens in every conversation");
    terminal.status("Checked", &summary);
}
