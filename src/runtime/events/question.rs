//! A question that a run puts to its user.

use tokio::sync::oneshot;

use crate::model::{Redact, Redactor};

/// A question for the user. Dropped unanswered, it is a refusal.
#[derive(Debug)]
pub struct Question {
    pub(crate) asker: String,
    pub(crate) text: String,
    pub(crate) answers: Vec<Answer>,
    pub(crate) is_permission: bool,
    pub(in crate::runtime) reply: oneshot::Sender<String>,
}

/// One of the answers that a question offers.
#[derive(Debug, serde::Deserialize)]
pub(crate) struct Answer {
    pub(crate) label: String,
    #[serde(default)]
    pub(crate) description: String,
}

impl Question {
    /// The answer that allows a tool call once.
    pub const YES: &'static str = "yes";
    /// The answer that allows calls of its kind for the rest of the session.
    pub const ALWAYS: &'static str = "always";

    /// The name of the agent that asks.
    pub fn asker(&self) -> &str {
        &self.asker
    }

    /// What is asked.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// The answers on offer. Any other text is passed on to the model.
    pub fn options(&self) -> impl Iterator<Item = &str> {
        self.answers.iter().map(|answer| answer.label.as_str())
    }

    /// Whether a tool call is waiting for approval.
    pub fn is_permission(&self) -> bool {
        self.is_permission
    }

    /// Lets the run go on.
    pub fn answer(self, answer: impl Into<String>) {
        drop(self.reply.send(answer.into()));
    }
}

impl Redact for Question {
    fn redact_with(&mut self, redactor: &Redactor) {
        self.text.redact_with(redactor);
        for Answer { label, description } in &mut self.answers {
            label.redact_with(redactor);
            description.redact_with(redactor);
        }
    }
}
