//! What goes over the wire to each provider, and what comes back.

mod anthropic;
mod failure;
mod openai;
mod stream;
#[cfg(test)]
mod tests;

use serde_json::Value;

pub(super) use self::failure::FailedAttempt;
pub(super) use self::stream::ReplyReader;
use super::conversation::{Request, ResponseFormat};
use super::provider::{ModelEndpoint, Provider};

/// Returns the body of a streaming `request` to the model `model_id`, with the user's `extra-body`.
pub(super) fn body(endpoint: &ModelEndpoint, model_id: &str, request: &Request) -> Value {
    let mut body = match endpoint.provider {
        Provider::Anthropic => anthropic::body(endpoint, model_id, request),
        Provider::Openai => openai::body(endpoint, model_id, request),
    };
    for (key, value) in &endpoint.config.extra_body {
        body[key] = value.clone();
    }
    body
}

/// Returns the names and values of the headers that `provider` requires, besides the key.
pub(super) fn headers(provider: Provider) -> &'static [(&'static str, &'static str)] {
    match provider {
        Provider::Anthropic => &[("anthropic-version", anthropic::VERSION)],
        Provider::Openai => &[],
    }
}

/// Returns whether [`body`] asks `provider` to hold the reply to `format`.
pub(super) fn honours(provider: Provider, format: ResponseFormat) -> bool {
    match (format, provider) {
        (ResponseFormat::Free, _) | (ResponseFormat::JsonSchema(_), Provider::Openai) => true,
        (ResponseFormat::JsonSchema(_), Provider::Anthropic) => false,
    }
}

/// Returns the largest cap on a reply that is sent when the user has set none.
pub(super) fn default_max_tokens(provider: Provider) -> u64 {
    match provider {
        Provider::Anthropic => anthropic::DEFAULT_MAX_TOKENS,
        Provider::Openai => openai::LARGEST_SAFE_MAX_TOKENS,
    }
}
