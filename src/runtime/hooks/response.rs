//! What hooks answer: their exit status and their JSON, read as Claude Code reads them.

use serde_json::Value;

use crate::base::code::Code;
use crate::base::diagnostic::{Diagnostic, Result};
use crate::base::text::one_line;
use crate::formats::package::extension::Hook;
use crate::runtime::event::{Halt, Stop};
use crate::runtime::process::Finished;

/// The exit status by which a hook blocks.
const BLOCKS: i32 = 2;

/// The events at which `"onFailure": "block"` has something to block.
const GUARDED_EVENTS: [&str; 3] = ["UserPromptSubmit", "PreToolUse", "PostToolUse"];

/// What the hooks of one event asked for, together.
#[derive(Default)]
pub(in crate::runtime) struct Response {
    /// Why the action may not go ahead, or the agent may not stop.
    pub(in crate::runtime) block: Option<String>,
    /// `Some(true)` approves a tool call, and `Some(false)` insists on asking.
    pub(in crate::runtime) approves: Option<bool>,
    /// What the tool is to get in place of the model's input.
    pub(in crate::runtime) input: Option<Value>,
    /// What the model is to get in place of the tool's response.
    pub(in crate::runtime) output: Option<Value>,
    /// Text for the model.
    pub(in crate::runtime) context: Vec<String>,
    /// Why the whole run is to end.
    pub(in crate::runtime) halt: Option<Halt>,
}

impl Response {
    /// Takes in how one hook of `package` ended, and returns what to tell the user.
    pub(super) fn add(
        &mut self,
        package: &str,
        hook: &Hook,
        ended: Result<Finished>,
    ) -> Vec<Diagnostic> {
        let mut notices = Vec::new();
        let failure = match ended {
            // A hook that Claude Code does not wait for has no say in what happens.
            Ok(_) if hook.detached => None,
            Ok(finished) => self
                .read(package, &hook.event, &finished, &mut notices)
                .err(),
            Err(error) => Some(error.to_string()),
        };
        let Some(failure) = failure else {
            return notices;
        };

        let message = format!(
            "the {} hook of `{package}` failed: {}",
            hook.event,
            one_line(&failure, 300)
        );
        let fails_closed = hook.on_failure.as_deref() == Some("block") && !hook.detached;
        if fails_closed && GUARDED_EVENTS.contains(&hook.event.as_str()) {
            self.block
                .get_or_insert_with(|| format!("{message} (its `onFailure` is `block`)"));
        }
        notices.push(Diagnostic::warning(Code::Todo, message));
        notices
    }

    /// Obeys a hook's output, whatever its exit status. The error says how the hook failed.
    fn read(
        &mut self,
        package: &str,
        event: &str,
        finished: &Finished,
        notices: &mut Vec<Diagnostic>,
    ) -> Result<(), String> {
        if finished.code == Some(BLOCKS) {
            self.block = Some(finished.stderr.trim().to_owned());
        }

        let stdout = finished.stdout.trim().trim_start_matches('\u{feff}');
        let takes_text = matches!(event, "SessionStart" | "UserPromptSubmit");
        match serde_json::from_str::<Value>(stdout) {
            Ok(output) if output.is_object() => {
                if let Some(message) = text(&output["systemMessage"]) {
                    notices.push(Diagnostic::note(
                        Code::Todo,
                        format!("`{package}`: {message}"),
                    ));
                }
                self.obey(package, event, &output)?;
            }
            _ if finished.code != Some(0) || stdout.is_empty() => {}
            _ if takes_text => self.context.push(stdout.to_owned()),
            Err(error) if stdout.starts_with('{') => {
                return Err(format!("its output is not JSON ({error})"));
            }
            _ => {}
        }

        match finished.code {
            Some(0 | BLOCKS) => Ok(()),
            Some(code) => Err(format!("exit status {code}. {}", finished.stderr)),
            None if finished.timed_out => Err("it timed out".to_owned()),
            None => Err(format!("a signal ended it. {}", finished.stderr)),
        }
    }

    fn obey(&mut self, package: &str, event: &str, output: &Value) -> Result<(), String> {
        if output["continue"] == false {
            let reason =
                text(&output["stopReason"]).unwrap_or_else(|| "it gave no reason".to_owned());
            let message = format!("the {event} hook of `{package}` stopped the run: {reason}");
            self.halt = Some(Halt::fatal(
                Stop::Hook,
                Diagnostic::error(Code::Todo, message),
            ));
        }

        let specific = &output["hookSpecificOutput"];
        self.context.extend(text(&specific["additionalContext"]));
        if specific["updatedInput"].is_object() {
            self.input = Some(specific["updatedInput"].clone());
        }
        for key in ["updatedMCPToolOutput", "updatedToolOutput"] {
            if !specific[key].is_null() {
                self.output = Some(specific[key].clone());
            }
        }

        let reason = text(&specific["permissionDecisionReason"]).or(text(&output["reason"]));
        let mut understood = Ok(());
        for decision in [&output["decision"], &specific["permissionDecision"]] {
            match decision.as_str() {
                // `defer` leaves the call to a caller of Claude Code, and here there is none.
                Some("deny" | "block" | "defer") => {
                    self.block = reason.clone().or(self.block.take()).or(Some(String::new()));
                }
                Some("allow" | "approve") => self.approves = self.approves.or(Some(true)),
                Some("ask") => self.approves = Some(false),
                Some(other) => understood = Err(format!("`{other}` is not a decision")),
                None => {}
            }
        }
        understood
    }
}

/// The string in `value`, unless it is blank.
fn text(value: &Value) -> Option<String> {
    value
        .as_str()
        .filter(|text| !text.trim().is_empty())
        .map(str::to_owned)
}
