//! What a run tells its caller.

use serde::Serialize;
use serde_json::Value;
use tokio::sync::oneshot;

use crate::base::diagnostic::{Diagnostic, Error};
use crate::model::message::Usage;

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
    /// A whole reply, or a tool's result, in the shape of the Messages API.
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
    /// The run waits for an answer. It is sent only if [`RunOptions::interactive`](super::RunOptions::interactive) was set.
    Question(Question),
    /// The last event of a turn.
    Finished(Outcome),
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

/// A step of a flow.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Step {
    /// The skill that the flow runs.
    pub flow: String,
    /// The step's number, as its heading has it.
    pub step: String,
    /// The rest of its heading.
    pub title: String,
    /// How far it is.
    pub status: StepStatus,
    /// The outcome that it finished with, if it has several.
    pub outcome: Option<String>,
    /// Its result, or why it failed.
    pub summary: String,
}

/// How far a step is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum StepStatus {
    /// It has not been entered yet.
    Pending,
    /// It is under way.
    Started,
    /// It did not pass its checks, and tries again.
    Retrying,
    /// It is done.
    Finished,
    /// It has ended the flow.
    Failed,
}

/// Why an agent or a run stopped.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, serde::Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Stop {
    /// It was done.
    EndTurn,
    /// It used up `maxTurns` or `--max-turns`.
    MaxTurns,
    /// It used up `--max-tokens`.
    MaxTokens,
    /// A reply was cut off by the model's own limit.
    Truncated,
    /// The conversation no longer fits, even summarised.
    ContextFull,
    /// The model declined.
    Refusal,
    /// A hook stopped it.
    Hook,
    /// It called a name that nothing provides.
    Unbound,
    /// A step failed, or reached its bound.
    FlowFailed,
    /// The user stopped it.
    Interrupted,
    /// Anything else.
    Error,
}

impl std::fmt::Display for Stop {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.serialize(f)
    }
}

/// How a turn ended.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Outcome {
    /// Why it stopped.
    pub stop: Stop,
    /// The last reply, or what there was of a result.
    pub result: String,
    /// What went wrong, unless `stop` is [`Stop::EndTurn`].
    pub error: Option<Error>,
    /// The tokens of every agent together.
    pub usage: Usage,
    /// Requests and tokens by agent, in order of appearance.
    pub(crate) agents: Vec<(String, u64, Usage)>,
    /// The calls that were denied.
    pub(crate) denials: Vec<Value>,
}

/// A question for the user. Dropped unanswered, it is a refusal.
#[derive(Debug)]
pub struct Question {
    pub(crate) asker: String,
    pub(crate) text: String,
    /// Each choice's label and description.
    pub(crate) options: Vec<(String, String)>,
    pub(crate) is_permission: bool,
    pub(super) reply: oneshot::Sender<String>,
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
        self.options.iter().map(|(label, _)| label.as_str())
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

/// The end of an agent's work, other than by finishing it.
#[derive(Clone, Debug)]
pub(super) struct Halt {
    pub(super) stop: Stop,
    pub(super) error: Error,
    /// What there was of a result.
    pub(super) partial: String,
    /// Whether it ends the whole run. If not, the parent is told and goes on.
    pub(super) is_fatal: bool,
}

impl Halt {
    pub(super) fn fatal(stop: Stop, error: impl Into<Error>) -> Self {
        Self {
            stop,
            error: error.into(),
            partial: String::new(),
            is_fatal: true,
        }
    }

    pub(super) fn local(stop: Stop, error: impl Into<Error>) -> Self {
        Self {
            is_fatal: false,
            ..Self::fatal(stop, error)
        }
    }
}

impl From<Error> for Halt {
    fn from(error: Error) -> Self {
        Self::fatal(Stop::Error, error)
    }
}
