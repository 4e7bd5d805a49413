//! A request as it is sent, in whichever protocol.

use bytes::Bytes;
use reqwest::header::{HeaderMap, HeaderValue};
use url::Url;

use super::cause::Cause;
use super::route::{Protocol, Route};
use super::{anthropic, body, chat, openai, responses};
use crate::model::claude;
use crate::model::conversation::{Reply, Request, StopReason};
use crate::model::profile::ModelProfile;
use crate::model::provider::Provider;

/// A streaming request, but for its key.
#[derive(PartialEq)]
pub(in crate::model) struct WireRequest {
    pub(in crate::model) url: Url,
    pub(in crate::model) headers: HeaderMap,
    pub(in crate::model) body: Bytes,
    /// The cap on the reply, if it is a request to the Responses API that has one.
    max_output_tokens: Option<u64>,
}

impl WireRequest {
    /// Writes `request` for `route`. The user's `headers` and `extra-body` have the last word.
    pub(in crate::model) fn new(route: &Route, request: &Request) -> Self {
        let (path, mut fields) = match route.protocol() {
            Protocol::Messages => ("v1/messages", anthropic::fields(route, request)),
            Protocol::Chat => ("chat/completions", chat::fields(route, request)),
            Protocol::Responses => ("responses", responses::fields(route, request)),
        };
        for (key, value) in &route.endpoint.config.extra_body {
            fields[key] = value.clone();
        }

        let mut headers = HeaderMap::new();
        headers.insert("content-type", HeaderValue::from_static("application/json"));
        if route.protocol() == Protocol::Messages {
            let version = HeaderValue::from_static(anthropic::VERSION);
            headers.insert("anthropic-version", version);
        }
        headers.extend(route.endpoint.headers.clone());

        Self {
            url: route.endpoint.url_of(path),
            headers,
            body: body::write(route, &fields, request.messages).into(),
            max_output_tokens: fields["max_output_tokens"].as_u64(),
        }
    }

    /// Marks `reply` as cut if it used up its cap. llama.cpp calls such a response completed.
    pub(in crate::model) fn mark_if_cut(&self, reply: &mut Reply) {
        let used = reply.usage.output_tokens;
        let is_at_cap = self.max_output_tokens.is_some_and(|cap| used >= cap);
        if is_at_cap && reply.stop_reason != StopReason::Refusal {
            reply.stop_reason = StopReason::MaxTokens;
        }
    }

    /// Returns a route on which `request` may pass, now that this form of it was refused on `route`
    /// for `cause`. A request that would be the same is not worth sending.
    pub(in crate::model) fn reroute<'a>(
        &self,
        route: &Route<'a>,
        request: &Request,
        cause: Cause,
    ) -> Option<Route<'a>> {
        for remedy in route.remedies(cause) {
            let mut adjusted = route.clone();
            adjusted.adjustments.insert(*remedy);
            if Self::new(&adjusted, request) != *self {
                return Some(adjusted);
            }
        }
        None
    }
}

/// Returns the largest cap that is sent with a request which has a cap of its own.
pub(in crate::model) fn max_reply_tokens(provider: Provider, profile: &ModelProfile) -> u64 {
    profile.max_output_tokens.unwrap_or(match provider {
        Provider::Anthropic => claude::DEFAULT_MAX_TOKENS,
        Provider::Openai => openai::LARGEST_SAFE_MAX_TOKENS,
    })
}
