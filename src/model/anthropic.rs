//! The Anthropic Messages API: the request's body, and the stream's events.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::message::{Reply, Request};

pub(super) const VERSION: &str = "2026-10-21";
pub(super) const DEFAULT_MAX_TOKENS: u64 = 32_000;

/// No sampling fields, `tool_choice` or `thinking`: newer models refuse them.
pub(super) fn body(model: &str, request: &Request, max_tokens: u64) -> Value {
    let cached = json!({"type": "ephemeral"});
    let mut body = json!({
        "model": model,
        "max_tokens": max_tokens,
        "stream": true,
        "system": [{"type": "text", "text": request.system, "cache_control": cached}],
        "messages": request.messages,
    });
    let newest = body["messages"]
        .as_array_mut()
        .and_then(|messages| messages.last_mut()?["content"].as_array_mut()?.last_mut());
    if let Some(block) =
        newest.filter(|block| block["type"] == "text" || block["type"] == "tool_result")
    {
        block["cache_control"] = cached;
    }
    if !request.tools.is_empty() {
        body["tools"] = json!(request.tools);
    }
    body
}

#[derive(Default)]
pub(super) struct Decoder {
    /// By index, since some servers let blocks overlap. Each has the JSON text of its input so far.
    blocks: BTreeMap<u64, (Value, String)>,
    usage: serde_json::Map<String, Value>,
    reply: Reply,
    is_complete: bool,
}

impl Decoder {
    /// Takes one event, and returns any text that it adds. Unknown events are skipped.
    pub(super) fn push(&mut self, event: &Value) -> Option<String> {
        let index = event["index"].as_u64().unwrap_or_default();
        let delta = &event["delta"];
        match event["type"].as_str()? {
            "message_start" => self.count(&event["message"]["usage"]),
            "content_block_start" if event["content_block"].is_object() => drop(
                self.blocks
                    .insert(index, (event["content_block"].clone(), String::new())),
            ),
            "content_block_delta" => {
                let (block, input) = self.blocks.get_mut(&index)?;
                match delta["type"].as_str()? {
                    "input_json_delta" => input.push_str(delta["partial_json"].as_str()?),
                    "thinking_delta" => drop(extend(block, delta, "thinking")),
                    "signature_delta" => drop(extend(block, delta, "signature")),
                    "text_delta" => return extend(block, delta, "text"),
                    "citations_delta" => match block["citations"].as_array_mut() {
                        Some(citations) => citations.push(delta["citation"].clone()),
                        None => block["citations"] = json!([delta["citation"]]),
                    },
                    _ => {}
                }
            }
            "message_delta" => {
                self.count(&event["usage"]);
                self.reply.stop_reason = delta["stop_reason"].as_str()?.to_owned();
                self.reply.stop_details = delta
                    .get("stop_details")
                    .filter(|details| !details.is_null())
                    .cloned();
            }
            "message_stop" => self.is_complete = true,
            _ => {}
        }
        None
    }

    /// Counts are cumulative, so a later one replaces an earlier.
    fn count(&mut self, usage: &Value) {
        let counts = usage
            .as_object()
            .into_iter()
            .flatten()
            .filter(|(_, count)| count.is_u64());
        self.usage
            .extend(counts.map(|(key, count)| (key.clone(), count.clone())));
    }

    pub(super) fn is_complete(&self) -> bool {
        self.is_complete
    }

    /// `None` if the stream was cut short.
    pub(super) fn finish(mut self) -> Option<Reply> {
        for (mut block, input) in self.blocks.into_values() {
            if block["type"] == "tool_use" {
                self.reply.push_call(block, &input);
            } else if block["type"] != "text"
                || block["text"]
                    .as_str()
                    .is_some_and(|text| !text.trim().is_empty())
            {
                if let Ok(input) = serde_json::from_str(&input) {
                    block["input"] = input;
                }
                self.reply.content.push(block);
            }
        }
        self.reply.usage = serde_json::from_value(self.usage.into()).unwrap_or_default();
        self.is_complete.then_some(self.reply)
    }
}

fn extend(block: &mut Value, delta: &Value, field: &str) -> Option<String> {
    let added = delta[field].as_str()?;
    match &mut block[field] {
        Value::String(text) => text.push_str(added),
        absent => *absent = added.into(),
    }
    Some(added.to_owned())
}
