//! The body of a request for a chat completion.

use std::mem;

use serde_json::{Map, Value, json};

use crate::model::conversation::{
    Block, Message, ReplayOwner, Request, ResponseFormat, Role, ToolSpec,
};
use crate::model::protocol::openai::{max_tokens, result_text};
use crate::model::protocol::route::{Adjustment, Route};

/// What the model is made to say between a tool's message and an image, where a server insists.
const AWAITING_IMAGE: &str = "I will look at the image.";

/// Returns the body of `request`, but for its conversation.
pub(in crate::model::protocol) fn fields(route: &Route, request: &Request) -> Value {
    let mut body = json!({
        "model": route.model_id,
        "stream": true,
        "stream_options": {"include_usage": true},
        "messages": [{"role": "system", "content": request.system}],
    });
    if !request.tools.is_empty() {
        body["tools"] = request.tools.iter().map(function).collect();
    }

    match request.format {
        ResponseFormat::Free => {}
        ResponseFormat::JsonSchema(schema) => {
            body["response_format"] = json!({
                "type": "json_schema",
                "json_schema": {"name": "reply", "strict": true, "schema": schema},
            });
            if !request.tools.is_empty() {
                body["tool_choice"] = "none".into();
            }
        }
    }

    if let Some(cap) = max_tokens(route, request) {
        body[max_tokens_field(route)] = cap.into();
    }
    if let Some(effort) = route.effort(request) {
        body["reasoning_effort"] = json!(effort);
    }
    body
}

fn max_tokens_field<'a>(route: &'a Route) -> &'a str {
    let is_openai = route.endpoint.base_url.host_str() == Some("api.openai.com");
    match &route.endpoint.config.max_tokens_field {
        Some(configured) => configured,
        None if is_openai || route.has(Adjustment::MaxCompletionTokens) => "max_completion_tokens",
        None => "max_tokens",
    }
}

fn function(tool: &ToolSpec) -> Value {
    json!({
        "type": "function",
        "function": {
            "name": tool.name,
            "description": tool.description,
            "parameters": tool.input_schema,
        },
    })
}

/// Translates one message of the conversation.
pub(in crate::model::protocol) fn items(route: &Route, message: &Message) -> Vec<Value> {
    match message.role {
        Role::Assistant => vec![assistant_message(message, route.replay_origin().as_deref())],
        Role::User => user_messages(message, route.has(Adjustment::NoUserAfterTool)),
    }
}

/// Translates a reply, with the fields that it came with if it came from `origin`.
fn assistant_message(message: &Message, origin: Option<&str>) -> Value {
    let mut translated = json!({"role": "assistant", "content": message.text()});
    let mut calls = Vec::new();
    let mut next_fields = Map::new();

    for block in &message.content {
        match block {
            Block::Replay(replay) if Some(&*replay.origin) == origin => match replay.owner {
                ReplayOwner::NextBlock => next_fields.clone_from(&replay.fields),
                ReplayOwner::Message => {
                    for (name, value) in &replay.fields {
                        translated[name] = value.clone();
                    }
                }
            },
            Block::ToolUse(call) => {
                let mut sent = Value::Object(mem::take(&mut next_fields));
                sent["id"] = json!(call.id);
                sent["type"] = "function".into();
                sent["function"] = json!({"name": call.name, "arguments": call.input.to_string()});
                calls.push(sent);
            }
            Block::Replay(_) | Block::Text { .. } | Block::ToolResult(_) | Block::Opaque(_) => {}
        }
    }

    if !calls.is_empty() {
        translated["tool_calls"] = calls.into();
    }
    translated
}

/// In this protocol, each tool result is a message of its own. If `folds_text`, the text after the
/// results goes into the last of them.
fn user_messages(message: &Message, folds_text: bool) -> Vec<Value> {
    let mut text = message.text();
    let mut contents: Vec<_> = message.results().map(result_text).collect();
    if folds_text
        && !text.is_empty()
        && let Some(last) = contents.last_mut()
    {
        *last = format!("{last}\n\n{}", mem::take(&mut text));
    }

    let mut translated = Vec::new();
    for (result, content) in message.results().zip(contents) {
        translated.push(json!({
            "role": "tool",
            "tool_call_id": result.tool_use_id,
            "content": content,
        }));
    }
    if !text.is_empty() {
        translated.push(json!({"role": "user", "content": text}));
    }

    if let Some(images) = image_message(message) {
        if folds_text {
            translated.push(json!({"role": "assistant", "content": AWAITING_IMAGE}));
        }
        translated.push(images);
    }
    translated
}

/// A tool's message holds only text, so the images of all the results follow as the user's.
fn image_message(message: &Message) -> Option<Value> {
    let mut parts = Vec::new();
    for result in message.results() {
        for image in &result.images {
            let label = format!("From the call {}:", result.tool_use_id);
            parts.push(json!({"type": "text", "text": label}));
            parts.push(json!({"type": "image_url", "image_url": {"url": image.data_url()}}));
        }
    }
    if parts.is_empty() {
        return None;
    }
    Some(json!({"role": "user", "content": parts}))
}
