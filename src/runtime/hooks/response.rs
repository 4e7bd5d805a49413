//! What the hooks of one event ask for together, from their exit statuses and their output.

use std::fmt;

use serde_json::Value;

use super::event::HookEventName;
use super::output::{DecisionWord, HookOutput};
use crate::base::code::Code;
use crate::base::diagnostic::Diagnostic;
use crate::runtime::stop::{Halt, Stop};
use crate::runtime::workspace::{ProcessExit, ProcessOutput};

/// The exit status by which a hook blocks.
const BLOCKING_STATUS: i32 = 2;

/// What hooks decide about an action. A case further down overrules those above it.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) enum HookDecision {
    #[default]
    Undecided,
    /// The call is approved, as by an allow rule.
    Allow,
    /// The user must be asked, even if a rule approves the call.
    Ask,
    /// The action may not go ahead, or the agent may not stop, for this reason.
    Block(String),
}

/// The joint answer of the hooks that ran for one event.
#[derive(Debug, Default)]
pub(crate) struct HookResponse {
    pub(crate) decision: HookDecision,
    /// What the tool is to get in place of the model's input.
    pub(crate) updated_input: Option<Value>,
    /// What the model is to get in place of the tool's response.
    pub(crate) updated_output: Option<Value>,
    /// Text for the model.
    pub(crate) context: Vec<String>,
    /// Why the whole run is to end.
    pub(crate) halt: Option<Halt>,
}

/// Which hook an answer is from.
#[derive(Clone, Copy)]
pub(super) struct HookLabel<'a> {
    pub(super) event: HookEventName,
    pub(super) package: &'a str,
}

impl fmt::Display for HookLabel<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "the {} hook of `{}`", self.event, self.package)
    }
}

impl HookResponse {
    /// Fails if a hook has ended the run.
    pub(crate) fn or_halt(mut self) -> Result<Self, Halt> {
        match self.halt.take() {
            Some(halt) => Err(halt),
            None => Ok(self),
        }
    }

    /// Returns the reason for which a hook blocked the action, if one did.
    pub(crate) fn block_reason(&self) -> Option<&str> {
        match &self.decision {
            HookDecision::Block(reason) => Some(reason),
            HookDecision::Undecided | HookDecision::Allow | HookDecision::Ask => None,
        }
    }

    /// Blocks the action for `reason`, unless it is blocked for another already.
    pub(super) fn block_if_open(&mut self, reason: String) {
        if self.block_reason().is_none() {
            self.decision = HookDecision::Block(reason);
        }
    }

    /// Takes in one hook's answer, and adds to `notices` what it has for the user.
    ///
    /// Its JSON is obeyed whatever its exit status. The error says how the hook failed.
    pub(super) fn add(
        &mut self,
        hook: HookLabel,
        process: &ProcessOutput,
        notices: &mut Vec<Diagnostic>,
    ) -> Result<(), String> {
        let stderr = &process.stderr;
        if process.exit == ProcessExit::Code(BLOCKING_STATUS) {
            self.decision = HookDecision::Block(stderr.trim().to_owned());
        }

        let stdout = process.stdout.trim().trim_start_matches('\u{feff}');
        match serde_json::from_str(stdout) {
            Ok(object @ Value::Object(_)) => {
                let output = serde_json::from_value(object).map_err(|error| error.to_string())?;
                self.obey(hook, output, notices)?;
            }
            _ if process.exit != ProcessExit::Code(0) || stdout.is_empty() => {}
            _ if hook.event.takes_plain_text() => self.context.push(stdout.to_owned()),
            Err(error) if stdout.starts_with('{') => {
                return Err(format!("its output is not JSON ({error})"));
            }
            _ => {}
        }

        match process.exit {
            ProcessExit::Code(0 | BLOCKING_STATUS) => Ok(()),
            ProcessExit::Code(code) => Err(format!("exit status {code}. {stderr}")),
            ProcessExit::Signal => Err(format!("a signal ended it. {stderr}")),
            ProcessExit::TimedOut => Err("it timed out".to_owned()),
        }
    }

    fn obey(
        &mut self,
        hook: HookLabel,
        output: HookOutput,
        notices: &mut Vec<Diagnostic>,
    ) -> Result<(), String> {
        if let Some(message) = output.system_message {
            let message = format!("`{}`: {message}", hook.package);
            notices.push(Diagnostic::note(Code::HookMessage, message));
        }
        if output.should_continue == Some(false) {
            let reason = output.stop_reason.as_deref().unwrap_or("it gave no reason");
            let message = format!("{hook} stopped the run: {reason}");
            let error = Diagnostic::error(Code::HookFailed, message);
            self.halt = Some(Halt::fatal(Stop::Hook, error));
        }

        let specific = output.specific;
        self.context.extend(specific.additional_context);
        if let Some(input) = specific.updated_input {
            self.updated_input = Some(input.into());
        }
        if let Some(replaced) = specific
            .updated_tool_output
            .or(specific.updated_mcp_tool_output)
        {
            self.updated_output = Some(replaced);
        }

        let reason = specific.permission_decision_reason.or(output.reason);
        let mut understood = Ok(());
        for word in [output.decision, specific.permission_decision] {
            match word {
                Some(DecisionWord::Allow) => self.allow(),
                Some(DecisionWord::Ask) => self.ask(),
                Some(DecisionWord::Block) => match &reason {
                    Some(reason) => self.decision = HookDecision::Block(reason.clone()),
                    None => self.block_if_open(String::new()),
                },
                Some(DecisionWord::Unknown(word)) => {
                    understood = Err(format!("`{word}` is not a decision"));
                }
                None => {}
            }
        }
        understood
    }

    fn allow(&mut self) {
        if self.decision == HookDecision::Undecided {
            self.decision = HookDecision::Allow;
        }
    }

    fn ask(&mut self) {
        if self.block_reason().is_none() {
            self.decision = HookDecision::Ask;
        }
    }
}
