//! `skillpm trust`.

use clap::Args;
use serde_json::{Value, json};

use crate::base::diagnostic::Result;
use crate::cli::args::examples;
use crate::cli::capabilities;
use crate::cli::shell::Shell;
use crate::cli::terminal::Terminal;
use crate::ops::trust::{TrustAction, TrustStatus, trust};

/// Approve the hooks, MCP servers and tool permissions that `run` would use
#[derive(Args)]
#[command(after_help = examples!("trust --list", "trust"))]
pub(in crate::cli) struct TrustArgs {
    /// The packages (default: all of them, and the project's own files)
    names: Vec<String>,
    /// List the capabilities, without approving them
    #[arg(long, alias = "dry-run")]
    list: bool,
    /// Revoke the approval
    #[arg(long, conflicts_with = "list")]
    revoke: bool,
    /// Approve without being asked at a terminal
    #[arg(long, short)]
    yes: bool,
}

/// Lists, approves or revokes, and says what that came to.
pub(super) fn run(shell: &Shell, args: TrustArgs) -> Result<()> {
    let terminal = shell.terminal;
    let action = if args.list {
        TrustAction::List
    } else if args.revoke {
        TrustAction::Revoke
    } else {
        TrustAction::Approve
    };
    // With no terminal to ask at, the command itself is the yes.
    let statuses = trust(
        &shell.here()?,
        &args.names,
        action,
        shell.warner(),
        |subjects| args.yes || !terminal.can_ask() || capabilities::confirm(terminal, subjects),
    )?;

    let changed: Vec<_> = statuses.iter().filter(|status| status.is_changed).collect();
    for status in &changed {
        show_change(terminal, status);
    }
    if shell.json {
        let subjects: Vec<_> = statuses.iter().map(to_json).collect();
        return terminal.json(&json!({"subjects": subjects}));
    }

    if action == TrustAction::List && !statuses.is_empty() {
        for status in &statuses {
            print_status(terminal, status)?;
        }
    } else if changed.is_empty() {
        let message = match action {
            TrustAction::List | TrustAction::Approve => "nothing needs your approval",
            TrustAction::Revoke => "nothing has your approval",
        };
        terminal.status("Unchanged", message);
    }
    Ok(())
}

fn show_change(terminal: Terminal, status: &TrustStatus) {
    let verb = if status.is_approved {
        "Approved"
    } else {
        "Revoked"
    };
    terminal.status(verb, status.subject.name());
    for line in capabilities::lines(&status.subject.capabilities) {
        terminal.detail(&line);
    }
}

fn print_status(terminal: Terminal, status: &TrustStatus) -> Result<()> {
    let state = if status.is_approved {
        "approved"
    } else {
        "not approved"
    };
    terminal.heading(&format!("{}: {state}", status.subject.name()))?;
    for line in capabilities::lines(&status.subject.capabilities) {
        terminal.print(&format!("  {line}"))?;
    }
    Ok(())
}

fn to_json(status: &TrustStatus) -> Value {
    let subject = &status.subject;
    let lines: Vec<_> = subject
        .capabilities
        .iter()
        .map(ToString::to_string)
        .collect();
    json!({"name": subject.name(), "approved": status.is_approved, "capabilities": lines})
}
