//! `sessions` and `audit`.

use serde_json::json;

use super::Shell;
use super::run::call_summary;
use super::terminal::Terminal;
use crate::base::diagnostic::Result;
use crate::base::text::{count, one_line};
use crate::runtime::{AgentAudit, Audit, SessionDir, SessionStore, SessionSummary, StepAudit};

impl Shell {
    /// Lists the project's sessions.
    pub(super) fn sessions(&self) -> Result<()> {
        let sessions = SessionStore::of(&self.here()?).list();
        let summaries = read_each(&sessions, SessionSummary::read, self.terminal);
        if self.json {
            return self.terminal.json(&json!({"sessions": summaries}));
        }
        if summaries.is_empty() {
            return self.no_sessions();
        }

        let rows = summaries.iter().map(|summary| {
            [
                summary.session_id.clone(),
                started(summary),
                ending(summary),
                one_line(&summary.input, 50),
            ]
        });
        self.terminal
            .table(["ID", "STARTED", "ENDED", "INPUT"], rows)
    }

    /// Shows what was done in the session whose id starts with `prefix`. With none, shows the
    /// latest session, or `all`.
    pub(super) fn audit(&self, prefix: Option<&str>, all: bool) -> Result<()> {
        let store = SessionStore::of(&self.here()?);
        let mut sessions = match prefix {
            Some(prefix) => vec![store.find(prefix)?],
            None => store.list(),
        };
        if !all {
            sessions.truncate(1);
        }

        let audits = read_each(&sessions, Audit::read, self.terminal);
        if self.json {
            return self.terminal.json(&json!({"sessions": audits}));
        }
        if audits.is_empty() {
            return self.no_sessions();
        }
        for audit in &audits {
            show_audit(audit, self.terminal)?;
        }
        Ok(())
    }

    fn no_sessions(&self) -> Result<()> {
        self.nothing(
            "nothing has run in this project",
            "start with `skillpm run`",
        )
    }
}

/// Reads a report on each of `sessions`. One that cannot be read is left out, with a warning.
fn read_each<T>(
    sessions: &[SessionDir],
    read: fn(&SessionDir) -> Result<Option<T>>,
    terminal: Terminal,
) -> Vec<T> {
    let mut reports = Vec::new();
    let mut warnings = Vec::new();
    for session in sessions {
        match read(session) {
            Ok(report) => reports.extend(report),
            Err(error) => warnings.extend(error.into_warnings()),
        }
    }
    terminal.diagnostics(&warnings);
    reports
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
    let mut lines = vec![format!("{name}: {turns}, {tokens} tokens, {}", agent.model)];

    for used in &agent.definitions {
        let digest = used.digest.to_string();
        lines.push(format!(
            "  {} {} is {} ({} scope, {digest:.19}): {}",
            used.kind, used.called, used.path, used.scope, used.reason
        ));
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

fn started(summary: &SessionSummary) -> String {
    summary.started.strftime("%Y-%m-%d %H:%M UTC").to_string()
}

fn ending(summary: &SessionSummary) -> String {
    match summary.stop {
        Some(stop) => stop.to_string(),
        None => "unfinished".to_owned(),
    }
}
