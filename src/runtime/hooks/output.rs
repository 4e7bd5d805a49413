//! The JSON that a hook may print.
//!
//! A field of the wrong type counts as absent. It must not cost the hook a denial beside it.

use serde::de::DeserializeOwned;
use serde::{Deserialize, Deserializer};
use serde_json::{Map, Value};

/// What one hook printed.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct HookOutput {
    /// `false` ends the whole run.
    #[serde(rename = "continue", deserialize_with = "lenient")]
    pub(super) should_continue: Option<bool>,
    #[serde(deserialize_with = "non_blank")]
    pub(super) stop_reason: Option<String>,
    /// Text for the user.
    #[serde(deserialize_with = "non_blank")]
    pub(super) system_message: Option<String>,
    #[serde(deserialize_with = "lenient")]
    pub(super) decision: Option<DecisionWord>,
    #[serde(deserialize_with = "non_blank")]
    pub(super) reason: Option<String>,
    #[serde(rename = "hookSpecificOutput", deserialize_with = "lenient")]
    pub(super) specific: SpecificOutput,
}

impl HookOutput {
    /// Returns the reason that goes with a decision to block.
    fn block_reason(&self) -> Option<&str> {
        let specific = self.specific.permission_decision_reason.as_deref();
        specific.or(self.reason.as_deref())
    }

    /// Returns what the model is told of a block. Hookify gives its reason only as text for the user.
    pub(super) fn explanation(&self) -> Option<&str> {
        self.block_reason().or(self.system_message.as_deref())
    }

    /// Returns whether it blocks, and says why.
    pub(super) fn blocks_with_reason(&self) -> bool {
        let words = [&self.decision, &self.specific.permission_decision];
        words.contains(&&Some(DecisionWord::Block)) && self.block_reason().is_some()
    }
}

/// Returns what follows the first line of `stdout`, if by that line the hook asks not to be waited for.
pub(super) fn after_async_line(stdout: &str) -> Option<&str> {
    let (first, rest) = stdout.split_once('\n').unwrap_or((stdout, ""));
    let announced: Value = serde_json::from_str(first).ok()?;
    if announced["async"] == true {
        Some(rest)
    } else {
        None
    }
}

/// Returns the `systemMessage` in `stdout`, if that is JSON and has one.
pub(super) fn system_message(stdout: &str) -> Option<String> {
    serde_json::from_str::<HookOutput>(stdout)
        .ok()?
        .system_message
}

/// The fields that have a meaning only for some events.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct SpecificOutput {
    /// Text for the model.
    #[serde(deserialize_with = "non_blank")]
    pub(super) additional_context: Option<String>,
    #[serde(deserialize_with = "lenient")]
    pub(super) permission_decision: Option<DecisionWord>,
    #[serde(deserialize_with = "non_blank")]
    pub(super) permission_decision_reason: Option<String>,
    #[serde(deserialize_with = "lenient")]
    pub(super) updated_input: Option<Map<String, Value>>,
    pub(super) updated_tool_output: Option<Value>,
    /// The older name of `updated_tool_output`.
    #[serde(rename = "updatedMCPToolOutput")]
    pub(super) updated_mcp_tool_output: Option<Value>,
    #[serde(rename = "decision", deserialize_with = "lenient")]
    pub(super) permission_answer: PermissionAnswer,
}

/// What a `PermissionRequest` hook answers in the user's place.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct PermissionAnswer {
    #[serde(deserialize_with = "lenient")]
    pub(super) behavior: Option<DecisionWord>,
    #[serde(deserialize_with = "lenient")]
    pub(super) updated_input: Option<Map<String, Value>>,
    /// The reason for a denial.
    #[serde(deserialize_with = "non_blank")]
    pub(super) message: Option<String>,
    /// Whether a denial also ends the run.
    #[serde(deserialize_with = "lenient")]
    pub(super) interrupt: bool,
}

/// A decision as a hook spells it.
#[derive(PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum DecisionWord {
    #[serde(alias = "approve")]
    Allow,
    Ask,
    /// `defer` leaves the call to whoever started Claude Code, and here there is nobody.
    #[serde(alias = "deny", alias = "defer")]
    Block,
    #[serde(untagged)]
    Unknown(String),
}

fn lenient<'de, D: Deserializer<'de>, T: DeserializeOwned + Default>(
    deserializer: D,
) -> Result<T, D::Error> {
    let value = Value::deserialize(deserializer)?;
    Ok(serde_json::from_value(value).unwrap_or_default())
}

fn non_blank<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<String>, D::Error> {
    let text: Option<String> = lenient(deserializer)?;
    Ok(text.filter(|text| !text.trim().is_empty()))
}
