//! Reading a chat completion from the chunks of its stream.

use serde_json::{Map, Value};

use super::fragments::merge;
use crate::model::conversation::{Block, ReplayOwner, Reply, StopReason, ToolCall, Usage};
use crate::model::protocol::openai::{replay, unknown_fields, usage};
use crate::sys::ids::Ids;

/// The fields of a message that are read here, or that only a reply may have.
const MESSAGE_FIELDS: [&str; 5] = ["role", "content", "refusal", "tool_calls", "annotations"];
const CALL_FIELDS: [&str; 4] = ["index", "id", "type", "function"];

/// A reason for stopping that has one of these words means that the server gave up.
const FAILURE_WORDS: [&str; 3] = ["error", "abort", "insufficient"];

/// A tool call of which more may arrive.
#[derive(Default)]
struct PartialCall {
    index: Option<u64>,
    id: String,
    name: String,
    arguments: String,
    unknown: Map<String, Value>,
}

/// Puts a reply together from the chunks of its stream.
#[derive(Default)]
pub(in crate::model::protocol) struct ChunkDecoder {
    text: String,
    refusal: String,
    calls: Vec<PartialCall>,
    unknown: Map<String, Value>,
    finish_reason: Option<String>,
    usage: Usage,
}

impl ChunkDecoder {
    /// Takes one chunk, and returns the text that it adds.
    pub(in crate::model::protocol) fn push(&mut self, chunk: &Value) -> String {
        let counts = &chunk["usage"];
        let details = &counts["prompt_tokens_details"];
        if let Some(usage) = usage(
            &counts["prompt_tokens"],
            details,
            &counts["completion_tokens"],
        ) {
            self.usage = usage;
        }

        let choice = &chunk["choices"][0];
        if let Some(reason) = choice["finish_reason"].as_str()
            && !reason.is_empty()
        {
            self.finish_reason = Some(reason.to_lowercase());
        }
        self.extend(&choice["delta"])
    }

    /// Takes a completion that was not streamed, and returns its text.
    pub(in crate::model::protocol) fn push_whole(&mut self, completion: &Value) -> String {
        let Some(message) = completion["choices"][0].get("message") else {
            return String::new();
        };
        self.push(completion);
        self.push_done();
        self.extend(message)
    }

    /// Takes the stream's `[DONE]`. Some servers send it with no reason for stopping before it.
    pub(in crate::model::protocol) fn push_done(&mut self) {
        self.finish_reason.get_or_insert_with(|| "stop".to_owned());
    }

    fn extend(&mut self, delta: &Value) -> String {
        for call in delta["tool_calls"].as_array().into_iter().flatten() {
            self.extend_call(call);
        }
        self.refusal += delta["refusal"].as_str().unwrap_or_default();
        merge(&mut self.unknown, unknown_fields(delta, &MESSAGE_FIELDS));

        let added = text_of(&delta["content"]);
        self.text += &added;
        added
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
        merge(&mut call.unknown, unknown_fields(delta, &CALL_FIELDS));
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
    pub(in crate::model::protocol) fn finish(self, origin: &str, ids: &Ids) -> Option<Reply> {
        let stop_reason = stop_reason(&self.finish_reason?, !self.calls.is_empty());
        let mut reply = Reply::new(stop_reason, self.usage);
        reply.refuse_with(self.refusal);

        let fields = replay(origin, ReplayOwner::Message, self.unknown);
        reply.content.extend(fields);
        if !self.text.trim().is_empty() {
            reply.content.push(Block::text(self.text));
        }

        for partial in self.calls {
            let fields = replay(origin, ReplayOwner::NextBlock, partial.unknown);
            reply.content.extend(fields);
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

/// Returns the text in a message's `content`, which is a string or a list of parts.
fn text_of(content: &Value) -> String {
    let Some(parts) = content.as_array() else {
        return content.as_str().unwrap_or_default().to_owned();
    };
    let text_parts = parts.iter().filter(|part| part["type"] == "text");
    text_parts
        .filter_map(|part| part["text"].as_str())
        .collect()
}

fn stop_reason(finish_reason: &str, has_calls: bool) -> StopReason {
    let is_failure = FAILURE_WORDS
        .iter()
        .any(|word| finish_reason.contains(word));
    // A gateway may pass on the reason that the Messages API gave it.
    match (finish_reason, serde_json::from_value(finish_reason.into())) {
        ("length" | "model_length", _) => StopReason::MaxTokens,
        ("content_filter" | "safety", _) => StopReason::Refusal,
        _ if is_failure => StopReason::Other(finish_reason.to_owned()),
        // Besides `stop` and `tool_calls`, servers have words of their own for a reply's end.
        (_, Ok(StopReason::Other(_)) | Err(_)) if has_calls => StopReason::ToolUse,
        (_, Ok(StopReason::Other(_)) | Err(_)) => StopReason::EndTurn,
        (_, Ok(known)) => known,
    }
}
