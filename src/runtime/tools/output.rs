//! The result of a tool call.

use crate::base::diagnostic::Error;
use crate::model::{Image, Redacted};
use crate::runtime::stop::Halt;
use crate::runtime::truncate::{MAX_OUTPUT_BYTES, truncate_middle};

/// What a call gives the model, cut to size.
pub(crate) struct ToolOutput {
    text: String,
    images: Vec<Image>,
    is_error: bool,
    /// What follows the results in their message, such as a skill's body. It is not cut.
    follows: Vec<String>,
}

impl ToolOutput {
    /// Returns the result of a call that worked.
    pub(crate) fn success(text: &Redacted) -> Self {
        Self {
            text: truncate_middle(text, MAX_OUTPUT_BYTES),
            images: Vec::new(),
            is_error: false,
            follows: Vec::new(),
        }
    }

    /// Returns the result of a call that failed.
    pub(crate) fn failure(text: &Redacted) -> Self {
        Self {
            is_error: true,
            ..Self::success(text)
        }
    }

    /// Returns a result that is made of other results, each of which is cut to size.
    pub(crate) fn uncut(text: &Redacted, is_error: bool) -> Self {
        Self {
            text: String::from(&text[..]),
            images: Vec::new(),
            is_error,
            follows: Vec::new(),
        }
    }

    /// Returns it with `images` after its text.
    pub(crate) fn with_images(self, images: Vec<Image>) -> Self {
        Self { images, ..self }
    }

    /// Puts `text` in the place of all that the tool returned.
    pub(crate) fn replace_text(&mut self, text: &Redacted) {
        self.text = truncate_middle(text, MAX_OUTPUT_BYTES);
        self.images.clear();
    }

    /// Adds text that is to follow the results in their message.
    pub(crate) fn follow_with(&mut self, text: String) {
        self.follows.push(text);
    }

    /// Returns what the tool returned.
    pub(crate) fn text(&self) -> &str {
        &self.text
    }

    /// Returns the images that the tool returned.
    pub(crate) fn images(&self) -> &[Image] {
        &self.images
    }

    /// Returns whether the call failed.
    pub(crate) fn is_error(&self) -> bool {
        self.is_error
    }

    /// Returns all the text that follows it, if there is any.
    pub(crate) fn follows(&self) -> Option<String> {
        if self.follows.is_empty() {
            None
        } else {
            Some(self.follows.join("\n\n"))
        }
    }
}

/// Why a call has no output.
#[derive(Debug)]
pub(crate) enum ToolFault {
    /// The model is given the error, and goes on.
    Error(Error),
    /// Work that the call started was halted. If that is not fatal, it too is the model's to
    /// handle.
    Halt(Halt),
}

impl From<Error> for ToolFault {
    fn from(error: Error) -> Self {
        Self::Error(error)
    }
}

impl From<Halt> for ToolFault {
    fn from(halt: Halt) -> Self {
        Self::Halt(halt)
    }
}
