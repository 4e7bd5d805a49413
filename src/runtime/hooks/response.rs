//! What the hooks of one event ask for together, from their exit statuses and their output.

use std::fmt;

use serde_json::Value;

use super::event::HookEventName;
use super::output::{DecisionWord, HookOutput, PermissionAnswer};
use crate::base::code::Code;
use crate::base::diagnostic::Diagnostic;
use crate::model::Redactor;
use crate::runtime::stop::{Halt, Stop};
use crate::runtime::truncate::{MAX_OUTPUT_BYTES, truncate_middle};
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
#[derive(Clone)]
pub(super) struct HookLabel {
    pub(super) event: HookEventName,
    /// Who declares it, as that stands in a sentence.
    pub(super) owner: String,
}

impl fmt::Display for HookLabel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "the {} hook of {}", self.event, self.owner)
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

    /// Returns all that the hooks have for the model: their context, and why they blocked `event`.
    pub(crate) fn feedback(&self, event: HookEventName) -> Vec<String> {
        let mut texts = self.context.clone();
        if let Some(reason) = self.block_reason() {
            texts.push(format!("{event} hook: {reason}"));
        }
        texts
    }

    /// Blocks the action for `reason`, besides any for which it is blocked already.
    pub(super) fn block(&mut self, reason: &str) {
        let mut reasons = vec![self.block_reason().unwrap_or_default(), reason];
        reasons.retain(|reason| !reason.is_empty());
        self.decision = HookDecision::Block(reasons.join("\n"));
    }

    /// Cuts the text for the model down to size.
    pub(super) fn truncate(&mut self, redactor: &Redactor) {
        let mut texts = Vec::from_iter(&mut self.context);
        if let HookDecision::Block(reason) = &mut self.decision {
            texts.push(reason);
        }
        for text in texts {
            *text = truncate_middle(&redactor.redact_text(text.as_str()), MAX_OUTPUT_BYTES);
        }
    }

    /// Takes in one hook's answer, and adds to `notices` what it has for the user.
    ///
    /// Its JSON is obeyed whatever its exit status. The error says how the hook failed.
    pub(super) fn add(
        &mut self,
        hook: &HookLabel,
        process: &ProcessOutput,
        notices: &mut Vec<Diagnostic>,
    ) -> Result<(), String> {
        let stderr = &process.stderr;
        let stdout = process.stdout.trim().trim_start_matches('\u{feff}');
        let mut output = HookOutput::default();
        match serde_json::from_str(stdout) {
            Ok(object @ Value::Object(_)) => {
                output = serde_json::from_value(object).map_err(|error| error.to_string())?;
            }
            _ if process.exit != ProcessExit::Code(0) || stdout.is_empty() => {}
            _ if hook.event.takes_plain_text() => self.context.push(stdout.to_owned()),
            Err(error) if stdout.starts_with('{') => {
                return Err(format!("its output is not JSON ({error})"));
            }
            _ => {}
        }

        if process.exit == ProcessExit::Code(BLOCKING_STATUS) && !output.blocks_with_reason() {
            self.block(stderr.trim());
        }
        self.obey(hook, output, notices)?;

        match process.exit {
            ProcessExit::Code(0 | BLOCKING_STATUS) => Ok(()),
            ProcessExit::Code(code) => Err(format!("exit status {code}. {stderr}")),
            ProcessExit::Signal => Err(format!("a signal ended it. {stderr}")),
            ProcessExit::TimedOut => Err("it timed out".to_owned()),
        }
    }

    fn obey(
        &mut self,
        hook: &HookLabel,
        output: HookOutput,
        notices: &mut Vec<Diagnostic>,
    ) -> Result<(), String> {
        if let Some(message) = &output.system_message {
            let message = format!("{}: {message}", hook.owner);
            notices.push(Diagnostic::note(Code::HookMessage, message));
        }
        if output.should_continue == Some(false) {
            self.stop_run(hook, output.stop_reason.as_deref());
        }
        let words = [&output.decision, &output.specific.permission_decision];
        let understood = self.decide(words.into_iter().flatten(), output.explanation());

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
        if hook.event == HookEventName::PermissionRequest {
            self.answer_for_user(hook, specific.permission_answer)?;
        }
        understood
    }

    fn answer_for_user(
        &mut self,
        hook: &HookLabel,
        answer: PermissionAnswer,
    ) -> Result<(), String> {
        if let Some(input) = answer.updated_input {
            self.updated_input = Some(input.into());
        }
        if answer.interrupt && answer.behavior == Some(DecisionWord::Block) {
            self.stop_run(hook, answer.message.as_deref());
        }
        self.decide(answer.behavior.iter(), answer.message.as_deref())
    }

    /// Takes in the `words` of one hook. The error names one that is no decision.
    fn decide<'a>(
        &mut self,
        words: impl Iterator<Item = &'a DecisionWord>,
        mut reason: Option<&str>,
    ) -> Result<(), String> {
        let mut understood = Ok(());
        for word in words {
            match word {
                DecisionWord::Allow => self.allow(),
                DecisionWord::Ask => self.ask(),
                DecisionWord::Block => self.block(reason.take().unwrap_or_default()),
                DecisionWord::Unknown(word) => {
                    understood = Err(format!("`{word}` is not a decision"));
                }
            }
        }
        understood
    }

    fn stop_run(&mut self, hook: &HookLabel, reason: Option<&str>) {
        let reason = reason.unwrap_or("it gave no reason");
        let message = format!("{hook} stopped the run: {reason}");
        let error = Diagnostic::error(Code::HookFailed, message);
        self.halt = Some(Halt::fatal(Stop::Hook, error));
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
