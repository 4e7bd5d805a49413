//! `sessions` and `audit`.

use serde_json::json;

use super::Shell;
use crate::base::diagnostic::Result;
use crate::base::text::{count, one_line};
use crate::runtime::history::{self, Audit};

fn ending(audit: &Audit) -> String {
    audit
        .stop
        .map_or("unfinished".to_owned(), |stop| stop.to_string())
}

fn started(audit: &Audit) -> String {
    audit.started.strftime("%Y-%m-%d %H:%M UTC").to_string()
}

impl Shell {
    pub(super) fn sessions(&self) -> Result<()> {
        let project = self.here()?;
        let (audits, warnings) = history::audits(&project, &history::ids(&project), false);
        self.terminal.diagnostics(&warnings);
        let brief = |it: &Audit| {
            json!({
                "session_id": it.session_id,
                "started": it.started,
                "input": it.input,
                "stop": it.stop,
                "transcript": it.transcript,
            })
        };
        match &audits[..] {
            _ if self.json => self
                .terminal
                .json(&json!({"sessions": audits.iter().map(brief).collect::<Vec<_>>()})),
            [] => self.nothing(
                "nothing has run in this project",
                "start with `skillpm run`",
            ),
            _ => self.terminal.table(
                ["ID", "STARTED", "ENDED", "INPUT"],
                audits.iter().map(|it| {
                    [
                        it.session_id.clone(),
                        started(it),
                        ending(it),
                        one_line(&it.input, 50),
                    ]
                }),
            ),
        }
    }

    pub(super) fn audit(&self, session: Option<&str>, all: bool) -> Result<()> {
        let project = self.here()?;
        let ids = match session {
            Some(prefix) => vec![history::find(&project, prefix)?],
            None => history::ids(&project)
                .into_iter()
                .take(if all { usize::MAX } else { 1 })
                .collect(),
        };
        let (audits, warnings) = history::audits(&project, &ids, true);
        self.terminal.diagnostics(&warnings);
        match &audits[..] {
            _ if self.json => self.terminal.json(&json!({"sessions": audits})),
            [] => self.nothing(
                "nothing has run in this project",
                "start with `skillpm run`",
            ),
            _ => audits.iter().try_for_each(|audit| self.show_audit(audit)),
        }
    }

    fn show_audit(&self, audit: &Audit) -> Result<()> {
        let print = |line: String| self.terminal.print(&line.replace('\n', " "));
        self.terminal.heading(&format!(
            "session {}, {}, {}: {}",
            audit.session_id,
            started(audit),
            ending(audit),
            one_line(&audit.input, 60)
        ))?;
        let step = |it: &history::StepAudit| match (&it.outcome, it.failed) {
            (_, true) => format!("{} (failed)", it.step),
            (Some(outcome), _) => format!("{} ({outcome})", it.step),
            (None, _) => it.step.clone(),
        };
        if !audit.steps.is_empty() {
            print(format!(
                "steps: {}",
                audit
                    .steps
                    .iter()
                    .map(step)
                    .collect::<Vec<_>>()
                    .join(" -> ")
            ))?;
        }
        for agent in &audit.agents {
            let step = agent
                .step
                .as_ref()
                .map(|step| format!(" in step {step}"))
                .unwrap_or_default();
            print(format!(
                "{}{step}: {}, {} tokens, {}",
                agent.name,
                count(agent.turns as usize, "turn"),
                agent.usage.total(),
                agent.model
            ))?;
            for used in &agent.definitions {
                print(format!(
                    "  {} {} is {} ({} scope, {:.19}): {}",
                    used.kind,
                    used.called,
                    used.path,
                    used.scope,
                    used.digest.to_string(),
                    used.reason
                ))?;
            }
            for call in &agent.tool_calls {
                let ending =
                    call.is_error.map_or(
                        " (no result)",
                        |failed| if failed { " (failed)" } else { "" },
                    );
                print(format!(
                    "  {}{ending}",
                    super::run::call_summary(&call.name, &call.input)
                ))?;
            }
        }
        print(format!("transcript: {}", audit.transcript.display()))
    }
}
