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
}

/// A decision as a hook spells it.
#[derive(Deserialize)]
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
