//! The way to one model: its server, its protocol, and what that server has refused so far.
//!
//! Servers that claim one protocol differ, and a host's name does not tell which is behind it. So a
//! request is first sent in its plain form, and is adjusted once the server has refused that.

use std::collections::BTreeSet;

use super::cause::Cause;
use crate::formats::effort::Effort;
use crate::model::claude::ClaudeLimits;
use crate::model::conversation::Request;
use crate::model::profile::ModelProfile;
use crate::model::provider::{ModelEndpoint, Provider};
use crate::sys::config::OpenaiApi;

/// An API in which a conversation can be sent.
#[derive(Clone, Copy, Debug, PartialEq, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub(in crate::model) enum Protocol {
    /// Anthropic's Messages API.
    Messages,
    /// OpenAI's chat completions.
    Chat,
    /// OpenAI's Responses API.
    Responses,
}

/// A change to the requests for a model whose server refused them as they were.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(in crate::model) enum Adjustment {
    UseResponses,
    /// Stay with chat completions, which take tools only from a model that does not reason.
    NoReasoning,
    NoEffort,
    NoReplay,
    MaxCompletionTokens,
    NoUserAfterTool,
}

impl Adjustment {
    /// Returns what the user is told of it, after the model's name, if it costs them anything.
    pub(in crate::model) fn loss(self) -> Option<&'static str> {
        match self {
            Self::NoReasoning => Some("takes tools here only without reasoning, so that is off"),
            Self::NoEffort => Some("refuses the `effort` that was asked for, so none is sent"),
            Self::UseResponses
            | Self::NoReplay
            | Self::MaxCompletionTokens
            | Self::NoUserAfterTool => None,
        }
    }
}

/// All that decides how a request to one model is written.
#[derive(Clone)]
pub(in crate::model) struct Route<'a> {
    pub(in crate::model) endpoint: &'a ModelEndpoint<'a>,
    pub(in crate::model) model_id: &'a str,
    pub(in crate::model) profile: ModelProfile,
    pub(in crate::model) adjustments: BTreeSet<Adjustment>,
}

impl Route<'_> {
    /// Returns the protocol to speak.
    pub(in crate::model) fn protocol(&self) -> Protocol {
        let has_moved = self.has(Adjustment::UseResponses) && !self.has(Adjustment::NoReasoning);
        match (self.endpoint.provider, self.profile.api) {
            (Provider::Anthropic, _) => Protocol::Messages,
            (Provider::Openai, Some(OpenaiApi::Responses)) => Protocol::Responses,
            (Provider::Openai, None) if has_moved => Protocol::Responses,
            (Provider::Openai, Some(OpenaiApi::Chat) | None) => Protocol::Chat,
        }
    }

    /// Returns whether `adjustment` is in force.
    pub(super) fn has(&self, adjustment: Adjustment) -> bool {
        self.adjustments.contains(&adjustment)
    }

    /// Returns the mark on the unknown fields of the replies that come by this route.
    pub(in crate::model) fn origin(&self) -> String {
        format!("{}/{}", self.protocol(), self.model_id)
    }

    /// Returns a name that two routes share only if they write each message alike.
    pub(super) fn dialect(&self) -> String {
        format!("{} {:?}", self.origin(), self.adjustments)
    }

    /// Returns the mark on the fields that go back by this route, or `None` if none do.
    pub(super) fn replay_origin(&self) -> Option<String> {
        if self.has(Adjustment::NoReplay) {
            return None;
        }
        Some(self.origin())
    }

    /// Returns the level of effort to send with `request`.
    pub(super) fn effort(&self, request: &Request) -> Option<Effort> {
        if self.has(Adjustment::NoEffort) {
            return None;
        }
        if self.has(Adjustment::NoReasoning) {
            return Some(Effort::Off);
        }

        let asked = self.profile.effort(request.effort);
        match self.endpoint.provider {
            Provider::Anthropic => ClaudeLimits::of(self.model_id).effort(asked),
            Provider::Openai => asked,
        }
    }

    /// Returns the adjustments that may answer a refusal for `cause`, the best first.
    pub(super) fn remedies(&self, cause: Cause) -> &'static [Adjustment] {
        match cause {
            Cause::NeedsResponses => &[Adjustment::UseResponses, Adjustment::NoReasoning],
            // A gateway passes the advice on, though it does not serve that API itself.
            Cause::NotFound if self.has(Adjustment::UseResponses) => &[Adjustment::NoReasoning],
            Cause::RefusedEffort => &[Adjustment::NoEffort],
            Cause::RefusedMaxTokens => &[Adjustment::MaxCompletionTokens],
            Cause::RefusedUserAfterTool => &[Adjustment::NoUserAfterTool],
            // Some servers refuse the very fields that they sent, each in its own words.
            Cause::BadRequest => &[Adjustment::NoReplay],
            Cause::ContextFull
            | Cause::NotFound
            | Cause::RejectedReasoning
            | Cause::RateLimited
            | Cause::OutOfCredit
            | Cause::Other => &[],
        }
    }
}
