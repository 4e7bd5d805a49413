//! What is sent to a model.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::history::History;
use super::image::Image;
use super::message::Message;
use crate::base::format::to_json_line;
use crate::formats::effort::Effort;
use crate::model::redact::{Redact, Redactor};

/// A tool as it is described to a model.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct ToolSpec {
    pub(crate) name: String,
    pub(crate) description: String,
    pub(crate) input_schema: Value,
}

impl Redact for ToolSpec {
    fn redact_with(&mut self, redactor: &Redactor) {
        self.description.redact_with(redactor);
        self.input_schema.redact_with(redactor);
    }
}

/// The form that a reply is to have.
///
/// A provider that declines a format is asked for free text. `Model::honours` says which it does.
#[derive(Clone, Copy)]
pub(crate) enum ResponseFormat<'a> {
    /// Any text, and any calls.
    Free,
    /// One JSON value that fits this schema.
    JsonSchema(&'a Value),
}

/// A conversation for a model to continue.
#[derive(Clone, Copy)]
pub(crate) struct Request<'a> {
    pub(crate) system: &'a str,
    pub(crate) tools: &'a [ToolSpec],
    pub(crate) messages: &'a History,
    pub(crate) format: ResponseFormat<'a>,
    /// A cap on the reply, besides the one in the user's configuration.
    pub(crate) max_tokens: Option<u64>,
    /// The effort that a definition asks for.
    pub(crate) effort: Option<Effort>,
}

impl<'a> Request<'a> {
    /// Returns a request for a free reply, with no cap or effort of its own.
    pub(crate) fn new(system: &'a str, tools: &'a [ToolSpec], messages: &'a History) -> Self {
        Self {
            system,
            tools,
            messages,
            format: ResponseFormat::Free,
            max_tokens: None,
            effort: None,
        }
    }

    /// Estimates how many tokens of input it is.
    pub(crate) fn estimate_tokens(&self) -> u64 {
        let preamble = to_json_line(&(self.system, self.tools));
        let mut text_bytes = preamble.len() + ",".len() + self.messages.json_len();
        let mut image_tokens = 0;
        for image in self.messages.iter().flat_map(Message::images) {
            text_bytes -= image.encoded_len();
            image_tokens += Image::TOKENS;
        }
        crate::base::text::tokens(text_bytes) as u64 + image_tokens
    }
}
