//! Reading a server's errors: what to tell the user, and whether to try again.

use serde_json::Value;

use super::cause::Cause;
use crate::base::code::Code;
use crate::base::diagnostic::{Diagnostic, Error};
use crate::base::text::one_line;
use crate::model::redact::Redactor;
use crate::sys::http::{self, Failure};

const MAX_BODY_BYTES: usize = 16 << 10;
const MAX_MESSAGE_CHARS: usize = 500;

/// How the types and codes of the errors that the request itself caused begin.
const CLIENT_ERROR_TYPES: [&str; 3] = ["invalid_", "authentication", "permission"];

/// One attempt that gave no reply.
pub(in crate::model) struct FailedAttempt {
    pub(in crate::model) failure: Failure,
    pub(in crate::model) cause: Cause,
}

impl From<Failure> for FailedAttempt {
    fn from(failure: Failure) -> Self {
        Self {
            failure,
            cause: Cause::Other,
        }
    }
}

impl FailedAttempt {
    /// Reads a response whose status is not a success.
    pub(in crate::model) async fn from_response(
        mut response: reqwest::Response,
        redactor: &Redactor,
    ) -> Self {
        let body = read_start(&mut response).await;
        let mut attempt = Self::from_body(response.status().as_u16(), &body, redactor);

        attempt.failure.wait = http::retry_after(response.headers());
        if let Some(should_retry) = response.headers().get("x-should-retry") {
            attempt.failure.transient = should_retry == "true";
        }
        attempt
    }

    /// Reads the `body` that came with `status`.
    pub(super) fn from_body(status: u16, body: &str, redactor: &Redactor) -> Self {
        let json: Value = serde_json::from_str(body).unwrap_or_default();
        let error = error_in(&json);
        let message = redactor.redact_text(message_of(error).unwrap_or(body));
        let cause = Cause::of(Some(status), error, &message);

        let message = one_line(&message, MAX_MESSAGE_CHARS);
        let message = format!("the model's server answered {status}: {message}");
        let error = Diagnostic::error(Code::ModelFailed, message).hint(hint_for(status));
        let failure = Failure {
            error: error.into(),
            transient: matches!(status, 408 | 409 | 429 | 500..) && cause.may_pass(),
            wait: None,
        };
        Self { failure, cause }
    }

    /// Reads an `error` in the middle of a stream.
    pub(super) fn from_event(error: &Value, redactor: &Redactor) -> Self {
        let message = match message_of(error) {
            Some(message) => redactor.redact_text(message),
            None => redactor.redact_text(error.to_string()),
        };
        let cause = Cause::of(None, error, &message);
        let is_client_error =
            blames_the_client(&error["type"]) || blames_the_client(&error["code"]);

        let message = one_line(&message, MAX_MESSAGE_CHARS);
        let message = format!("the model's stream failed: {message}");
        let failure = Failure {
            error: Error::new(Code::ModelFailed, message),
            transient: !is_client_error && cause.may_pass(),
            wait: None,
        };
        Self { failure, cause }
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

/// Returns the error in a body, wherever this server keeps it. Gemini's body is a list.
fn error_in(body: &Value) -> &Value {
    let body = body.get(0).unwrap_or(body);
    body.get("error").unwrap_or(body)
}

fn message_of(error: &Value) -> Option<&str> {
    error["message"].as_str().or(error.as_str())
}

fn blames_the_client(error_type: &Value) -> bool {
    let error_type = error_type.as_str().unwrap_or_default();
    CLIENT_ERROR_TYPES
        .iter()
        .any(|prefix| error_type.starts_with(prefix))
}

fn hint_for(status: u16) -> &'static str {
    match status {
        401 | 403 => "check the API key",
        404 => "check the model's name and the base URL",
        429 => "wait, or raise the account's limit, then resume with `skillpm run --continue`",
        _ => "once the cause is fixed, resume with `skillpm run --continue`",
    }
}
