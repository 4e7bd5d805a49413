//! One reply in a scenario's script.

use std::collections::BTreeMap;

use serde::Deserialize;

use super::fact::Pattern;
use crate::support::*;

/// A reply of the model, in one of the forms that a script may give it.
#[derive(Clone, Deserialize)]
#[serde(try_from = "Value")]
pub enum Turn {
    Message(Message),
    Error(HttpError),
}

impl Turn {
    /// Returns the calls that the reply makes.
    pub fn calls(&self) -> &[ScriptedCall] {
        match self {
            Self::Message(message) => &message.calls,
            Self::Error(_) => &[],
        }
    }
}

/// The form is told by a key, so that a misspelt field gets an error which names it.
impl TryFrom<Value> for Turn {
    type Error = serde_json::Error;

    fn try_from(table: Value) -> serde_json::Result<Self> {
        if table.get("status").is_some() {
            serde_json::from_value(table).map(Self::Error)
        } else if table.get("tool").is_some() || table.get("bash").is_some() {
            serde_json::from_value(json!({"calls": [table]})).map(Self::Message)
        } else {
            serde_json::from_value(table).map(Self::Message)
        }
    }
}

/// A reply that the API gives with status 200.
#[derive(Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Message {
    pub thinking: Option<String>,
    pub say: Option<String>,
    pub calls: Vec<ScriptedCall>,
    pub stop: Option<String>,
}

/// A refusal by the API.
#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct HttpError {
    pub status: u16,
    /// The `error` object of the body.
    pub error: Value,
    #[serde(default)]
    pub headers: BTreeMap<String, String>,
}

/// A call of a tool, and what the client makes of it.
#[derive(Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ScriptedCall {
    tool: String,
    input: serde_json::Map<String, Value>,
    bash: Option<String>,
    /// Fields of the input that are taken from earlier results, such as the id of a task.
    #[serde(rename = "from-results")]
    from_results: BTreeMap<String, Pattern>,
    pub is: CallOutcome,
    pub has: Vec<Pattern>,
    pub lacks: Vec<Pattern>,
    pub differs: Option<String>,
}

impl ScriptedCall {
    /// Returns the call that the model makes.
    pub fn call(&self) -> Call {
        let input = Value::Object(self.input.clone());
        match &self.bash {
            Some(command) => tool("Bash", input).with("command", command),
            None => tool(&self.tool, input),
        }
    }

    /// Returns that call, with the fields that it takes from the text of the conversation so far.
    pub fn call_after(&self, conversation: &str) -> Call {
        let mut call = self.call();
        for (field, Pattern(pattern)) in &self.from_results {
            if let Some(found) = pattern.captures_iter(conversation).last() {
                call = call.with(field, &found[1]);
            }
        }
        call
    }
}

/// How a call ended.
#[derive(Clone, Copy, Default, Deserialize, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum CallOutcome {
    #[default]
    Ok,
    /// The run lists it in `permission_denials`.
    Denied,
    /// Its result is any other error.
    Failed,
    /// No request holds a result for it.
    Unanswered,
}

/// Returns the id of an agent's call, where `number` counts that agent's calls from 1.
pub fn call_id(agent: &str, number: usize) -> String {
    format!("toolu_{agent}_{number}")
}
