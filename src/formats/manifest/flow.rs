//! The entries of `[flows]`.

use std::collections::BTreeMap;
use std::num::NonZeroU32;

use serde::{Deserialize, Serialize};

use super::short::Short;

/// Where an outcome leads when it ends the flow.
pub(crate) const END: &str = "end";

/// A skill whose `Step N` sections run one by one.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Flow {
    /// Steps by their number. One that is left out runs in order, as the main agent.
    pub(crate) steps: BTreeMap<String, StepDeclaration>,
}

/// What a flow declares of one step.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
#[cfg_attr(test, schemars(rename = "Step"))]
pub(crate) struct StepDeclaration {
    /// What code finds, in place of an agent's doing the step. The next step is given it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) finds: Option<Finds>,
    /// The agent that does the step.
    pub(crate) agent: Option<String>,
    /// Agents that each do the step, in parallel.
    pub(crate) agents: Vec<String>,
    /// The ways that the step can end, each with the step that follows or `end`.
    pub(crate) outcomes: BTreeMap<String, String>,
    /// The step that follows, or `end`.
    pub(crate) next: Option<String>,
    /// How many times the flow may enter this step.
    pub(crate) max_visits: Option<NonZeroU32>,
    /// Files that must exist afterwards, in the project or else in the hand-over folder.
    pub(crate) produces: Files,
    /// A shell command that must pass afterwards.
    pub(crate) verify: Option<String>,
    /// What the step gives as data, besides its outcome.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) reports: Option<Reports>,
    /// Tools without which the step is of no use. Where one could not be approved, the flow ends
    /// before the step.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(crate) needs: Vec<String>,
}

/// What a step can give as data.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Reports {
    /// Faults, each at a line of a file.
    Findings,
}

/// What code can find for a flow.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Finds {
    /// All that the checkout has and its base lacks.
    Change,
}

/// One path, or a list of them.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(from = "Short<Vec<String>>")]
pub(crate) struct Files(pub(crate) Vec<String>);

impl From<Short<Vec<String>>> for Files {
    fn from(written: Short<Vec<String>>) -> Self {
        match written {
            Short::Text(path) => Self(vec![path]),
            Short::Long(paths) => Self(paths),
        }
    }
}

impl Flow {
    /// Returns whether one of its steps finds the change.
    pub(crate) fn finds_change(&self) -> bool {
        let mut steps = self.steps.values();
        steps.any(|step| step.finds == Some(Finds::Change))
    }
}

impl StepDeclaration {
    /// Returns the names in `agent` and in `agents`.
    pub(crate) fn all_agents(&self) -> impl Iterator<Item = &String> {
        self.agent.iter().chain(&self.agents)
    }
}
