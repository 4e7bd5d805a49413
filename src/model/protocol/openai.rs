//! OpenAI-compatible chat completions: the request's body, and the stream's chunks.

use serde_json::{Value, json};

use crate::model::conversation::{
    Block, Message, Reply, Request, ResponseFormat, Role, StopReason, ToolCall, ToolSpec, Usage,
};
use crate::model::provider::ModelEndpoint;
use crate::sys::ids::Ids;

/// A larger cap is sent only if the user has set it, since servers refuse one above their context.
pub(super) const LARGEST_SAFE_MAX_TOKENS: u64 = 16_000;

/// Returns the body of `request`.
pub(super) fn body(endpoint: &ModelEndpoint, model_id: &str, request: &Request) -> Value {
    let mut messages = vec![json!({"role": "system", "content": request.system})];
    for message in request.messages {
        match message.role {
            Role::Assistant => messages.push(assistant_message(message)),
            Role::User => messages.extend(user_messages(message)),
        }
    }

    let mut body = json!({
        "model": model_id,
        "stream": true,
        "stream_options": {"include_usage": true},
        "messages": messages,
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
    if let Some(cap) = max_tokens(endpoint, request) {
        body[max_tokens_field(endpoint)] = cap.into();
    }
    body
}

fn max_tokens(endpoint: &ModelEndpoint, request: &Request) -> Option<u64> {
    match (endpoint.config.max_output_tokens, request.max_tokens) {
        (Some(configured), Some(asked)) => Some(configured.min(asked)),
        (Some(configured), None) => Some(configured),
        (None, Some(asked)) if asked <= LARGEST_SAFE_MAX_TOKENS => Some(asked),
        (None, _) => None,
    }
}

fn max_tokens_field<'a>(endpoint: &'a ModelEndpoint) -> &'a str {
    match &endpoint.config.max_tokens_field {
        Some(configured) => configured,
        None if endpoint.url.host_str() == Some("api.openai.com") => "max_completion_tokens",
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

fn assistant_message(message: &Message) -> Value {
    let mut calls = Vec::new();
    for call in message.calls() {
        calls.push(json!({
            "id": call.id,
            "type": "function",
            "function": {"name": call.name, "arguments": call.input.to_string()},
        }));
    }

    let mut translated = json!({"role": "assistant", "content": message.text()});
    if !calls.is_empty() {
        translated["tool_calls"] = calls.into();
    }
    translated
}

/// In this protocol, each tool result is a message of its own.
fn user_messages(message: &Message) -> Vec<Value> {
    let mut translated = Vec::new();
    for result in message.results() {
        // There is no field for a failure.
        let prefix = if result.is_error { "Error: " } else { "" };
        translated.push(json!({
            "role": "tool",
            "tool_call_id": result.tool_use_id,
            "content": format!("{prefix}{}", result.content),
        }));
    }

    let text = message.text();
    if !text.is_empty() {
        translated.push(json!({"role": "user", "content": text}));
    }
    translated.extend(image_message(message));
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

/// A tool call of which more may arrive.
#[derive(Default)]
struct PartialCall {
    index: Option<u64>,
    id: String,
    name: String,
    arguments: String,
}

/// Puts a reply together from the chunks of its stream.
#[derive(Default)]
pub(super) struct ChunkDecoder {
    text: String,
    calls: Vec<PartialCall>,
    finish_reason: Option<String>,
    usage: Usage,
}

impl ChunkDecoder {
    /// Takes one chunk, and returns any text that it adds.
    pub(super) fn push<'a>(&mut self, chunk: &'a Value) -> Option<&'a str> {
        self.update_usage(&chunk["usage"]);

        let choice = &chunk["choices"][0];
        if let Some(reason) = choice["finish_reason"].as_str()
            && !reason.is_empty()
        {
            self.finish_reason = Some(reason.to_owned());
        }
        if let Some(deltas) = choice["delta"]["tool_calls"].as_array() {
            for delta in deltas {
                self.extend_call(delta);
            }
        }

        let added = choice["delta"]["content"].as_str()?;
        self.text.push_str(added);
        Some(added)
    }

    /// Takes the stream's `[DONE]`. Some servers send it with no reason for stopping before it.
    pub(super) fn push_done(&mut self) {
        self.finish_reason.get_or_insert_with(|| "stop".to_owned());
    }

    fn update_usage(&mut self, usage: &Value) {
        let Some(prompt_tokens) = usage["prompt_tokens"].as_u64() else {
            return;
        };
        let cached = usage["prompt_tokens_details"]["cached_tokens"].as_u64();
        self.usage.cache_read_input_tokens = cached.unwrap_or_default();
        self.usage.input_tokens = prompt_tokens.saturating_sub(cached.unwrap_or_default());
        self.usage.output_tokens = usage["completion_tokens"].as_u64().unwrap_or_default();
    }

    fn extend_call(&mut self, delta: &Value) {
        let index = delta["index"].as_u64();
        let id = delta["id"].as_str().unwrap_or_default();
        let name = delta["function"]["name"].as_str().unwrap_or_default();

        let position = self.continued_call(index, id, name).unwrap_or_else(|| {
            self.calls.push(PartialCall {
                index,
                id: id.to_owned(),
                ..PartialCall::default()
            });
            self.calls.len() - 1
        });

        let call = &mut self.calls[position];
        if call.name.is_empty() {
            name.clone_into(&mut call.name);
        }
        let arguments = &delta["function"]["arguments"];
        if let Some(fragment) = arguments.as_str() {
            call.arguments.push_str(fragment);
        } else if arguments.is_object() {
            call.arguments = arguments.to_string();
        }
    }

    /// Returns the position of the call that a delta continues, or `None` if it starts a new one.
    ///
    /// Servers have left `index` out, or at 0 for every call, so a new id also starts a new call.
    /// With no id either, a name after a call whose arguments are whole does.
    fn continued_call(&self, index: Option<u64>, id: &str, name: &str) -> Option<usize> {
        let position = self.calls.iter().rposition(|call| {
            (id.is_empty() || call.id == id) && (index.is_none() || call.index == index)
        })?;

        let only_names_a_tool = id.is_empty() && !name.is_empty();
        let arguments = &self.calls[position].arguments;
        if only_names_a_tool && serde_json::from_str::<Value>(arguments).is_ok() {
            return None;
        }
        Some(position)
    }

    /// Returns the reply, or `None` if the stream was cut short.
    pub(super) fn finish(self, ids: &Ids) -> Option<Reply> {
        let stop_reason = match self.finish_reason?.as_str() {
            "length" => StopReason::MaxTokens,
            "content_filter" => StopReason::Refusal,
            "stop" | "tool_calls" | "function_call" if self.calls.is_empty() => StopReason::EndTurn,
            "stop" | "tool_calls" | "function_call" => StopReason::ToolUse,
            // A gateway may pass on the reason that the Messages API gave it.
            other => serde_json::from_value(other.into()).ok()?,
        };

        let mut reply = Reply::new(stop_reason, self.usage);
        if !self.text.trim().is_empty() {
            reply.content.push(Block::text(self.text));
        }
        for partial in self.calls {
            let call = ToolCall {
                id: partial.id,
                name: partial.name,
                ..ToolCall::default()
            };
            reply.push_call(call, &partial.arguments, ids);
        }
        Some(reply)
    }
}
