//! A run as a person follows it: progress on stderr, and the answer on stdout.

use serde::Deserialize;
use serde_json::Value;

use crate::base::diagnostic::Result;
use crate::base::name::QualifiedName;
use crate::base::text::{count, one_line};
use crate::cli::terminal::Terminal;
use crate::model::{Block, Message, Role, Usage};
use crate::runtime::{Cost, Event, Outcome, Speaker, Step, StepStatus, Stop};

/// The inputs that say most about a tool call. The first that a call has is shown.
const TELLING_INPUTS: [&str; 7] = [
    "command",
    "file_path",
    "pattern",
    "url",
    "subagent_type",
    "skill",
    "outcome",
];

/// Returns a tool call on one line: its name, and the input that says most about it.
pub(in crate::cli) fn call_summary(tool: &str, input: &Value) -> String {
    let subject = TELLING_INPUTS.iter().find_map(|key| input[key].as_str());
    one_line(&format!("{tool} {}", subject.unwrap_or_default()), 100)
}

/// Returns the first line of a tool's output, and how many follow.
fn output_summary(output: &str) -> String {
    let mut lines = output.trim().lines();
    let first = one_line(lines.next().unwrap_or("no output"), 80);
    match lines.count() {
        0 => format!("-> {first}"),
        more => format!("-> {first} (and {})", count(more, "more line")),
    }
}

/// Shows the events of a run as text.
pub(super) struct HumanRenderer {
    terminal: Terminal,
    /// In a conversation, the main agent's words are printed as they arrive.
    is_conversation: bool,
    /// What has been printed of those words since its last tool call.
    streamed: String,
    is_mid_line: bool,
    /// Whether the last step that was shown was one of a flow's opening list.
    is_listing_steps: bool,
    /// The ids of the calls whose failure has already been shown as a denial.
    denied_calls: Vec<String>,
}

impl HumanRenderer {
    /// Returns a renderer that writes to `terminal`.
    pub(super) fn new(terminal: Terminal, is_conversation: bool) -> Self {
        Self {
            terminal,
            // A workflow command that came in pieces would not be noticed.
            is_conversation: is_conversation && !terminal.is_in_job(),
            streamed: String::new(),
            is_mid_line: false,
            is_listing_steps: false,
            denied_calls: Vec::new(),
        }
    }

    /// Ends the line of streamed text, if one is open.
    pub(super) fn end_line(&mut self) -> Result<()> {
        if self.is_mid_line {
            self.is_mid_line = false;
            self.terminal.stream("\n")?;
        }
        Ok(())
    }

    /// Shows one event.
    pub(super) fn show(&mut self, event: &Event) -> Result<()> {
        if !matches!(event, Event::Text { .. }) {
            self.end_line()?;
        }

        match event {
            Event::Text { speaker, text } => self.stream(speaker, text)?,
            Event::Restarted { speaker } if is_main(speaker) => self.streamed.clear(),
            Event::Message { speaker, message } => self.show_message(speaker, message),
            Event::AgentStarted {
                speaker,
                called,
                reason,
                path,
            } => {
                let mut name = speaker.name.clone();
                if QualifiedName::parse(called).last_segment() != name {
                    name += &format!(" for {called}");
                }
                self.terminal
                    .status("Agent", &format!("{name}: {reason} ({path})"));
            }
            Event::AgentFinished { speaker, stop, .. } if *stop != Stop::EndTurn => {
                self.terminal
                    .status("Stopped", &format!("{}: {stop}", speaker.name));
            }
            Event::Denied {
                tool_use_id,
                reason,
                ..
            } => {
                self.denied_calls.push(tool_use_id.clone());
                self.terminal.status("Denied", reason);
            }
            Event::Step(step) => self.show_step(step),
            Event::Notice(notice) => self.terminal.diagnostics([notice]),
            Event::Restarted { .. }
            | Event::AgentFinished { .. }
            | Event::Question(_)
            | Event::Finished(_) => {}
        }
        Ok(())
    }

    fn stream(&mut self, speaker: &Speaker, text: &str) -> Result<()> {
        if self.is_conversation && is_main(speaker) && !text.is_empty() {
            self.streamed.push_str(text);
            self.is_mid_line = !text.ends_with('\n');
            self.terminal.stream(text)?;
        }
        Ok(())
    }

    fn show_message(&mut self, speaker: &Speaker, message: &Value) {
        let Ok(message) = Message::deserialize(message) else {
            return;
        };
        let has_calls = message.calls().next().is_some();
        // The main agent's other words are its answer, or have been streamed.
        let shows_text = message.role == Role::Assistant
            && (!is_main(speaker) || (has_calls && !self.is_conversation));

        for block in message.content {
            let line = match block {
                Block::ToolUse(call) => call_summary(&call.name, &call.input),
                Block::ToolResult(result)
                    if result.is_error && !self.denied_calls.contains(&result.tool_use_id) =>
                {
                    format!("failed: {}", result.content)
                }
                Block::ToolResult(result) if self.is_conversation && !result.is_error => {
                    output_summary(&result.content)
                }
                Block::Text { text, .. } if shows_text => text,
                Block::Text { .. } | Block::ToolResult(_) | Block::Replay(_) | Block::Opaque(_) => {
                    continue;
                }
            };
            self.terminal
                .detail(&format!("{}: {}", speaker.name, one_line(&line, 200)));
        }

        if is_main(speaker) && has_calls {
            self.streamed.clear();
        }
    }

    fn show_step(&mut self, step: &Step) {
        let name = format!("{} {}", step.step, step.title);
        let terminal = self.terminal;
        match step.status {
            StepStatus::Pending => {
                if !self.is_listing_steps {
                    terminal.status("Flow", &step.flow);
                }
                terminal.detail(&format!("[ ] {name}"));
            }
            StepStatus::Started => terminal.status("Step", &format!("[>] {name}")),
            StepStatus::Retrying => {
                let reason = one_line(&step.summary, 160);
                terminal.status("Retrying", &format!("[>] {name}: {reason}"));
            }
            StepStatus::Finished => match &step.outcome {
                Some(outcome) => terminal.status("Done", &format!("[x] {name}: {outcome}")),
                None => terminal.status("Done", &format!("[x] {name}")),
            },
            StepStatus::Skipped => terminal.status("Skipped", &format!("[-] {name}")),
            StepStatus::Failed => terminal.status("Failed", &format!("[!] {name}")),
        }
        self.is_listing_steps = step.status == StepStatus::Pending;
    }

    /// Shows the end of a turn: its result, unless that was streamed, its cost, and any error.
    pub(super) fn finish(&mut self, outcome: &Outcome, session_id: &str) -> Result<()> {
        let result = outcome.result_without_findings().trim();
        if !result.is_empty() {
            if !self.streamed.contains(result) {
                self.terminal.print(result)?;
            }
            self.streamed.clear();
        }

        if outcome.requests() > 0 {
            let verb = if outcome.error.is_some() {
                "Stopped"
            } else {
                "Finished"
            };
            let total = turns_and_spent(outcome.requests(), outcome.usage, outcome.cost());
            self.terminal
                .status(verb, &format!("{total}; session {session_id:.8}"));
        }
        if outcome.agents.len() > 1 {
            for agent in &outcome.agents {
                let total = turns_and_spent(agent.requests, agent.usage, agent.cost);
                self.terminal.detail(&format!("{}: {total}", agent.name));
            }
        }

        if self.is_conversation && outcome.stop == Stop::Interrupted {
            self.terminal.detail("`/continue` resumes it");
        } else if let Some(error) = &outcome.error {
            self.terminal.error(error);
        }
        Ok(())
    }
}

fn is_main(speaker: &Speaker) -> bool {
    speaker.agent_id.is_none()
}

fn turns_and_spent(requests: u64, usage: Usage, cost: Cost) -> String {
    format!(
        "{}, {}",
        count(requests as usize, "turn"),
        spent(usage, cost)
    )
}

/// Returns the tokens of some requests, and their cost as far as that is known.
pub(in crate::cli) fn spent(usage: Usage, cost: Cost) -> String {
    let input = count(usage.input() as usize, "token");
    let tokens = format!("{input} in, {} out", usage.output_tokens);
    if cost.is_unknown() {
        tokens
    } else {
        format!("{tokens}, {cost}")
    }
}
