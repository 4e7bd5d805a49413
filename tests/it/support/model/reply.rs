//! What a script answers a request with.

use std::sync::atomic::{AtomicUsize, Ordering};

use serde_json::{Value, json};

use super::call::Call;
use crate::support::http::Response;

/// A script's answer to one request.
pub enum Reply {
    /// A message, in the terms of the Messages API. It is streamed in the request's protocol.
    Message {
        blocks: Vec<Value>,
        stop_reason: &'static str,
    },
    /// A response that is sent as it is.
    Raw(Response),
}

impl Reply {
    /// Gives a message another stop reason.
    #[must_use]
    pub fn stopped_by(self, stop_reason: &'static str) -> Self {
        match self {
            Self::Message { blocks, .. } => Self::Message {
                blocks,
                stop_reason,
            },
            Self::Raw(_) => panic!("a raw response has no stop reason"),
        }
    }
}

/// A message that says `text` and ends the turn.
pub fn say(text: &str) -> Reply {
    Reply::Message {
        blocks: vec![json!({"type": "text", "text": text})],
        stop_reason: "end_turn",
    }
}

/// A message with no content.
pub fn silence(stop_reason: &'static str) -> Reply {
    Reply::Message {
        blocks: Vec::new(),
        stop_reason,
    }
}

/// A message that makes one call.
pub fn call(call: Call) -> Reply {
    calls([call])
}

/// A message that makes several calls at once.
pub fn calls(calls: impl IntoIterator<Item = Call>) -> Reply {
    static NEXT_ID: AtomicUsize = AtomicUsize::new(0);

    let mut blocks = Vec::new();
    for Call { tool, input } in calls {
        let id = format!("toolu_{}", NEXT_ID.fetch_add(1, Ordering::Relaxed));
        blocks.push(json!({"type": "tool_use", "id": id, "name": tool, "input": input}));
    }
    Reply::Message {
        blocks,
        stop_reason: "tool_use",
    }
}

/// An error of the API, which asks for no pause before a retry.
pub fn api_error(status: u16, message: &str) -> Reply {
    let body = json!({"error": {"message": message}});
    Reply::Raw(Response::new(status, body.to_string()).header("retry-after", 0))
}
