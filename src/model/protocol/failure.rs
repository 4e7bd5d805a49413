//! Reading a server's errors: what to tell the user, and whether to try again.

use serde_json::Value;

use crate::base::code::Code;
use crate::base::diagnostic::{Diagnostic, Error};
use crate::base::text::one_line;
use crate::model::redact::Redactor;
use crate::sys::http::{self, Failure};

const MAX_BODY_BYTES: usize = 16 << 10;
const MAX_MESSAGE_CHARS: usize = 500;

/// How servers say that a conversation does not fit the context. They share no code for it.
const CONTEXT_FULL_PHRASES: [&str; 5] = [
    "prompt is too long",
    "exceeds the available context",
    "maximum context length",
    "context_length_exceeded",
    "exceeds the context window",
];

/// The codes that come with status 429 when waiting will not help.
const OUT_OF_CREDIT_CODES: [&str; 2] = ["enforced_spend_limit_reached", "insufficient_quota"];

/// How the types of the errors that the request itself caused begin.
const CLIENT_ERROR_TYPES: [&str; 3] = ["invalid_request", "authentication", "permission"];

/// One attempt that gave no reply.
pub(in crate::model) struct FailedAttempt {
    pub(in crate::model) failure: Failure,
    /// Whether the server said that the conversation does not fit the model's context.
    pub(in crate::model) is_context_full: bool,
}

impl From<Failure> for FailedAttempt {
    fn from(failure: Failure) -> Self {
        Self {
            failure,
            is_context_full: false,
        }
    }
}

impl FailedAttempt {
    /// Reads a response whose status is not a success.
    pub(in crate::model) async fn from_response(
        mut response: reqwest::Response,
        redactor: &Redactor,
    ) -> Self {
        let status = response.status();
        let wait = http::retry_after(response.headers());
        let should_retry = response.headers().get("x-should-retry");
        let should_retry = should_retry.map(|value| value == "true");

        let body = read_start(&mut response).await;
        let message = redactor.redact_text(message_in(&body));
        let is_context_full = says_context_is_full(&message);
        let is_out_of_credit = OUT_OF_CREDIT_CODES.iter().any(|code| body.contains(code));
        let may_pass = status.is_server_error() || matches!(status.as_u16(), 408 | 409 | 429);
        let transient = should_retry.unwrap_or(may_pass && !is_context_full && !is_out_of_credit);

        let message = format!(
            "the model's server answered {}: {}",
            status.as_u16(),
            one_line(&message, MAX_MESSAGE_CHARS)
        );
        let error = Diagnostic::error(Code::ModelFailed, message).hint(hint_for(status.as_u16()));
        Self {
            failure: Failure {
                error: error.into(),
                transient,
                wait,
            },
            is_context_full,
        }
    }

    /// Reads the `error` field of an event in the middle of a stream.
    pub(super) fn from_event(error: &Value, redactor: &Redactor) -> Self {
        let message = match error["message"].as_str() {
            Some(message) => redactor.redact_text(message),
            None => redactor.redact_text(error.to_string()),
        };
        let is_context_full = says_context_is_full(&message);
        let error_type = error["type"].as_str().unwrap_or_default();
        let is_client_error = CLIENT_ERROR_TYPES
            .iter()
            .any(|prefix| error_type.starts_with(prefix));

        let message = one_line(&message, MAX_MESSAGE_CHARS);
        let error = Error::new(
            Code::ModelFailed,
            format!("the model's stream failed: {message}"),
        );
        Self {
            failure: Failure {
                error,
                transient: !is_client_error && !is_context_full,
                wait: None,
            },
            is_context_full,
        }
    }
}

/// Returns the start of a response's body, or as much of that as arrives.
async fn read_start(response: &mut reqwest::Response) -> String {
    let mut bytes = Vec::new();
    while bytes.len() < MAX_BODY_BYTES
        && let Ok(Some(chunk)) = response.chunk().await
    {
        bytes.extend_from_slice(&chunk);
    }
    String::from_utf8_lossy(&bytes).into_owned()
}

/// Returns the message in an error's body, wherever this server keeps it, or else the whole body.
pub(super) fn message_in(body: &str) -> String {
    let json: Value = serde_json::from_str(body).unwrap_or_default();
    let places = [&json["error"]["message"], &json["error"], &json["message"]];
    let message = places.into_iter().find_map(Value::as_str);
    message.unwrap_or(body).to_owned()
}

/// Returns whether a server's message says that the conversation does not fit the context.
pub(super) fn says_context_is_full(message: &str) -> bool {
    CONTEXT_FULL_PHRASES
        .iter()
        .any(|phrase| message.contains(phrase))
}

fn hint_for(status: u16) -> &'static str {
    match status {
        401 | 403 => "check the API key",
        404 => "check the model's name and the base URL",
        429 => "wait, or raise the account's limit, then go on with `skillpm run --continue`",
        _ => "once the cause is mended, go on with `skillpm run --continue`",
    }
}
