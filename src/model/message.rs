//! A conversation, in the Messages API's blocks. They stay raw JSON, so that signed and unknown blocks
//! go back exactly as they came.

use std::collections::BTreeSet;
use std::ops::AddAssign;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Role {
    User,
    Assistant,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Message {
    pub(crate) role: Role,
    pub(crate) content: Vec<Value>,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Call {
    pub(crate) id: String,
    pub(crate) name: String,
    pub(crate) input: Value,
}

pub(crate) fn text_block(text: &str) -> Value {
    json!({"type": "text", "text": text})
}

pub(crate) fn result_block(tool_use_id: &str, content: &str, is_error: bool) -> Value {
    json!({"type": "tool_result", "tool_use_id": tool_use_id, "content": content, "is_error": is_error})
}

const BLANK: &str = "(empty)";

impl Message {
    /// The API refuses a blank message, so blank text becomes a word that says so.
    pub(crate) fn new(role: Role, text: &str) -> Self {
        Self {
            role,
            content: vec![text_block(if text.trim().is_empty() {
                BLANK
            } else {
                text
            })],
        }
    }

    /// Its text, less the word that stands in for none.
    pub(crate) fn words(&self) -> String {
        Some(self.text())
            .filter(|text| text != BLANK)
            .unwrap_or_default()
    }

    pub(crate) fn blocks(&self, kind: &'static str) -> impl Iterator<Item = &Value> {
        self.content
            .iter()
            .filter(move |block| block["type"] == kind)
    }

    pub(crate) fn text(&self) -> String {
        self.blocks("text")
            .filter_map(|block| block["text"].as_str())
            .collect::<Vec<_>>()
            .join("\n\n")
    }

    pub(crate) fn calls(&self) -> Vec<Call> {
        let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
        self.blocks("tool_use")
            .map(|block| Call {
                id: text(&block["id"]),
                name: text(&block["name"]),
                input: block["input"].clone(),
            })
            .collect()
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct ToolSpec {
    pub(crate) name: String,
    pub(crate) description: String,
    pub(crate) input_schema: Value,
}

#[derive(Clone, Copy)]
pub(crate) struct Request<'a> {
    pub(crate) system: &'a str,
    pub(crate) tools: &'a [ToolSpec],
    pub(crate) messages: &'a [Message],
    /// What is left of the run's budget.
    pub(crate) max_tokens: Option<u64>,
    /// A JSON Schema that the reply must fit, on a server that can enforce one.
    pub(crate) schema: Option<&'a Value>,
}

/// Tokens, as the model's server counted them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Usage {
    /// Input that was neither read from nor written to the cache.
    pub input_tokens: u64,
    /// Input that was written to the cache.
    pub cache_creation_input_tokens: u64,
    /// Input that was read from the cache.
    pub cache_read_input_tokens: u64,
    /// Output, thinking included.
    pub output_tokens: u64,
}

impl Usage {
    pub(crate) fn input(&self) -> u64 {
        self.input_tokens
            .saturating_add(self.cache_creation_input_tokens)
            .saturating_add(self.cache_read_input_tokens)
    }

    pub(crate) fn total(&self) -> u64 {
        self.input().saturating_add(self.output_tokens)
    }
}

impl AddAssign for Usage {
    fn add_assign(&mut self, other: Self) {
        self.input_tokens = self.input_tokens.saturating_add(other.input_tokens);
        self.cache_creation_input_tokens = self
            .cache_creation_input_tokens
            .saturating_add(other.cache_creation_input_tokens);
        self.cache_read_input_tokens = self
            .cache_read_input_tokens
            .saturating_add(other.cache_read_input_tokens);
        self.output_tokens = self.output_tokens.saturating_add(other.output_tokens);
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Reply {
    pub(crate) content: Vec<Value>,
    /// In the Messages API's words.
    pub(crate) stop_reason: String,
    pub(crate) stop_details: Option<Value>,
    pub(crate) usage: Usage,
    /// The ids of calls whose arguments were not a JSON object.
    pub(crate) malformed: BTreeSet<String>,
}

impl Reply {
    /// Adds a call whose arguments arrived as text. No text means no arguments.
    pub(super) fn push_call(&mut self, mut block: Value, arguments: &str) {
        if block["id"]
            .as_str()
            .is_none_or(|id| id.is_empty() || self.content.iter().any(|other| other["id"] == id))
        {
            block["id"] = format!("call_{}", uuid::Uuid::new_v4().simple()).into();
        }
        if !arguments.trim().is_empty() {
            block["input"] = serde_json::from_str(arguments).unwrap_or(Value::Bool(false));
        }
        if !block["input"].is_object() {
            self.malformed.extend(
                block["id"]
                    .as_str()
                    .filter(|_| !block["input"].is_null())
                    .map(str::to_owned),
            );
            block["input"] = json!({});
        }
        self.content.push(block);
    }
}
