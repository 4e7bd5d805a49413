//! `skillpm check`.

use std::process::ExitCode;

use clap::Args;

use crate::base::diagnostic::Result;
use crate::base::text::count;
use crate::cli::args::{ScopeArgs, examples};
use crate::cli::shell::Shell;
use crate::cli::terminal::Terminal;
use crate::ops;
use crate::ops::check::CheckReport;

/// Fail on unbound names, a stale lock, edited files, policy or budget; in a package, lint it
#[derive(Args)]
#[command(after_help = examples!("check", "check --json"))]
pub(in crate::cli) struct CheckArgs {
    /// Accepted for scripts that pass it everywhere; `check` always holds to the lock
    #[arg(long, alias = "frozen", hide = true)]
    locked: bool,
    #[command(flatten)]
    scope: ScopeArgs,
}

/// Shows what the check finds, and fails if any of that is an error.
pub(super) fn run(shell: &Shell, args: CheckArgs) -> Result<ExitCode> {
    let report = ops::check::check(&shell.project(&args.scope)?, &shell.cwd);
    if shell.json {
        shell.terminal.json(&report)?;
    } else {
        shell.terminal.diagnostics(&report.diagnostics);
        show_verdict(shell.terminal, &report);
    }

    if report.ok {
        Ok(ExitCode::SUCCESS)
    } else {
        Ok(ExitCode::FAILURE)
    }
}

fn show_verdict(terminal: Terminal, report: &CheckReport) {
    if !report.ok {
        let diagnostics = report.diagnostics.iter();
        let errors = diagnostics.filter(|found| found.is_error()).count();
        terminal.status("Failed", &format!("with {}", count(errors, "error")));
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
