//! `skillpm sessions`.

use clap::Args;
use serde_json::json;

use crate::base::diagnostic::Result;
use crate::base::text::one_line;
use crate::cli::args::examples;
use crate::cli::shell::Shell;
use crate::ops;
use crate::runtime::SessionSummary;

/// List this project's past runs
#[derive(Args)]
#[command(after_help = examples!("sessions"))]
pub(in crate::cli) struct SessionsArgs;

/// Prints a table of the sessions, the latest first.
pub(super) fn run(shell: &Shell) -> Result<()> {
    let report = ops::sessions::sessions(&shell.here()?);
    shell.terminal.diagnostics(&report.warnings);
    if shell.json {
        return shell.terminal.json(&json!({"sessions": report.sessions}));
    }
    if report.sessions.is_empty() {
        say_there_are_none(shell);
        return Ok(());
    }

    let header = ["ID", "STARTED", "ENDED", "INPUT"];
    shell
        .terminal
        .table(header, report.sessions.iter().map(row))
}

fn row(summary: &SessionSummary) -> [String; 4] {
    [
        summary.session_id.clone(),
        started(summary),
        ending(summary),
        one_line(&summary.input, 50),
    ]
}

/// Says that the project has no session.
pub(super) fn say_there_are_none(shell: &Shell) {
    let hint = "start with `skillpm run`";
    shell.nothing_to_show("nothing has run in this project", hint);
}

/// Returns when a session started, to the minute.
pub(super) fn started(summary: &SessionSummary) -> String {
    summary.started.strftime("%Y-%m-%d %H:%M UTC").to_string()
}

/// Returns how a session ended, in a word.
pub(super) fn ending(summary: &SessionSummary) -> String {
    match summary.stop {
        Some(stop) => stop.to_string(),
        None => "unfinished".to_owned(),
    }
}
