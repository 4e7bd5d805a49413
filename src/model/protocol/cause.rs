//! Why a server refused a request, told by its code, else by its status, else by its wording.

use serde_json::Value;

/// Why an attempt gave no reply.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(in crate::model) enum Cause {
    /// The conversation does not fit the model's context.
    ContextFull,
    /// The server has no such model, or nothing at that URL.
    NotFound,
    /// The server does not accept the signed or encrypted reasoning in the history.
    RejectedReasoning,
    RateLimited,
    OutOfCredit,
    /// The model does not take this request through chat completions.
    NeedsResponses,
    RefusedEffort,
    /// The cap on the reply must have its newer name.
    RefusedMaxTokens,
    /// A user's message may not follow a tool's.
    RefusedUserAfterTool,
    /// Something else is wrong with the request's body.
    BadRequest,
    Other,
}

/// The codes and types of errors that leave no doubt.
const CODES: [(&str, Cause); 8] = [
    ("context_length_exceeded", Cause::ContextFull),
    ("exceed_context_size_error", Cause::ContextFull),
    ("request_too_large", Cause::ContextFull),
    ("model_not_found", Cause::NotFound),
    ("invalid_encrypted_content", Cause::RejectedReasoning),
    ("insufficient_quota", Cause::OutOfCredit),
    ("enforced_spend_limit_reached", Cause::OutOfCredit),
    ("rate_limit_error", Cause::RateLimited),
];

/// Phrases of errors that have no such code, in lower case. The first that is found counts.
const PHRASES: [(&[&str], Cause); 7] = [
    (
        &[
            "prompt is too long",
            "input is too long",
            "exceeds the available context",
            "exceeds the context window",
            "exceed context limit",
            "exceeds the maximum number of tokens",
            "input token count",
            "input tokens exceed",
            "maximum context length",
            "maximum prompt length",
            "greater than the context length",
            "reduce the length of the messages",
            "context_length_exceeded",
        ],
        Cause::ContextFull,
    ),
    (
        &[
            "invalid `signature`",
            "invalid signature",
            "bound to a different conversation",
            "blocks in the latest assistant message cannot be modified",
            "items are not persisted",
        ],
        Cause::RejectedReasoning,
    ),
    (&["v1/responses"], Cause::NeedsResponses),
    (&["effort", "output_config"], Cause::RefusedEffort),
    (&["max_completion_tokens"], Cause::RefusedMaxTokens),
    (
        &["after role 'tool'", "roles must alternate"],
        Cause::RefusedUserAfterTool,
    ),
    (&["invalid model", "unknown model"], Cause::NotFound),
];

impl Cause {
    /// Returns the cause of `error`, whose text is `message`. One in a stream has no `status`.
    pub(super) fn of(status: Option<u16>, error: &Value, message: &str) -> Self {
        if let Some(cause) = Self::by_code(error) {
            return cause;
        }
        match status {
            Some(401 | 403) => return Self::Other,
            Some(413) => return Self::ContextFull,
            // Its advice to send less is about tokens a minute, and not about the context.
            Some(429) => return Self::RateLimited,
            _ => {}
        }

        // OpenRouter has a message of its own, and keeps the provider's beside it.
        let upstream = error["metadata"]["raw"].as_str().unwrap_or_default();
        if let Some(cause) = Self::by_wording(&format!("{message}\n{upstream}")) {
            return cause;
        }
        match status {
            Some(404) => Self::NotFound,
            Some(400 | 422) => Self::BadRequest,
            _ => Self::Other,
        }
    }

    fn by_code(error: &Value) -> Option<Self> {
        let most_exact_first = [
            &error["details"]["error_code"],
            &error["code"],
            &error["type"],
        ];
        for given in most_exact_first {
            if let Some((_, cause)) = CODES.iter().find(|(code, _)| given == code) {
                return Some(*cause);
            }
        }
        None
    }

    fn by_wording(message: &str) -> Option<Self> {
        let message = message.to_lowercase();
        for (phrases, cause) in PHRASES {
            if phrases.iter().any(|phrase| message.contains(phrase)) {
                return Some(cause);
            }
        }
        None
    }

    /// Returns whether the same request may pass later.
    pub(super) fn may_pass(self) -> bool {
        match self {
            Self::RateLimited | Self::Other => true,
            Self::ContextFull
            | Self::NotFound
            | Self::RejectedReasoning
            | Self::OutOfCredit
            | Self::NeedsResponses
            | Self::RefusedEffort
            | Self::RefusedMaxTokens
            | Self::RefusedUserAfterTool
            | Self::BadRequest => false,
        }
    }
}
