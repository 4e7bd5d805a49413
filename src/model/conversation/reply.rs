//! A model's whole reply to one request.

use std::collections::BTreeSet;
use std::fmt;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::block::{Block, ToolCall};
use super::usage::Usage;
use crate::sys::ids::Ids;

/// Why a model stopped writing, in the terms of the Messages API.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum StopReason {
    EndTurn,
    StopSequence,
    ToolUse,
    /// The server paused a long turn, which goes on when the conversation is sent again.
    PauseTurn,
    /// The reply reached the cap on its length.
    MaxTokens,
    Refusal,
    /// The context filled up during the reply.
    #[serde(rename = "model_context_window_exceeded")]
    ContextFull,
    /// The server could not make a call fit its tool's schema, so the reply must not be used.
    SchemaEnforcementFailed,
    /// A reason that skillpm does not know.
    #[serde(untagged)]
    Other(String),
}

impl fmt::Display for StopReason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

/// What a model answered, and what that cost.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Reply {
    pub(crate) content: Vec<Block>,
    pub(crate) stop_reason: StopReason,
    /// What the server adds about a refusal.
    pub(crate) stop_details: Option<Value>,
    pub(crate) usage: Usage,
    /// The ids of the calls whose arguments were not a JSON object.
    pub(crate) malformed_calls: BTreeSet<String>,
}

impl Reply {
    /// Returns a reply that has no content yet.
    pub(in crate::model) fn new(stop_reason: StopReason, usage: Usage) -> Self {
        Self {
            content: Vec::new(),
            stop_reason,
            stop_details: None,
            usage,
            malformed_calls: BTreeSet::new(),
        }
    }

    /// Returns its tool calls, in order.
    pub(crate) fn calls(&self) -> impl Iterator<Item = &ToolCall> {
        self.content.iter().filter_map(Block::as_call)
    }

    /// Returns its text blocks, joined.
    pub(crate) fn text(&self) -> String {
        self.content.iter().filter_map(Block::as_text).collect()
    }

    /// Returns whether it has neither words nor calls. It may have reasoning.
    pub(crate) fn is_empty(&self) -> bool {
        self.calls().next().is_none() && self.text().is_empty()
    }

    /// Makes it a refusal, if the model gave an `explanation` in the field for those.
    pub(in crate::model) fn refuse_with(&mut self, explanation: String) {
        if !explanation.is_empty() {
            self.stop_reason = StopReason::Refusal;
            self.stop_details = Some(explanation.into());
        }
    }

    /// Adds a call whose `arguments` were streamed as text, repaired so that it can be sent back.
    ///
    /// It gets an id if it has none of its own, and its input is always an object.
    pub(in crate::model) fn push_call(&mut self, mut call: ToolCall, arguments: &str, ids: &Ids) {
        if call.id.is_empty() || self.calls().any(|earlier| earlier.id == call.id) {
            call.id = ids.tool_call();
        }

        let input = if arguments.trim().is_empty() {
            Ok(call.input)
        } else {
            serde_json::from_str(arguments)
        };
        call.input = match input {
            Ok(object @ Value::Object(_)) => object,
            Ok(Value::Null) => json!({}),
            Ok(_) | Err(_) => {
                self.malformed_calls.insert(call.id.clone());
                json!({})
            }
        };
        self.content.push(Block::ToolUse(call));
    }
}
