//! Reading a reply of the Responses API from the events of its stream.

use serde_json::Value;

use crate::model::conversation::{Block, ReplayOwner, Reply, StopReason, ToolCall};
use crate::model::protocol::openai::{replay, unknown_fields, usage};
use crate::sys::ids::Ids;

/// The fields of a call's item that its block holds.
const CALL_FIELDS: [&str; 3] = ["call_id", "name", "arguments"];

/// Puts a reply together from its items. Each comes whole at its end, so deltas are only shown.
#[derive(Default)]
pub(in crate::model::protocol) struct ItemDecoder {
    items: Vec<Value>,
    /// The response, as the last event has it.
    response: Option<Value>,
}

impl ItemDecoder {
    /// Takes one event, and returns any text that it adds. Unknown events are skipped.
    pub(in crate::model::protocol) fn push<'a>(&mut self, event: &'a Value) -> Option<&'a str> {
        match event["type"].as_str()? {
            "response.output_text.delta" => return event["delta"].as_str(),
            "response.output_item.done" => self.items.push(event["item"].clone()),
            "response.completed" | "response.incomplete" | "response.failed" => {
                self.response = Some(event["response"].clone());
            }
            _ => {}
        }
        None
    }

    /// Takes a response that was not streamed, and returns its text.
    pub(in crate::model::protocol) fn push_whole(&mut self, response: &Value) -> String {
        let Some(items) = response["output"].as_array() else {
            return String::new();
        };
        self.response = Some(response.clone());
        let messages = items.iter().filter(|item| item["type"] == "message");
        messages.map(|item| joined(item, "text")).collect()
    }

    /// Returns whether the stream has said that the reply is over.
    pub(in crate::model::protocol) fn is_complete(&self) -> bool {
        self.response.is_some()
    }

    /// Returns the reply, or `None` if the stream was cut short.
    pub(in crate::model::protocol) fn finish(self, origin: &str, ids: &Ids) -> Option<Reply> {
        let response = self.response?;
        let counts = &response["usage"];
        let details = &counts["input_tokens_details"];
        let usage = usage(&counts["input_tokens"], details, &counts["output_tokens"]);
        let mut reply = Reply::new(stop_reason(&response), usage.unwrap_or_default());

        // One server lists the items only in the response, and another leaves them out of it.
        let items = match response["output"].as_array() {
            Some(listed) if listed.len() > self.items.len() => listed,
            _ => &self.items,
        };
        for item in items {
            add_item(&mut reply, item, origin, ids);
        }

        if reply.stop_reason == StopReason::EndTurn && reply.calls().next().is_some() {
            reply.stop_reason = StopReason::ToolUse;
        }
        Some(reply)
    }
}

fn add_item(reply: &mut Reply, item: &Value, origin: &str, ids: &Ids) {
    match item["type"].as_str() {
        Some("message") => {
            reply.refuse_with(joined(item, "refusal"));
            let text = joined(item, "text");
            if !text.trim().is_empty() {
                let fields = unknown_fields(item, &["content"]);
                let fields = replay(origin, ReplayOwner::NextBlock, fields);
                reply.content.extend(fields);
                reply.content.push(Block::text(text));
            }
        }
        Some("function_call") => {
            let fields = unknown_fields(item, &CALL_FIELDS);
            let fields = replay(origin, ReplayOwner::NextBlock, fields);
            reply.content.extend(fields);
            let call = ToolCall {
                id: item["call_id"].as_str().unwrap_or_default().to_owned(),
                name: item["name"].as_str().unwrap_or_default().to_owned(),
                ..ToolCall::default()
            };
            reply.push_call(call, item["arguments"].as_str().unwrap_or_default(), ids);
        }
        _ => {
            let whole = replay(origin, ReplayOwner::Message, unknown_fields(item, &[]));
            reply.content.extend(whole);
        }
    }
}

/// Returns the text in `field` of all the parts of a message.
fn joined(message: &Value, field: &str) -> String {
    let parts = message["content"].as_array().into_iter().flatten();
    parts.filter_map(|part| part[field].as_str()).collect()
}

fn stop_reason(response: &Value) -> StopReason {
    let reason = response["incomplete_details"]["reason"].as_str();
    match reason.or(response["status"].as_str()) {
        Some("completed") | None => StopReason::EndTurn,
        Some("max_output_tokens") => StopReason::MaxTokens,
        Some("content_filter") => StopReason::Refusal,
        Some(other) => StopReason::Other(other.to_owned()),
    }
}
