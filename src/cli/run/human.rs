//! A run as a person follows it: progress on stderr, and the answer on stdout.

use serde_json::Value;

use crate::base::diagnostic::Result;
use crate::base::name::QualifiedName;
use crate::base::text::{count, one_line};
use crate::cli::terminal::Terminal;
use crate::model::message::Usage;
use crate::runtime::{Event, Outcome, Speaker, Step, StepStatus, Stop};

pub(super) struct Human {
    terminal: Terminal,
    /// Whether the main agent's words are printed as they arrive.
    streams: bool,
    /// What has been printed of them since its last tool call.
    streamed: String,
    is_mid_line: bool,
    has_listed_steps: bool,
    /// The calls whose failure has been shown as a denial.
    denied: Vec<String>,
}

/// A tool call on one line: its name, and the input that says most about it.
pub(in crate::cli) fn call_summary(tool: &str, input: &Value) -> String {
    let keys = [
        "command",
        "file_path",
        "pattern",
        "url",
        "subagent_type",
        "skill",
        "outcome",
    ];
    let subject = keys
        .iter()
        .find_map(|key| input[key].as_str())
        .unwrap_or_default();
    one_line(&format!("{tool} {subject}"), 100)
}

impl Human {
    pub(super) fn new(terminal: Terminal, streams: bool) -> Self {
        Self {
            terminal,
            streams,
            streamed: String::new(),
            is_mid_line: false,
            has_listed_steps: false,
            denied: Vec::new(),
        }
    }

    pub(super) fn end_line(&mut self) -> Result<()> {
        if std::mem::take(&mut self.is_mid_line) {
            self.terminal.stream("\n")
        } else {
            Ok(())
        }
    }

    pub(super) fn show(&mut self, event: &Event) -> Result<()> {
        if let Event::Text { speaker, text } = event {
            if self.streams && speaker.agent_id.is_none() && !text.is_empty() {
                self.streamed.push_str(text);
                self.is_mid_line = !text.ends_with('\n');
                self.terminal.stream(text)?;
            }
            return Ok(());
        }
        self.end_line()?;
        match event {
            Event::AgentStarted {
                speaker,
                called,
                reason,
                path,
            } => {
                let alias = if QualifiedName::parse(called).last_segment() == speaker.name {
                    String::new()
                } else {
                    format!(" for {called}")
                };
                self.terminal.status(
                    "Agent",
                    &format!("{}{alias}: {reason} ({path})", speaker.name),
                );
            }
            Event::AgentFinished { speaker, stop, .. } if *stop != Stop::EndTurn => self
                .terminal
                .status("Stopped", &format!("{}: {stop}", speaker.name)),
            Event::Message { speaker, message } => self.message(speaker, message),
            Event::Restarted { speaker } if speaker.agent_id.is_none() => self.streamed.clear(),
            Event::Denied {
                tool_use_id,
                reason,
                ..
            } => {
                self.denied.push(tool_use_id.clone());
                self.terminal.status("Denied", reason);
            }
            Event::Step(step) => self.step(step),
            Event::Notice(notice) => self.terminal.diagnostics([notice]),
            _ => {}
        }
        Ok(())
    }

    fn message(&mut self, speaker: &Speaker, message: &Value) {
        let detail = |text: &str| {
            self.terminal
                .detail(&format!("{}: {}", speaker.name, one_line(text, 200)))
        };
        let blocks = || message["content"].as_array().into_iter().flatten();
        let has_calls = blocks().any(|block| block["type"] == "tool_use");
        let is_main = speaker.agent_id.is_none();
        for block in blocks() {
            match block["type"].as_str() {
                Some("tool_use") => detail(&call_summary(
                    block["name"].as_str().unwrap_or_default(),
                    &block["input"],
                )),
                Some("tool_result")
                    if block["is_error"] == true
                        && !self.denied.iter().any(|id| block["tool_use_id"] == *id) =>
                {
                    detail(&format!(
                        "failed: {}",
                        block["content"].as_str().unwrap_or_default()
                    ))
                }
                Some("text") if !is_main || has_calls && !self.streams => {
                    detail(block["text"].as_str().unwrap_or_default())
                }
                _ => {}
            }
        }
        if is_main && has_calls {
            self.streamed.clear();
        }
    }

    fn step(
        &mut self,
        Step {
            flow,
            step,
            title,
            status,
            outcome,
            summary,
        }: &Step,
    ) {
        let name = format!("{step} {title}");
        let was_listing =
            std::mem::replace(&mut self.has_listed_steps, *status == StepStatus::Pending);
        match *status {
            StepStatus::Pending => {
                if !was_listing {
                    self.terminal.status("Flow", flow);
                }
                self.terminal.detail(&format!("[ ] {name}"));
            }
            StepStatus::Started => self.terminal.status("Step", &format!("[>] {name}")),
            StepStatus::Retrying => self.terminal.status(
                "Retrying",
                &format!("[>] {name}: {}", one_line(summary, 160)),
            ),
            StepStatus::Finished => self.terminal.status(
                "Done",
                &format!(
                    "[x] {name}{}",
                    outcome
                        .as_ref()
                        .map(|outcome| format!(": {outcome}"))
                        .unwrap_or_default()
                ),
            ),
            StepStatus::Failed => self.terminal.status("Failed", &format!("[!] {name}")),
        }
    }

    pub(super) fn finish(&mut self, outcome: &Outcome, session_id: &str) -> Result<()> {
        let result = outcome.result.trim();
        if !result.is_empty() && !std::mem::take(&mut self.streamed).contains(result) {
            self.terminal.print(result)?;
        }
        let turns: u64 = outcome.agents.iter().map(|(_, turns, _)| turns).sum();
        let cost = |turns: u64, usage: &Usage| {
            format!(
                "{}, {} in, {} out",
                count(turns as usize, "turn"),
                count(usage.input() as usize, "token"),
                usage.output_tokens
            )
        };
        if turns > 0 {
            self.terminal.status(
                if outcome.error.is_some() {
                    "Stopped"
                } else {
                    "Finished"
                },
                &format!("{}; session {session_id:.8}", cost(turns, &outcome.usage)),
            );
        }
        for (name, turns, usage) in outcome.agents.iter().filter(|_| outcome.agents.len() > 1) {
            self.terminal
                .detail(&format!("{name}: {}", cost(*turns, usage)));
        }
        match &outcome.error {
            Some(_) if self.streams && outcome.stop == Stop::Interrupted => {
                self.terminal.detail("`/continue` takes it up again")
            }
            Some(error) => self.terminal.error(error),
            None => {}
        }
        Ok(())
    }
}
