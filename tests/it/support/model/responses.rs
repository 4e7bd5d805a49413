//! The Responses API: how it streams a message, and what it rejects when it stores nothing.

use std::collections::VecDeque;

use serde_json::{Value, json};

use super::request::Request;

/// Encodes a message as the API streams it, after a reasoning item that only this model can read.
pub(super) fn stream(request: &Request, blocks: &[Value], stop_reason: &str) -> String {
    let position = request.messages().len();
    let mut items = vec![json!({
        "type": "reasoning",
        "id": format!("rs_{position}"),
        "summary": [],
        "encrypted_content": sealed_for(request),
    })];
    let mut events = Vec::new();
    for (block, number) in blocks.iter().zip(position..) {
        if block["type"] == "text" {
            events.push(json!({"type": "response.output_text.delta", "delta": block["text"]}));
        }
        items.push(item_of(block, number));
    }
    for item in &items {
        events.push(json!({"type": "response.output_item.done", "item": item}));
    }

    let usage = json!({"input_tokens": 100, "output_tokens": 10});
    let mut response = json!({"status": "completed", "output": items, "usage": usage});
    let mut last_event = "response.completed";
    if stop_reason == "max_tokens" {
        response["status"] = json!("incomplete");
        response["incomplete_details"] = json!({"reason": "max_output_tokens"});
        last_event = "response.incomplete";
    }
    events.push(json!({"type": last_event, "response": response}));
    let events = events.iter().map(|event| format!("data: {event}\n\n"));
    events.collect()
}

fn item_of(block: &Value, number: usize) -> Value {
    if block["type"] == "text" {
        return json!({
            "type": "message",
            "id": format!("msg_{number}"),
            "role": "assistant",
            "status": "completed",
            "phase": "final_answer",
            "content": [{"type": "output_text", "text": block["text"], "annotations": []}],
        });
    }
    json!({
        "type": "function_call",
        "id": format!("fc_{number}"),
        "status": "completed",
        "call_id": block["id"],
        "name": block["name"],
        "arguments": block["input"].to_string(),
    })
}

fn sealed_for(request: &Request) -> String {
    format!("sealed for {}", request.model())
}

/// Checks a request. The error is the reason for rejecting it.
pub(super) fn check(request: &Request) -> Result<(), String> {
    let items = request.messages();
    let mut unanswered = VecDeque::new();
    let mut has_reasoning = false;

    for (index, item) in items.iter().enumerate() {
        if item["type"] == "reasoning" {
            has_reasoning = true;
            if item["encrypted_content"] != sealed_for(request) {
                return Err("the reasoning is another model's".into());
            }
            if items.get(index + 1).is_none_or(|next| next["id"].is_null()) {
                return Err("a reasoning item lacks the item that followed it".into());
            }
        } else if item["id"].is_null() {
            has_reasoning = false;
        } else if !has_reasoning {
            return Err("an item lacks its reasoning item".into());
        }

        if item["type"] == "function_call" {
            unanswered.push_back(&item["call_id"]);
        } else if item["type"] == "function_call_output"
            && unanswered.pop_front() != Some(&item["call_id"])
        {
            return Err("calls and results are not paired".into());
        }
    }
    if !unanswered.is_empty() {
        return Err("a result is missing".into());
    }
    Ok(())
}
