//! The rules by which the real APIs reject a request.

use std::collections::VecDeque;
use std::hash::{DefaultHasher, Hash, Hasher};

use serde_json::{Value, json};

use super::request::{Request, list};

/// The most blocks that a request may mark for caching.
const MAX_CACHE_MARKS: usize = 4;

/// Checks a request to the Messages API. The error is the reason for rejecting it.
pub(super) fn check_messages(request: &Request) -> Result<(), String> {
    for field in ["model", "max_tokens", "messages"] {
        if request.body[field].is_null() {
            return Err(format!("the field `{field}` is missing"));
        }
    }
    let headers = &request.headers;
    if !headers.contains_key("x-api-key") && !headers.contains_key("authorization") {
        return Err("the key is missing".into());
    }
    if !headers.contains_key("anthropic-version") {
        return Err("the header `anthropic-version` is missing".into());
    }
    if request
        .body
        .to_string()
        .matches("\"cache_control\"")
        .count()
        > MAX_CACHE_MARKS
    {
        return Err("there are too many cache marks".into());
    }

    let count = request.messages().len();
    if count.is_multiple_of(2) {
        return Err("the last message is not the user's".into());
    }
    for index in 0..count {
        check_message(request, index).map_err(|reason| format!("message {index}: {reason}"))?;
    }
    Ok(())
}

fn check_message(request: &Request, index: usize) -> Result<(), &'static str> {
    let messages = request.messages();
    let blocks = list(&messages[index]["content"]);
    if messages[index]["role"] != ["user", "assistant"][index % 2] {
        return Err("the roles do not alternate");
    }
    if blocks.is_empty() || blocks.iter().any(is_blank_text) {
        return Err("it is empty");
    }

    // The results must answer the calls before them in order, and come before any other block.
    let asked = match index {
        0 => Vec::new(),
        _ => fields(list(&messages[index - 1]["content"]), "tool_use", "id"),
    };
    let answered = fields(blocks, "tool_result", "tool_use_id");
    let leading = blocks
        .iter()
        .take_while(|block| block["type"] == "tool_result");
    if asked != answered || leading.count() != answered.len() {
        return Err("calls and results are not paired");
    }

    for signature in fields(blocks, "thinking", "signature") {
        if *signature != thinking_signature(request, index) {
            return Err("the prefix of a thinking block changed");
        }
    }
    let has_calls = !fields(blocks, "tool_use", "id").is_empty();
    if has_calls && blocks[0]["type"] != "thinking" {
        return Err("a thinking block was dropped");
    }
    Ok(())
}

fn is_blank_text(block: &Value) -> bool {
    block["text"]
        .as_str()
        .is_some_and(|text| text.trim().is_empty())
}

/// Returns one field of each block of one type.
fn fields<'a>(blocks: &'a [Value], block_type: &str, field: &str) -> Vec<&'a Value> {
    let of_type = blocks.iter().filter(|block| block["type"] == block_type);
    of_type.map(|block| &block[field]).collect()
}

/// Returns the signature for a thinking block in message `index`. It covers all that comes before.
pub(super) fn thinking_signature(request: &Request, index: usize) -> String {
    let body = &request.body;
    let prefix = json!([body["system"], body["tools"], request.messages()[..index]]).to_string();
    let unmarked = prefix.replace(r#","cache_control":{"type":"ephemeral"}"#, "");

    let mut hasher = DefaultHasher::new();
    unmarked.hash(&mut hasher);
    hasher.finish().to_string()
}

/// Checks a request for a chat completion. The error is the reason for rejecting it.
pub(super) fn check_chat(request: &Request) -> Result<(), String> {
    if request.body["model"].is_null() {
        return Err("the field `model` is missing".into());
    }

    let mut unanswered = VecDeque::new();
    for message in request.messages() {
        let is_paired = if message["role"] == "tool" {
            unanswered.pop_front() == Some(&message["tool_call_id"])
        } else {
            unanswered.is_empty()
        };
        if !is_paired {
            return Err("calls and results are not paired".into());
        }
        unanswered.extend(list(&message["tool_calls"]).iter().map(|call| &call["id"]));
    }
    if !unanswered.is_empty() {
        return Err("a result is missing".into());
    }
    Ok(())
}
