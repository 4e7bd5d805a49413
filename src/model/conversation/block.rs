//! The content blocks of a message.
//!
//! A server may sign a block, or add fields that it needs to see again. So a block of an unknown
//! kind, and an unknown field of a known one, go back as they came.

use serde::ser::SerializeMap;
use serde::{Deserialize, Serialize, Serializer};
use serde_json::{Map, Value, json};

use super::image::Image;
use super::replay::Replay;
use crate::model::redact::{Redact, Redactor};

/// One part of a message's content, in the form of the Messages API.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub(crate) enum Block {
    Text {
        text: String,
        #[serde(flatten)]
        unknown: Map<String, Value>,
    },
    ToolUse(ToolCall),
    ToolResult(ToolResult),
    /// skillpm's own kind of block, which only one of OpenAI's protocols is sent.
    Replay(Replay),
    /// A block that skillpm does not read, such as `thinking`.
    #[serde(untagged)]
    Opaque(Value),
}

/// A model's request to run a tool.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct ToolCall {
    pub(crate) id: String,
    pub(crate) name: String,
    pub(crate) input: Value,
    #[serde(flatten)]
    pub(crate) unknown: Map<String, Value>,
}

/// The answer to a [`ToolCall`].
#[derive(Clone, Debug, PartialEq, Deserialize)]
pub(crate) struct ToolResult {
    pub(crate) tool_use_id: String,
    pub(crate) content: String,
    /// They are written after the text, as further blocks of `content`.
    #[serde(skip)]
    pub(crate) images: Vec<Image>,
    pub(crate) is_error: bool,
    #[serde(flatten)]
    pub(crate) unknown: Map<String, Value>,
}

impl Serialize for ToolResult {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut fields = serializer.serialize_map(None)?;
        fields.serialize_entry("tool_use_id", &self.tool_use_id)?;
        if self.images.is_empty() {
            fields.serialize_entry("content", &self.content)?;
        } else {
            let mut blocks = vec![json!({"type": "text", "text": self.content})];
            blocks.extend(self.images.iter().map(Image::block));
            fields.serialize_entry("content", &blocks)?;
        }
        fields.serialize_entry("is_error", &self.is_error)?;
        for (name, value) in &self.unknown {
            fields.serialize_entry(name, value)?;
        }
        fields.end()
    }
}

impl Block {
    /// Returns a block of plain text.
    pub(crate) fn text(text: impl Into<String>) -> Self {
        Self::Text {
            text: text.into(),
            unknown: Map::new(),
        }
    }

    /// Returns its text, if it is a text block.
    pub(crate) fn as_text(&self) -> Option<&str> {
        match self {
            Self::Text { text, .. } => Some(text),
            Self::ToolUse(_) | Self::ToolResult(_) | Self::Replay(_) | Self::Opaque(_) => None,
        }
    }

    /// Returns whether it is a model's reasoning, or other data that only that model can check.
    pub(crate) fn is_reasoning(&self) -> bool {
        match self {
            Self::Replay(_) => true,
            Self::Opaque(block) => {
                matches!(
                    block["type"].as_str(),
                    Some("thinking" | "redacted_thinking")
                )
            }
            Self::Text { .. } | Self::ToolUse(_) | Self::ToolResult(_) => false,
        }
    }

    /// Returns the call, if it is one.
    pub(crate) fn as_call(&self) -> Option<&ToolCall> {
        match self {
            Self::ToolUse(call) => Some(call),
            Self::Text { .. } | Self::ToolResult(_) | Self::Replay(_) | Self::Opaque(_) => None,
        }
    }

    /// Returns the tool's result, if it is one.
    pub(crate) fn as_result(&self) -> Option<&ToolResult> {
        match self {
            Self::ToolResult(result) => Some(result),
            Self::Text { .. } | Self::ToolUse(_) | Self::Replay(_) | Self::Opaque(_) => None,
        }
    }
}

impl Redact for Block {
    fn redact_with(&mut self, redactor: &Redactor) {
        match self {
            Self::Text { text, unknown } => {
                text.redact_with(redactor);
                unknown.redact_with(redactor);
            }
            Self::ToolUse(ToolCall {
                id,
                name,
                input,
                unknown,
            }) => {
                id.redact_with(redactor);
                name.redact_with(redactor);
                input.redact_with(redactor);
                unknown.redact_with(redactor);
            }
            Self::ToolResult(ToolResult {
                tool_use_id: _,
                content,
                images: _,
                is_error: _,
                unknown,
            }) => {
                content.redact_with(redactor);
                unknown.redact_with(redactor);
            }

            Self::Replay(replay) => replay.fields.redact_with(redactor),
            Self::Opaque(value) => value.redact_with(redactor),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_block_is_written_as_it_was_read() {
        for written in [
            r#"{"type":"text","text":"a"}"#,
            r#"{"type":"text","text":"a","citations":[{"url":"u"}]}"#,
            r#"{"type":"tool_use","id":"1","name":"Read","input":{"z":1,"a":2},"caller":"x"}"#,
            r#"{"type":"tool_result","tool_use_id":"1","content":"a","is_error":false}"#,
            r#"{"type":"tool_result","tool_use_id":"1","content":[{"type":"image"}]}"#,
            r#"{"signature":"s","thinking":"hm","type":"thinking"}"#,
        ] {
            let block: Block = serde_json::from_str(written).unwrap();
            assert_eq!(serde_json::to_string(&block).unwrap(), written);
        }
    }

    #[test]
    fn a_call_with_an_unknown_field_is_still_a_call() {
        let written = r#"{"type":"tool_use","id":"1","name":"Read","input":{},"caller":"x"}"#;
        let block: Block = serde_json::from_str(written).unwrap();
        assert_eq!(block.as_call().unwrap().name, "Read");
    }
}
