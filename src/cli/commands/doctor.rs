//! `skillpm doctor`.

use std::process::ExitCode;

use clap::Args;

use crate::base::diagnostic::Result;
use crate::base::text::count;
use crate::cli::args::examples;
use crate::cli::exit;
use crate::cli::shell::Shell;
use crate::ops;

/// Find out why a client such as Claude Code does not load a package (exit 3 on a problem)
#[derive(Args)]
#[command(after_help = examples!("doctor", "-C backend doctor", "doctor --json"))]
pub(in crate::cli) struct DoctorArgs {}

/// Shows each reason, with its remedy.
pub(super) fn run(shell: &Shell) -> Result<ExitCode> {
    let terminal = shell.terminal;
    let report = ops::doctor::doctor(&shell.here()?);

    if shell.json {
        terminal.json(&report)?;
    } else {
        terminal.diagnostics(&report.diagnostics);
        if report.ok {
            let packages = count(report.packages.len(), "package");
            let summary = format!("{packages}, and found nothing that hides one here");
            terminal.status("Checked", &summary);
        }
    }

    if report.ok {
        Ok(ExitCode::SUCCESS)
    } else {
        Ok(ExitCode::from(exit::VERDICT))
    }
}
