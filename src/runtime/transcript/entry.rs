//! The lines of a transcript.
//!
//! This is a stored format. Fields and kinds of entry may be added, and never changed. An older
//! release skips both, so neither may hold anything that it needs in order to resume.

use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::Value;

use super::records::{ActiveSkill, AgentStart, DefinitionUse, Finish, FlowStart, ResumedOptions};
use crate::base::format::FormatVersion;
use crate::base::money::Usd;
use crate::flow::StepEnd;
use crate::link::BranchChanges;
use crate::model::{Image, Message, Model, Redact, Redactor, ToolSpec, Usage};
use crate::runtime::budget::Spend;
use crate::runtime::options::Input;
use crate::runtime::stop::Stop;

/// The version of this format, which is in each transcript's first line.
pub(crate) const VERSION: FormatVersion = FormatVersion(1);

/// One line of a transcript.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub(crate) enum TranscriptEntry {
    /// Always the first line.
    Start(Box<AgentStart>),
    /// What the user asked, before any skill was expanded, and the facts that conditions read.
    Turn {
        input: Input,
        language: Option<String>,
        changes: Option<BranchChanges>,
        #[serde(default, rename = "kept")]
        options: ResumedOptions,
    },
    Definition(DefinitionUse),
    /// A message of the conversation. One that a model wrote has its `usage` and `model`, and its
    /// cost if that is known.
    Message {
        #[serde(flatten)]
        message: Message,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        usage: Option<Usage>,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        model: Option<Model>,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        cost_usd: Option<Usd>,
    },
    /// Written as each call ends, so that a finished tool is never run again.
    ToolResult {
        tool_use_id: String,
        content: String,
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        images: Vec<Image>,
        is_error: bool,
        /// Text that follows the results in their message: a skill's body, or a hook's context.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        follows: Option<String>,
    },
    /// The model's server refused the images so far, so they are sent no more.
    ImagesRefused,
    /// From here on the agent has these tools, and not those of its first line.
    Tools {
        tools: Vec<ToolSpec>,
    },
    /// The model's server refused the reasoning so far, or would, so it is sent no more.
    ReasoningRefused,
    /// The last reply was cut off in its text, and the next is the rest of that.
    Cut,
    Skill(ActiveSkill),
    /// This agent has started a subagent.
    Spawn {
        /// `None` for a forked skill that the user named.
        #[serde(serialize_with = "none_as_empty", deserialize_with = "empty_as_none")]
        tool_use_id: Option<String>,
        agent_id: String,
        background: bool,
    },
    /// A background agent's report has been given to this agent.
    Reported {
        agent_id: String,
    },
    /// The history is replaced by `summary`, which `model` wrote from `request`.
    Compaction {
        request: String,
        summary: String,
        usage: Usage,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        model: Option<Model>,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        cost_usd: Option<Usd>,
    },
    /// The cost of a reply that broke off or was thrown away. One that was used has its cost in its own
    /// entry, where every release writes and reads it.
    Spend(Spend),
    Finish(Finish),
    /// The main agent has given a result that fits the run's schema.
    StructuredOutput {
        value: Value,
    },
    FlowStart(FlowStart),
    /// A visit to a step of the flow begins, and these agents are to do it.
    StepStart {
        step: String,
        agent_ids: Vec<String>,
    },
    StepEnd(StepEnd),
    /// A turn of the main agent, or a stretch of a subagent's work, has ended.
    End {
        stop: Stop,
        result: String,
    },
    /// A kind of entry from a later release.
    #[serde(other)]
    Unknown,
}

impl TranscriptEntry {
    /// Returns the request whose cost it records, if any, in the transcript that `start` begins.
    pub(super) fn spend(&self, start: &AgentStart) -> Option<Spend> {
        let (usage, model, cost_usd) = match self {
            Self::Spend(spend) => return Some(spend.clone()),
            Self::Message {
                usage,
                model,
                cost_usd,
                ..
            } => ((*usage)?, model, *cost_usd),
            Self::Compaction {
                usage,
                model,
                cost_usd,
                ..
            } => (*usage, model, *cost_usd),
            Self::Start(_)
            | Self::Turn { .. }
            | Self::Definition(_)
            | Self::ToolResult { .. }
            | Self::ImagesRefused
            | Self::Tools { .. }
            | Self::ReasoningRefused
            | Self::Cut
            | Self::Skill(_)
            | Self::Spawn { .. }
            | Self::Reported { .. }
            | Self::Finish(_)
            | Self::StructuredOutput { .. }
            | Self::FlowStart(_)
            | Self::StepStart { .. }
            | Self::StepEnd(_)
            | Self::End { .. }
            | Self::Unknown => return None,
        };
        Some(Spend {
            agent: start.name.clone(),
            agent_id: start.agent_id.clone(),
            model: model.as_ref().unwrap_or(&start.model).clone(),
            usage,
            cost_usd,
        })
    }
}

/// Names, ids, paths, rules and commands are left as they are: changed, they would mean another.
impl Redact for TranscriptEntry {
    fn redact_with(&mut self, redactor: &Redactor) {
        match self {
            Self::Start(start) => start.redact_with(redactor),
            Self::Tools { tools } => tools.redact_with(redactor),
            Self::Turn { input, .. } => input.redact_with(redactor),
            Self::Message { message, .. } => message.content.redact_with(redactor),
            Self::ToolResult {
                content, follows, ..
            } => {
                content.redact_with(redactor);
                follows.redact_with(redactor);
            }
            Self::Compaction {
                request, summary, ..
            } => {
                request.redact_with(redactor);
                summary.redact_with(redactor);
            }

            Self::Skill(skill) => skill.instructions.redact_with(redactor),
            Self::Finish(finish) => {
                finish.summary.redact_with(redactor);
                finish.findings.redact_with(redactor);
            }
            Self::StructuredOutput { value } => value.redact_with(redactor),
            Self::FlowStart(start) => {
                start.arguments.redact_with(redactor);
                start.plan.preamble.redact_with(redactor);
                for step in &mut start.plan.steps {
                    step.title.redact_with(redactor);
                    step.text.redact_with(redactor);
                }
            }
            Self::StepEnd(end) => {
                end.result.redact_with(redactor);
                end.findings.redact_with(redactor);
            }
            Self::End { result, .. } => result.redact_with(redactor),

            Self::Definition(_)
            | Self::ImagesRefused
            | Self::ReasoningRefused
            | Self::Cut
            | Self::Spawn { .. }
            | Self::Reported { .. }
            | Self::Spend(_)
            | Self::StepStart { .. }
            | Self::Unknown => {}
        }
    }
}

fn none_as_empty<S: Serializer>(text: &Option<String>, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_str(text.as_deref().unwrap_or_default())
}

fn empty_as_none<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<String>, D::Error> {
    let text = String::deserialize(deserializer)?;
    Ok(if text.is_empty() { None } else { Some(text) })
}
