//! The things that happen in a run.

use serde_json::Value;

use super::outcome::Outcome;
use super::question::Question;
use super::step::Step;
use crate::base::diagnostic::Diagnostic;
use crate::model::{Redact, Redactor};
use crate::runtime::stop::Stop;

/// One thing that happened in a run. More kinds, and more fields, may be added.
#[derive(Debug)]
#[non_exhaustive]
pub enum Event {
    /// An agent begins, or goes on.
    #[non_exhaustive]
    AgentStarted {
        /// The agent.
        speaker: Speaker,
        /// The name that it was called by.
        called: String,
        /// Why that name means this definition.
        reason: String,
        /// The file that defines it.
        path: String,
    },
    /// An agent is done.
    #[non_exhaustive]
    AgentFinished {
        /// The agent.
        speaker: Speaker,
        /// Why it stopped.
        stop: Stop,
        /// Its last reply.
        result: String,
    },
    /// A request failed and is sent again, so the text of its reply so far is void.
    #[non_exhaustive]
    Restarted {
        /// Who was writing.
        speaker: Speaker,
    },
    /// A tool call was refused. Its result follows as a [`Message`](Self::Message).
    #[non_exhaustive]
    Denied {
        /// Who made it.
        speaker: Speaker,
        /// The call's id.
        tool_use_id: String,
        /// Why.
        reason: String,
    },
    /// A piece of a reply, as it arrives.
    #[non_exhaustive]
    Text {
        /// Who is writing.
        speaker: Speaker,
        /// The piece.
        text: String,
    },
    /// A whole reply, or a tool's result, in the shape of the Messages API. Text that the model is
    /// given with a result, such as a skill's body, is a block after it.
    #[non_exhaustive]
    Message {
        /// Whose conversation it is in.
        speaker: Speaker,
        /// The message.
        message: Value,
    },
    /// A step of a flow changes state.
    Step(Step),
    /// Something that does not stop the run.
    Notice(Diagnostic),
    /// The run waits for an answer. It is sent only if
    /// [`RunOptions::interactive`](crate::RunOptions::interactive) was set.
    Question(Question),
    /// The last event of a turn.
    Finished(Outcome),
}

impl Redact for Event {
    fn redact_with(&mut self, redactor: &Redactor) {
        match self {
            Self::AgentFinished { result: text, .. }
            | Self::Denied { reason: text, .. }
            | Self::Text { text, .. } => text.redact_with(redactor),
            Self::Message { message, .. } => message.redact_with(redactor),
            Self::Step(step) => step.redact_with(redactor),
            Self::Notice(notice) => notice.redact_with(redactor),
            Self::Question(question) => question.redact_with(redactor),
            Self::Finished(outcome) => outcome.redact_with(redactor),
            Self::AgentStarted { .. } | Self::Restarted { .. } => {}
        }
    }
}

/// One context of a run: the main agent's, a subagent's or a step's.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Speaker {
    /// Its definition's name, or `main`.
    pub name: String,
    /// The id by which it can be continued. The main agent has none.
    pub agent_id: Option<String>,
    /// The tool call that started it.
    pub parent_tool_use_id: Option<String>,
    /// How many agents are above it.
    pub depth: usize,
}
