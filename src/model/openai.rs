//! OpenAI-compatible chat completions: the request's body, and the stream's chunks.

use serde_json::{Value, json};

use super::message::{Message, Reply, Request, Role, text_block};

pub(super) fn body(model: &str, request: &Request) -> Value {
    let system = json!({"role": "system", "content": request.system});
    let messages: Vec<_> = [system]
        .into_iter()
        .chain(request.messages.iter().flat_map(translate))
        .collect();
    let mut body = json!({
        "model": model,
        "stream": true,
        "stream_options": {"include_usage": true},
        "messages": messages,
    });
    if !request.tools.is_empty() {
        let function = |tool: &super::message::ToolSpec| {
            json!({
                "type": "function",
                "function": {"name": tool.name, "description": tool.description, "parameters": tool.input_schema},
            })
        };
        body["tools"] = request.tools.iter().map(function).collect();
    }
    if let Some(schema) = request.schema {
        body["response_format"] = json!({
            "type": "json_schema",
            "json_schema": {"name": "reply", "strict": true, "schema": schema},
        });
        if !request.tools.is_empty() {
            body["tool_choice"] = "none".into();
        }
    }
    body
}

fn translate(message: &Message) -> Vec<Value> {
    let text = message.text();
    if message.role == Role::Assistant {
        let mut reply = json!({"role": "assistant", "content": text});
        let calls = message.calls().into_iter();
        let calls: Vec<_> = calls
            .map(|call| {
                json!({
                    "id": call.id,
                    "type": "function",
                    "function": {"name": call.name, "arguments": call.input.to_string()},
                })
            })
            .collect();
        if !calls.is_empty() {
            reply["tool_calls"] = calls.into();
        }
        return vec![reply];
    }
    // This protocol has no error flag.
    let results = message.blocks("tool_result").map(|result| {
        let flag = if result["is_error"] == true {
            "Error: "
        } else {
            ""
        };
        json!({
            "role": "tool",
            "tool_call_id": result["tool_use_id"],
            "content": format!("{flag}{}", result["content"].as_str().unwrap_or_default()),
        })
    });
    results
        .chain((!text.is_empty()).then(|| json!({"role": "user", "content": text})))
        .collect()
}

#[derive(Default)]
struct PartialCall {
    index: Option<u64>,
    id: String,
    name: String,
    arguments: String,
}

#[derive(Default)]
pub(super) struct Decoder {
    text: String,
    calls: Vec<PartialCall>,
    finish_reason: Option<String>,
    reply: Reply,
}

impl Decoder {
    /// Takes one chunk, and returns any text that it adds.
    pub(super) fn push(&mut self, chunk: &Value) -> Option<String> {
        if let Some(prompt) = chunk["usage"]["prompt_tokens"].as_u64() {
            let usage = &mut self.reply.usage;
            usage.cache_read_input_tokens =
                chunk["usage"]["prompt_tokens_details"]["cached_tokens"]
                    .as_u64()
                    .unwrap_or_default();
            usage.input_tokens = prompt.saturating_sub(usage.cache_read_input_tokens);
            usage.output_tokens = chunk["usage"]["completion_tokens"]
                .as_u64()
                .unwrap_or_default();
        }
        let choice = &chunk["choices"][0];
        if let Some(reason) = choice["finish_reason"]
            .as_str()
            .filter(|reason| !reason.is_empty())
        {
            self.finish_reason = Some(reason.to_owned());
        }
        choice["delta"]["tool_calls"]
            .as_array()
            .into_iter()
            .flatten()
            .for_each(|delta| self.extend_call(delta));
        let added = choice["delta"]["content"].as_str()?;
        self.text.push_str(added);
        Some(added.to_owned())
    }

    /// Servers have left `index` out, or at 0 for every call, so a new id is what starts a new call.
    fn extend_call(&mut self, delta: &Value) {
        let (index, id) = (
            delta["index"].as_u64(),
            delta["id"].as_str().unwrap_or_default(),
        );
        let name = delta["function"]["name"].as_str().unwrap_or_default();
        let continues = |call: &PartialCall| {
            (id.is_empty() || call.id == id) && (index.is_none() || call.index == index)
        };
        let is_finished = |call: &PartialCall| {
            id.is_empty()
                && !name.is_empty()
                && serde_json::from_str::<Value>(&call.arguments).is_ok()
        };
        let at = self
            .calls
            .iter()
            .rposition(continues)
            .filter(|at| !is_finished(&self.calls[*at]))
            .unwrap_or_else(|| {
                self.calls.push(PartialCall {
                    index,
                    id: id.to_owned(),
                    ..PartialCall::default()
                });
                self.calls.len() - 1
            });
        let call = &mut self.calls[at];
        if call.name.is_empty() {
            name.clone_into(&mut call.name);
        }
        match &delta["function"]["arguments"] {
            Value::String(fragment) => call.arguments.push_str(fragment),
            whole @ Value::Object(_) => call.arguments = whole.to_string(),
            _ => {}
        }
    }

    /// `None` if the stream was cut short. `saw_done` is whether it ended with `[DONE]`.
    pub(super) fn finish(mut self, saw_done: bool) -> Option<Reply> {
        let reason = self
            .finish_reason
            .or_else(|| saw_done.then(|| "stop".to_owned()))?;
        self.reply.stop_reason = match reason.as_str() {
            "length" => "max_tokens",
            "content_filter" => "refusal",
            "stop" | "tool_calls" | "function_call" if self.calls.is_empty() => "end_turn",
            "stop" | "tool_calls" | "function_call" => "tool_use",
            other => other,
        }
        .to_owned();
        self.reply
            .content
            .extend((!self.text.trim().is_empty()).then(|| text_block(&self.text)));
        for call in self.calls {
            self.reply.push_call(
                json!({"type": "tool_use", "id": call.id, "name": call.name}),
                &call.arguments,
            );
        }
        Some(self.reply)
    }
}
