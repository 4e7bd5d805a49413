//! The lines of a transcript. This is a stored format: fields may be added, and never changed.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::event::Stop;
use super::options::Input;
use crate::base::digest::Digest;
use crate::base::format::FormatVersion;
use crate::base::name::{QualifiedName, Scope};
use crate::flow::{FlowPlan, StepEnd};
use crate::formats::definition::Kind;
use crate::link::{BindingRule, BranchChanges, Linked};
use crate::model::message::{Message, ToolSpec, Usage};
use crate::model::select::Model;

pub(crate) const VERSION: FormatVersion = FormatVersion(1);

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub(crate) enum Record {
    /// Always the first line.
    Start(Box<Start>),
    /// What the user asked, before any skill was expanded, and the facts that conditions read.
    Turn {
        input: Input,
        language: Option<String>,
        changes: Option<BranchChanges>,
        #[serde(default)]
        kept: Kept,
    },
    Definition(Used),
    Message {
        #[serde(flatten)]
        message: Message,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        usage: Option<Usage>,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        model: Option<Model>,
    },
    /// Written as each call ends, so that a finished tool is never run again.
    ToolResult {
        tool_use_id: String,
        content: String,
        is_error: bool,
        /// Text that follows the results in their message: a skill's body, or a hook's context.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        follows: Option<String>,
    },
    /// What a skill brings to its context until the next turn.
    Skill(Active),
    Spawn {
        tool_use_id: String,
        agent_id: String,
        background: bool,
    },
    /// A background agent's report has been given to this one.
    Reported {
        agent_id: String,
    },
    /// The history is replaced by `summary`, which the model wrote from `request`.
    Compaction {
        request: String,
        summary: String,
        usage: Usage,
    },
    /// A step's own agent has called `Finish`.
    Finish(Finish),
    FlowStart(FlowStart),
    StepStart {
        step: String,
        agent_ids: Vec<String>,
    },
    StepEnd(StepEnd),

    End {
        stop: Stop,
        result: String,
    },
    /// A kind from a later release.
    #[serde(other)]
    Unknown,
}

/// All that a request holds besides the messages. A resumed agent gets these and not the files as they
/// are by then, because thinking signatures are bound to them.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Start {
    pub(crate) version: u32,
    pub(crate) session_id: String,
    pub(crate) agent_id: Option<String>,
    pub(crate) name: String,
    pub(crate) time: jiff::Timestamp,
    pub(crate) cwd: PathBuf,
    pub(crate) model: Model,
    /// Whether that is its parent's model, and so follows a change of the session's.
    #[serde(default)]
    pub(crate) inherits_model: bool,
    pub(crate) system: String,
    pub(crate) tools: Vec<ToolSpec>,
    pub(crate) definition: Option<Used>,
    pub(crate) limits: Limits,
    pub(crate) max_turns: Option<u64>,
    /// The step of a flow that it does.
    pub(crate) step: Option<String>,
}

/// The options of a turn that still hold when its session is resumed.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Kept {
    pub(crate) model: Option<Model>,
    pub(crate) tools: Option<Vec<String>>,
    pub(crate) disallowed_tools: Vec<String>,
}

/// An agent's own `tools:` and `disallowedTools:`.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Limits {
    pub(crate) only: Option<Vec<String>>,
    pub(crate) never: Vec<String>,
}

/// A definition that was used, and why it was that one.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Used {
    pub(crate) called: String,
    pub(crate) name: String,
    pub(crate) kind: Kind,
    pub(crate) scope: Scope,
    pub(crate) package: Option<String>,
    pub(crate) source: Option<String>,
    pub(crate) path: String,
    pub(crate) digest: Digest,
    pub(crate) rule: BindingRule,
    pub(crate) reason: String,
}

impl Used {
    pub(super) fn qualified(&self) -> String {
        QualifiedName::new(self.package.as_ref(), &self.name).to_string()
    }

    /// `None` if `resolution` has no winner.
    pub(super) fn of(
        called: &str,
        resolution: &crate::link::Resolution,
        linked: &Linked,
    ) -> Option<Self> {
        let winner = resolution.winner()?;
        Some(Self {
            called: called.to_owned(),
            name: winner.name.clone(),
            kind: winner.kind,
            scope: winner.scope,
            package: winner.package().map(ToString::to_string),
            source: linked
                .home_of(winner)
                .and_then(|home| home.package.source.as_ref())
                .map(ToString::to_string),
            path: winner.shown.clone(),
            digest: winner.digest(),
            rule: resolution.rule,
            reason: resolution.reason.clone(),
        })
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Active {
    /// The package whose names the context now uses.
    pub(crate) package: Option<String>,
    pub(crate) allowed_tools: Vec<String>,
    pub(crate) model: Option<Model>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Finish {
    #[serde(default)]
    pub(crate) outcome: Option<String>,
    #[serde(default)]
    pub(crate) summary: String,
    /// With the outcome `back`, the step to go back to.
    #[serde(default)]
    pub(crate) step: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct FlowStart {
    /// With arguments and variables already put in.
    pub(crate) plan: FlowPlan,
    pub(crate) arguments: String,
    pub(crate) skill: Active,
    /// The folder of whole results, below the session's hand-over folder.
    pub(crate) folder: String,
    /// The `Skill` call that the flow answers, if the model started it.
    pub(crate) tool_use_id: Option<String>,
}
