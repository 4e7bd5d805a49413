//! The result of a tool call.

use super::{MAX_OUTPUT_BYTES, capped};
use crate::model::keys::Redactor;

/// What a call gives the model. Hooks, transcripts and events take a result only in this form, which is
/// redacted first and cut to size second.
pub(in crate::runtime) struct Output {
    text: String,
    is_error: bool,
    follows: Vec<String>,
}

impl Output {
    /// The result of a call that worked.
    pub(in crate::runtime) fn new(text: &str, redactor: &Redactor) -> Self {
        Self {
            text: capped(&redactor.redact(text), MAX_OUTPUT_BYTES),
            is_error: false,
            follows: Vec::new(),
        }
    }

    /// The result of a call that failed.
    pub(in crate::runtime) fn failure(text: &str, redactor: &Redactor) -> Self {
        Self {
            is_error: true,
            ..Self::new(text, redactor)
        }
    }

    /// Puts `text` in the place of what the tool returned.
    pub(in crate::runtime) fn replace_text(&mut self, text: &str, redactor: &Redactor) {
        self.text = Self::new(text, redactor).text;
    }

    /// Adds text that follows the results in their message, such as a skill's body.
    pub(in crate::runtime) fn follow_with(&mut self, text: &str, redactor: &Redactor) {
        self.follows.push(redactor.redact(text));
    }

    /// What the tool returned.
    pub(in crate::runtime) fn text(&self) -> &str {
        &self.text
    }

    /// Whether the call failed.
    pub(in crate::runtime) fn is_error(&self) -> bool {
        self.is_error
    }

    /// All the text that follows it, if there is any.
    pub(in crate::runtime) fn follows(&self) -> Option<String> {
        if self.follows.is_empty() {
            None
        } else {
            Some(self.follows.join("\n\n"))
        }
    }
}
