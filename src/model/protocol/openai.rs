//! What OpenAI's two protocols have in common.

use serde_json::{Map, Value};

use super::route::Route;
use crate::model::conversation::{Block, Replay, ReplayOwner, Request, ToolResult, Usage};

/// A larger cap is sent only if the user has set it, since servers refuse one above their context.
pub(super) const LARGEST_SAFE_MAX_TOKENS: u64 = 16_000;

/// Returns the cap to send with `request`, if any.
pub(super) fn max_tokens(route: &Route, request: &Request) -> Option<u64> {
    match (route.profile.max_output_tokens, request.max_tokens) {
        (Some(configured), Some(asked)) => Some(configured.min(asked)),
        (Some(configured), None) => Some(configured),
        (None, Some(asked)) if asked <= LARGEST_SAFE_MAX_TOKENS => Some(asked),
        (None, _) => None,
    }
}

/// Returns the text of `result`. It says whether the tool failed, for which there is no field.
pub(super) fn result_text(result: &ToolResult) -> String {
    let prefix = if result.is_error { "Error: " } else { "" };
    format!("{prefix}{}", result.content)
}

/// Reads a reply's counts of tokens. Those in `input_details` are part of `input`.
pub(super) fn usage(input: &Value, input_details: &Value, output: &Value) -> Option<Usage> {
    let read = input_details["cached_tokens"].as_u64().unwrap_or_default();
    let written = input_details["cache_write_tokens"].as_u64();
    let written = written.unwrap_or_default();
    Some(Usage {
        input_tokens: input.as_u64()?.saturating_sub(read).saturating_sub(written),
        cache_creation_input_tokens: written,
        cache_read_input_tokens: read,
        output_tokens: output.as_u64().unwrap_or_default(),
    })
}

/// Returns the fields of `object` that are neither `known` nor null.
pub(super) fn unknown_fields(object: &Value, known: &[&str]) -> Map<String, Value> {
    let mut fields = Map::new();
    for (name, value) in object.as_object().into_iter().flatten() {
        if !value.is_null() && !known.contains(&name.as_str()) {
            fields.insert(name.clone(), value.clone());
        }
    }
    fields
}

/// Returns the block that keeps `fields` for `origin`, unless there are none.
pub(super) fn replay(
    origin: &str,
    owner: ReplayOwner,
    fields: Map<String, Value>,
) -> Option<Block> {
    if fields.is_empty() {
        return None;
    }
    Some(Block::Replay(Replay {
        origin: origin.to_owned(),
        owner,
        fields,
    }))
}
