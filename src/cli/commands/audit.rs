//! `skillpm audit`.

use clap::Args;
use serde_json::json;

use super::sessions::{ending, say_there_are_none, started};
use crate::base::diagnostic::Result;
use crate::base::text::{count, one_line};
use crate::cli::args::examples;
use crate::cli::run::{call_summary, spent};
use crate::cli::shell::Shell;
use crate::cli::terminal::Terminal;
use crate::ops;
use crate::ops::audit::SessionChoice;
use crate::runtime::{AgentAudit, Audit, StepAudit};

/// Show what each skill and agent did in a run
#[derive(Args)]
#[command(after_help = examples!("audit", "audit 3f2a --json"))]
pub(in crate::cli) struct AuditArgs {
    /// A session id, or a prefix of one (default: the latest session)
    session: Option<String>,
    /// Every session of this project
    #[arg(long, conflicts_with = "session")]
    all: bool,
}

/// Prints the steps, agents, definitions and tool calls of each chosen session.
pub(super) fn run(shell: &Shell, args: AuditArgs) -> Result<()> {
    let choice = match &args.session {
        Some(prefix) => SessionChoice::ById(prefix),
        None if args.all => SessionChoice::All,
        None => SessionChoice::Latest,
    };
    let report = ops::audit::audit(&shell.here()?, choice)?;
    shell.terminal.diagnostics(&report.warnings);
    if shell.json {
        return shell.terminal.json(&json!({"sessions": report.sessions}));
    }

    if report.sessions.is_empty() {
        say_there_are_none(shell);
    }
    for audit in &report.sessions {
        show_audit(audit, shell.terminal)?;
    }
    Ok(())
}

fn show_audit(audit: &Audit, terminal: Terminal) -> Result<()> {
    let summary = &audit.summary;
    terminal.heading(&format!(
        "session {}, {}, {}: {}",
        summary.session_id,
        started(summary),
        ending(summary),
        one_line(&summary.input, 60)
    ))?;

    let mut lines = Vec::new();
    if !audit.steps.is_empty() {
        let steps: Vec<_> = audit.steps.iter().map(step_label).collect();
        lines.push(format!("steps: {}", steps.join(" -> ")));
    }
    for agent in &audit.agents {
        lines.extend(agent_lines(agent));
    }
    lines.push(format!("total: {}", spent(summary.usage, summary.cost)));
    lines.push(format!("transcript: {}", summary.transcript.display()));

    // A name from a package or a model must not be able to start a line of its own.
    for line in lines {
        terminal.print(&line.replace('\n', " "))?;
    }
    Ok(())
}

fn agent_lines(agent: &AgentAudit) -> Vec<String> {
    let mut name = agent.name.clone();
    if let Some(step) = &agent.step {
        name += &format!(" in step {step}");
    }
    let turns = count(agent.turns as usize, "turn");
    let tokens = agent.usage.total();
    let mut heading = format!("{name}: {turns}, {tokens} tokens, {}", agent.model);
    if !agent.cost.is_unknown() {
        heading += &format!(", {}", agent.cost);
    }
    let mut lines = vec![heading];

    for used in &agent.definitions {
        let digest = used.digest.to_string();
        lines.push(format!(
            "  {} {} is {} ({} scope, {digest:.19}): {}",
            used.kind, used.called, used.path, used.scope, used.reason
        ));
        for file in &used.overridden_files {
            let digest = file.digest.to_string();
            lines.push(format!(
                "  file {} is {} ({digest:.19}): {}",
                file.qualified(),
                file.read_from,
                file.reason
            ));
        }
    }
    for call in &agent.tool_calls {
        let ending = match call.is_error {
            Some(false) => "",
            Some(true) => " (failed)",
            None => " (no result)",
        };
        lines.push(format!(
            "  {}{ending}",
            call_summary(&call.name, &call.input)
        ));
    }
    lines
}

fn step_label(visit: &StepAudit) -> String {
    match &visit.outcome {
        _ if visit.failed => format!("{} (failed)", visit.step),
        Some(outcome) => format!("{} ({outcome})", visit.step),
        None => visit.step.clone(),
    }
}
