//! The state of a step, as a run reports it.

use serde::Serialize;

use crate::flow::{FlowPlan, PlannedStep};
use crate::model::{Redact, Redactor};

/// A step of a flow.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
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

impl Step {
    /// Returns `step` of `plan` in the state `status`, with no outcome.
    pub(crate) fn of(
        plan: &FlowPlan,
        step: &PlannedStep,
        status: StepStatus,
        summary: &str,
    ) -> Self {
        Self {
            flow: plan.skill.clone(),
            step: step.id.clone(),
            title: step.title.clone(),
            status,
            outcome: None,
            summary: summary.to_owned(),
        }
    }
}

impl Redact for Step {
    fn redact_with(&mut self, redactor: &Redactor) {
        self.title.redact_with(redactor);
        self.summary.redact_with(redactor);
    }
}

/// How far a step is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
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
    /// The flow has ended before it, since a tool that it needs could not be approved.
    Skipped,
}
