//! A message as the server-sent events of each protocol. Each reports 100 tokens in, and 10 out.

use serde_json::{Value, json};

use crate::support::json::string;

/// Encodes a message as the Messages API streams it.
pub fn messages_stream(blocks: &[Value], stop_reason: &str) -> String {
    // Claude Code joins messages that have the same id.
    let message = json!({
        "id": format!("msg_{}", uuid::Uuid::new_v4().simple()),
        "type": "message",
        "role": "assistant",
        "model": "scripted",
        "content": [],
        "usage": {"input_tokens": 100, "output_tokens": 1},
    });
    let mut events = vec![
        json!({"type": "message_start", "message": message}),
        json!({"type": "ping"}),
    ];

    for (index, block) in blocks.iter().enumerate() {
        let (start, delta) = start_and_delta(block);
        events.push(json!({"type": "content_block_start", "index": index, "content_block": start}));
        events.push(json!({"type": "content_block_delta", "index": index, "delta": delta}));
        events.push(json!({"type": "content_block_stop", "index": index}));
    }

    events.push(json!({
        "type": "message_delta",
        "delta": {"stop_reason": stop_reason},
        "usage": {"output_tokens": 10},
    }));
    events.push(json!({"type": "message_stop"}));
    events
        .iter()
        .map(|event| format!("event: {}\ndata: {event}\n\n", string(&event["type"])))
        .collect()
}

/// Splits a block into the empty one that starts it, and the delta that fills it.
fn start_and_delta(block: &Value) -> (Value, Value) {
    let mut start = block.clone();
    let delta = match string(&block["type"]) {
        "text" => {
            start["text"] = json!("");
            json!({"type": "text_delta", "text": block["text"]})
        }
        "thinking" => {
            start["signature"] = json!("");
            json!({"type": "signature_delta", "signature": block["signature"]})
        }
        _ => {
            start["input"] = json!({});
            json!({"type": "input_json_delta", "partial_json": block["input"].to_string()})
        }
    };
    (start, delta)
}

/// Encodes a message as a chat completion is streamed.
pub(super) fn chat_stream(blocks: &[Value], stop_reason: &str) -> String {
    let mut chunks = Vec::new();
    for (index, block) in blocks.iter().enumerate() {
        let delta = if block["type"] == "text" {
            json!({"content": block["text"]})
        } else {
            let function = json!({"name": block["name"], "arguments": block["input"].to_string()});
            let call = json!({"index": index, "id": block["id"], "type": "function", "function": function});
            json!({"tool_calls": [call]})
        };
        chunks.push(json!({"choices": [{"delta": delta}]}));
    }

    let finish_reason = match stop_reason {
        "max_tokens" => "length",
        _ => "stop",
    };
    chunks.push(json!({"choices": [{"delta": {}, "finish_reason": finish_reason}]}));
    chunks.push(json!({"choices": [], "usage": {"prompt_tokens": 100, "completion_tokens": 10}}));

    let events: String = chunks
        .iter()
        .map(|chunk| format!("data: {chunk}\n\n"))
        .collect();
    events + "data: [DONE]\n\n"
}
