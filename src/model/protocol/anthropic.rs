//! The Anthropic Messages API: the request's body, and the stream's events.

use std::collections::BTreeMap;

use serde::Serialize;
use serde_json::{Map, Value, json};

use super::route::Route;
use crate::model::claude::{ClaudeLimits, DEFAULT_MAX_TOKENS};
use crate::model::conversation::{Block, Message, Reply, Request, Role, StopReason, Usage};
use crate::sys::ids::Ids;

/// The version of the API that these requests are written for.
pub(super) const VERSION: &str = "2026-10-21";

/// Returns the body of `request`, but for its conversation.
///
/// It has no sampling fields, `tool_choice` or `thinking`, because newer models refuse them.
pub(super) fn fields(route: &Route, request: &Request) -> Value {
    let mut body = json!({
        "model": route.model_id,
        "max_tokens": max_tokens(route, request),
        "stream": true,
        "system": [{"type": "text", "text": request.system, "cache_control": cache_mark()}],
        "messages": [],
    });
    if !request.tools.is_empty() {
        body["tools"] = json!(request.tools);
    }
    if let Some(effort) = route.effort(request) {
        body["output_config"] = json!({"effort": effort});
    }
    body
}

/// A message as it is sent, without the blocks that are for other protocols.
#[derive(Serialize)]
pub(super) struct SentMessage<'a> {
    role: Role,
    content: Vec<&'a Block>,
}

/// Translates a message that is not the last.
pub(super) fn item(message: &Message) -> SentMessage<'_> {
    SentMessage {
        role: message.role,
        content: message.blocks_without_replay().collect(),
    }
}

/// Translates the last message. With its last block marked, the next request finds all of this one
/// in the server's cache.
pub(super) fn last_item(message: &Message) -> Value {
    let mut sent = json!(item(message));
    if let Some(blocks) = sent["content"].as_array_mut()
        && let Some(block) = blocks.last_mut()
        && matches!(block["type"].as_str(), Some("text" | "tool_result"))
    {
        block["cache_control"] = cache_mark();
    }
    sent
}

fn cache_mark() -> Value {
    json!({"type": "ephemeral"})
}

/// Under a budget, replies get the smaller default, so that more requests fit in it at once.
fn max_tokens(route: &Route, request: &Request) -> u64 {
    let configured = route.profile.max_output_tokens;
    match request.max_tokens {
        Some(budgeted) => configured.unwrap_or(DEFAULT_MAX_TOKENS).min(budgeted),
        None => configured.unwrap_or(ClaudeLimits::of(route.model_id).max_tokens),
    }
}

/// A block of which more may arrive.
struct PartialBlock {
    /// A JSON object.
    fields: Value,
    /// The text of its input so far, which is not JSON until it is whole.
    input_json: String,
}

impl PartialBlock {
    /// Applies a `content_block_delta`, and returns any text that it adds to the reply.
    fn extend<'a>(&mut self, delta: &'a Value) -> Option<&'a str> {
        match delta["type"].as_str()? {
            "text_delta" => {
                self.append("text", delta);
                return delta["text"].as_str();
            }
            "input_json_delta" => self.input_json.push_str(delta["partial_json"].as_str()?),
            "thinking_delta" => self.append("thinking", delta),
            "signature_delta" => self.append("signature", delta),
            "citations_delta" => match self.fields["citations"].as_array_mut() {
                Some(citations) => citations.push(delta["citation"].clone()),
                None => self.fields["citations"] = json!([delta["citation"]]),
            },
            _ => {}
        }
        None
    }

    /// Appends the text of `field` in `delta` to the block's field of the same name.
    fn append(&mut self, field: &str, delta: &Value) {
        let Some(added) = delta[field].as_str() else {
            return;
        };
        match &mut self.fields[field] {
            Value::String(text) => text.push_str(added),
            absent => *absent = added.into(),
        }
    }

    /// Adds the finished block to `reply`, unless it is blank text, which the API would refuse.
    fn add_to(mut self, reply: &mut Reply, ids: &Ids) {
        if self.fields["type"] == "tool_use" {
            // A call must be answered, so it has to be read as one whatever these two hold.
            for field in ["id", "name"] {
                if !self.fields[field].is_string() {
                    self.fields[field] = "".into();
                }
            }
        } else if self.fields["type"] == "text" {
            let text = self.fields["text"].as_str().unwrap_or_default();
            if text.trim().is_empty() {
                return;
            }
        } else if let Ok(input) = serde_json::from_str(&self.input_json) {
            self.fields["input"] = input;
        }

        match serde_json::from_value(self.fields.clone()) {
            Ok(Block::ToolUse(call)) => reply.push_call(call, &self.input_json, ids),
            Ok(block) => reply.content.push(block),
            Err(_) => reply.content.push(Block::Opaque(self.fields)),
        }
    }
}

/// Puts a reply together from the events of its stream.
#[derive(Default)]
pub(super) struct MessageDecoder {
    /// The blocks by their index, since some servers let them overlap.
    blocks: BTreeMap<u64, PartialBlock>,
    usage: Map<String, Value>,
    stop_reason: Option<StopReason>,
    stop_details: Option<Value>,
    is_complete: bool,
}

impl MessageDecoder {
    /// Takes one event, and returns any text that it adds. Unknown events are skipped.
    pub(super) fn push<'a>(&mut self, event: &'a Value) -> Option<&'a str> {
        let index = event["index"].as_u64().unwrap_or_default();
        let delta = &event["delta"];
        match event["type"].as_str()? {
            "message_start" => self.update_usage(&event["message"]["usage"]),
            "content_block_start" => self.start_block(index, &event["content_block"]),
            "content_block_delta" => return self.blocks.get_mut(&index)?.extend(delta),
            "message_delta" => {
                self.update_usage(&event["usage"]);
                self.set_stop_reason(delta);
            }
            "message_stop" => self.is_complete = true,
            _ => {}
        }
        None
    }

    /// Takes a message that was not streamed, and returns its text.
    pub(super) fn push_whole(&mut self, message: &Value) -> String {
        let Some(blocks) = message["content"].as_array() else {
            return String::new();
        };
        for (index, block) in (0..).zip(blocks) {
            self.start_block(index, block);
        }
        self.update_usage(&message["usage"]);
        self.set_stop_reason(message);
        self.is_complete = true;

        let texts = blocks.iter().filter_map(|block| block["text"].as_str());
        texts.collect()
    }

    fn start_block(&mut self, index: u64, fields: &Value) {
        if fields.is_object() {
            let block = PartialBlock {
                fields: fields.clone(),
                input_json: String::new(),
            };
            self.blocks.insert(index, block);
        }
    }

    fn set_stop_reason(&mut self, fields: &Value) {
        if let Ok(reason) = serde_json::from_value(fields["stop_reason"].clone()) {
            self.stop_reason = Some(reason);
            self.stop_details = match &fields["stop_details"] {
                Value::Null => None,
                details => Some(details.clone()),
            };
        }
    }

    /// Counts are cumulative, so a later one replaces an earlier.
    fn update_usage(&mut self, usage: &Value) {
        for (name, count) in usage.as_object().into_iter().flatten() {
            if count.is_u64() {
                self.usage.insert(name.clone(), count.clone());
            }
        }
    }

    /// Returns the tokens that have been counted so far.
    pub(super) fn usage(&self) -> Usage {
        serde_json::from_value(self.usage.clone().into()).unwrap_or_default()
    }

    /// Returns whether the stream has said that the reply is whole.
    pub(super) fn is_complete(&self) -> bool {
        self.is_complete
    }

    /// Returns the reply, or `None` if the stream was cut short.
    pub(super) fn finish(self, ids: &Ids) -> Option<Reply> {
        if !self.is_complete {
            return None;
        }

        let usage = self.usage();
        let stop_reason = self.stop_reason.unwrap_or(StopReason::Other(String::new()));
        let mut reply = Reply::new(stop_reason, usage);
        reply.stop_details = self.stop_details;
        for block in self.blocks.into_values() {
            block.add_to(&mut reply, ids);
        }
        Some(reply)
    }
}
