//! `skillpm sessions`.

use clap::Args;
use jiff::civil::DateTime;
use jiff::tz::TimeZone;
use jiff::{Span, Timestamp};
use serde_json::json;

use crate::base::diagnostic::Result;
use crate::base::text::{count, one_line};
use crate::cli::args::examples;
use crate::cli::run::spent;
use crate::cli::shell::Shell;
use crate::model::Usage;
use crate::ops;
use crate::runtime::{Cost, SessionSummary};
use crate::sys::clock::Clock;

/// List this project's past runs
#[derive(Args)]
#[command(after_help = examples!("sessions", "sessions --since 7d"))]
pub(in crate::cli) struct SessionsArgs {
    /// Show only runs since a date such as 2026-12-01 (UTC), a time, or an age such as 12h or 7d
    #[arg(long, value_name = "WHEN", value_parser = parse_since)]
    since: Option<Timestamp>,
}

/// Prints a table of the sessions, the latest first, and what they came to together.
pub(super) fn run(shell: &Shell, args: SessionsArgs) -> Result<()> {
    let report = ops::sessions::sessions(&shell.here()?, args.since);
    shell.terminal.diagnostics(&report.warnings);
    let sessions = report.sessions;
    let usage = Usage::sum(sessions.iter().map(|summary| summary.usage));
    let cost = Cost::sum(sessions.iter().map(|summary| summary.cost));

    if shell.json {
        let document = json!({"sessions": sessions, "usage": usage, "total_cost_usd": cost});
        return shell.terminal.json(&document);
    }
    if sessions.is_empty() {
        match args.since {
            Some(_) => {
                shell.nothing_to_show("no session has started since then", "leave out `--since`")
            }
            None => say_there_are_none(shell),
        }
        return Ok(());
    }

    let header = ["ID", "STARTED", "ENDED", "COST", "INPUT"];
    shell.terminal.table(header, sessions.iter().map(row))?;
    let total = format!(
        "{}, {}",
        count(sessions.len(), "session"),
        spent(usage, cost)
    );
    shell.terminal.status("Total", &total);
    Ok(())
}

fn row(summary: &SessionSummary) -> [String; 5] {
    [
        summary.session_id.clone(),
        started(summary),
        ending(summary),
        summary.cost.to_string(),
        one_line(&summary.input, 50),
    ]
}

/// Reads a time with an offset, a day or a time in UTC, or an age.
fn parse_since(text: &str) -> Result<Timestamp, String> {
    let text = text.trim();
    if let Ok(time) = text.parse() {
        return Ok(time);
    }
    if let Ok(time) = text.parse::<DateTime>()
        && let Ok(time) = time.to_zoned_datetime(TimeZone::UTC)
    {
        return Ok(time.timestamp());
    }

    let now = Clock::system().now().to_zoned_datetime(TimeZone::UTC);
    if let Ok(age) = text.to_lowercase().parse::<Span>()
        && let Ok(time) = now.checked_sub(age.abs())
    {
        return Ok(time.timestamp());
    }
    Err(
        "give a day such as 2026-12-01, a time such as 2026-12-01T09:00Z, or an age such as 7d"
            .to_owned(),
    )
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
