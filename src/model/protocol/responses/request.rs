//! The body of a request to the Responses API.

use serde_json::{Value, json};

use crate::model::conversation::{
    Block, Message, ReplayOwner, Request, ResponseFormat, Role, ToolCall, ToolResult, ToolSpec,
};
use crate::model::protocol::openai::{max_tokens, result_text};
use crate::model::protocol::route::Route;

/// Returns the body of `request`, but for its conversation.
pub(in crate::model::protocol) fn fields(route: &Route, request: &Request) -> Value {
    let mut body = json!({
        "model": route.model_id,
        "stream": true,
        "store": false,
        "instructions": request.system,
        "input": [],
    });
    if route.replay_origin().is_some() {
        body["include"] = json!(["reasoning.encrypted_content"]);
    }
    if !request.tools.is_empty() {
        body["tools"] = request.tools.iter().map(function).collect();
    }

    match request.format {
        ResponseFormat::Free => {}
        ResponseFormat::JsonSchema(schema) => {
            body["text"]["format"] =
                json!({"type": "json_schema", "name": "reply", "strict": true, "schema": schema});
            if !request.tools.is_empty() {
                body["tool_choice"] = "none".into();
            }
        }
    }

    if let Some(cap) = max_tokens(route, request) {
        body["max_output_tokens"] = cap.into();
    }
    if let Some(effort) = route.effort(request) {
        body["reasoning"] = json!({"effort": effort});
    }
    body
}

/// Translates one message of the conversation.
pub(in crate::model::protocol) fn items(route: &Route, message: &Message) -> Vec<Value> {
    match message.role {
        Role::Assistant => assistant_items(message, route.replay_origin().as_deref()),
        Role::User => user_items(message),
    }
}

/// A strict function would have to be given every parameter, the optional ones too.
fn function(tool: &ToolSpec) -> Value {
    json!({
        "type": "function",
        "name": tool.name,
        "description": tool.description,
        "parameters": tool.input_schema,
        "strict": false,
    })
}

/// Translates a reply, with its reasoning and its items' own fields if it came from `origin`.
fn assistant_items(message: &Message, origin: Option<&str>) -> Vec<Value> {
    let mut items = Vec::new();
    let mut next_item = None;
    for block in &message.content {
        match block {
            Block::Replay(replay) if Some(&*replay.origin) == origin => {
                let fields = Value::Object(replay.fields.clone());
                match replay.owner {
                    ReplayOwner::Message => items.push(fields),
                    ReplayOwner::NextBlock => next_item = Some(fields),
                }
            }
            Block::Text { text, .. } => items.push(text_item(text, next_item.take())),
            Block::ToolUse(call) => items.push(call_item(call, next_item.take())),
            Block::Replay(_) | Block::ToolResult(_) | Block::Opaque(_) => {}
        }
    }
    items
}

/// Only a message that has the server's id may be in the form in which the server gave it.
fn text_item(text: &str, replayed: Option<Value>) -> Value {
    let Some(mut item) = replayed else {
        return json!({"type": "message", "role": "assistant", "content": text});
    };
    item["content"] = json!([{"type": "output_text", "text": text, "annotations": []}]);
    item
}

fn call_item(call: &ToolCall, replayed: Option<Value>) -> Value {
    let mut item = replayed.unwrap_or_else(|| json!({"type": "function_call"}));
    item["call_id"] = json!(call.id);
    item["name"] = json!(call.name);
    item["arguments"] = call.input.to_string().into();
    item
}

fn user_items(message: &Message) -> Vec<Value> {
    let mut items = Vec::new();
    for result in message.results() {
        items.push(json!({
            "type": "function_call_output",
            "call_id": result.tool_use_id,
            "output": output(result),
        }));
    }

    let text = message.text();
    if !text.is_empty() {
        items.push(json!({"type": "message", "role": "user", "content": text}));
    }
    items
}

fn output(result: &ToolResult) -> Value {
    let text = result_text(result);
    if result.images.is_empty() {
        return text.into();
    }

    let mut parts = vec![json!({"type": "input_text", "text": text})];
    for image in &result.images {
        parts.push(json!({"type": "input_image", "image_url": image.data_url()}));
    }
    parts.into()
}
