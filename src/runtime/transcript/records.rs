//! The records that the entries of a transcript hold. They are part of its stored format.

use std::collections::BTreeSet;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::base::code::Code;
use crate::base::diagnostic::{Result, bail};
use crate::base::digest::Digest;
use crate::base::money::Usd;
use crate::base::name::{QualifiedName, Scope};
use crate::flow::{Ending, FAILED, Finding, FlowPlan};
use crate::formats::definition::{Definition, Kind};
use crate::formats::effort::Effort;
use crate::link::{BindingRule, Linked, ReplacedFile, Resolution, report};
use crate::model::{Model, Redact, Redactor, ToolSpec};

/// Who an agent is, and all that its requests hold besides the messages.
///
/// A resumed agent gets these, and not what its files say by then, because the signatures of its
/// thinking are bound to them.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct AgentStart {
    pub(crate) version: u32,
    pub(crate) session_id: String,
    /// `None` for the main agent.
    pub(crate) agent_id: Option<String>,
    pub(crate) name: String,
    pub(crate) time: jiff::Timestamp,
    pub(crate) cwd: PathBuf,
    pub(crate) model: Model,
    /// True if the agent has its caller's model. On resume it then uses the caller's current
    /// model, and not `model`.
    #[serde(default)]
    pub(crate) inherits_model: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) effort: Option<Effort>,
    pub(crate) system: String,
    pub(crate) tools: Vec<ToolSpec>,
    /// `None` for an agent that has the main agent's prompt.
    pub(crate) definition: Option<DefinitionUse>,
    pub(crate) limits: ToolLimits,
    pub(crate) max_turns: Option<u64>,
    /// The number of the step that it does, if it is part of a flow.
    pub(crate) step: Option<String>,
    /// The schema that its replies are held to, if it has no tool and must give data.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) reply_schema: Option<Value>,
}

impl Redact for AgentStart {
    fn redact_with(&mut self, redactor: &Redactor) {
        self.system.redact_with(redactor);
        self.tools.redact_with(redactor);
    }
}

/// The options of a turn that still hold when its session is resumed.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct ResumedOptions {
    pub(crate) model: Option<Model>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) base: Option<String>,
    pub(crate) tools: Option<Vec<String>>,
    pub(crate) disallowed_tools: Vec<String>,
    /// The commit that the configuration is from, unless it is the checkout's.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) config_commit: Option<String>,
    /// The packages to which the run is limited, if any.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) only: Vec<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) max_budget_usd: Option<Usd>,
}

impl ResumedOptions {
    /// Fails unless a run of the packages `only`, configured by `commit`, may go on with the session.
    pub(crate) fn require_same_configuration(
        &self,
        commit: Option<&str>,
        only: &[String],
    ) -> Result<()> {
        let flag = if self.config_commit.as_deref() != commit {
            "--config-from"
        } else if BTreeSet::from_iter(&self.only) != BTreeSet::from_iter(only) {
            "--only"
        } else {
            return Ok(());
        };
        bail!(
            Code::Session,
            "the session did not begin with this `{flag}`, and keeps its configuration";
            "resume with a plain `skillpm run --resume ID`, or start a new session"
        )
    }
}

/// The rules that limit an agent's tools, besides those that it inherits.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct ToolLimits {
    /// Its `tools:`, if it has that field.
    pub(crate) only: Option<Vec<String>>,
    /// Its `disallowedTools:`, and the tools that its place in the run rules out.
    pub(crate) never: Vec<String>,
}

/// A definition that was used, and why the name that was called meant that one.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct DefinitionUse {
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
    /// The files that it uses and that were overridden.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) overridden_files: Vec<ReplacedFile>,
}

impl DefinitionUse {
    /// Describes the use of `winner`, which is what `resolution` made of the name `called`.
    pub(crate) fn new(
        called: &str,
        winner: &Definition,
        resolution: &Resolution,
        linked: &Linked,
    ) -> Self {
        let source = linked
            .home_of(winner)
            .and_then(|home| home.package.source.as_ref());
        Self {
            called: called.to_owned(),
            name: winner.name.clone(),
            kind: winner.kind,
            scope: winner.scope,
            package: winner.package().map(ToString::to_string),
            source: source.map(ToString::to_string),
            path: winner.shown.clone(),
            digest: winner.digest(),
            rule: resolution.rule,
            reason: resolution.reason.clone(),
            overridden_files: report::replaced_files_of(linked, winner),
        }
    }

    /// Returns the definition's name, as `PACKAGE:NAME` if it has a package.
    pub(crate) fn qualified(&self) -> String {
        QualifiedName::new(self.package.as_ref(), &self.name).to_string()
    }
}

/// What a skill changes for the agent that follows it, until the next turn.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct ActiveSkill {
    /// The package in which the agent's names are now looked up.
    pub(crate) package: Option<String>,
    pub(crate) allowed_tools: Vec<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) disallowed_tools: Vec<String>,
    pub(crate) model: Option<Model>,
    /// The path of its file, as messages show it. Its hooks outlast the turn.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) path: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) effort: Option<Effort>,
    /// Its text as the agent got it, which a summary of the conversation keeps.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) instructions: Option<String>,
}

/// How an agent ends its step. It is also the input of the `Finish` tool.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Finish {
    pub(crate) outcome: Option<String>,
    pub(crate) summary: String,
    /// With the outcome `back`, the step to go back to.
    pub(crate) step: Option<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(crate) findings: Vec<Finding>,
}

impl Redact for Finding {
    fn redact_with(&mut self, redactor: &Redactor) {
        self.file.redact_with(redactor);
        self.title.redact_with(redactor);
        self.detail.redact_with(redactor);
        self.source_line.redact_with(redactor);
    }
}

impl Finish {
    /// Returns whether the agent gave up.
    pub(crate) fn is_failure(&self) -> bool {
        self.outcome.as_deref() == Some(FAILED)
    }

    /// Returns the part of it that decides where the flow goes.
    pub(crate) fn ending(&self) -> Ending<'_> {
        Ending {
            outcome: self.outcome.as_deref(),
            back_to: self.step.as_deref(),
        }
    }
}

/// A flow as it was when it began.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct FlowStart {
    /// The steps, with arguments and variables already put in.
    pub(crate) plan: FlowPlan,
    pub(crate) arguments: String,
    pub(crate) skill: ActiveSkill,
    /// The name of the directory for the steps' results, in the session's hand-over directory.
    #[serde(rename = "folder")]
    pub(crate) directory: String,
    /// The `Skill` call that the flow answers, if the model started it.
    pub(crate) tool_use_id: Option<String>,
}
