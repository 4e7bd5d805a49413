//! How far a flow has come.

use serde::{Deserialize, Serialize};

use super::exit::Destination;
use super::finding::{Finding, findings_as_text};
use super::plan::{FlowPlan, PlannedStep};

/// How one visit to a step ended. It is stored in transcripts.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct StepEnd {
    /// The step's number.
    pub(crate) step: String,
    /// `None` for a step that declares no outcomes, and for a visit that failed.
    pub(crate) outcome: Option<String>,
    pub(crate) result: String,
    pub(crate) failed: bool,
    /// The number of the step that follows, or `None` at the end of the flow.
    pub(crate) next: Option<String>,
    /// `None` for a step that reports none, and for a visit that failed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) findings: Option<Vec<Finding>>,
}

impl StepEnd {
    /// A visit to the step at `index`, after which the flow goes on to `destination`.
    pub(crate) fn finished(
        plan: &FlowPlan,
        index: usize,
        outcome: Option<String>,
        destination: Destination,
        result: String,
    ) -> Self {
        let next = match destination {
            Destination::Step(next) => Some(plan.steps[next].id.clone()),
            Destination::End => None,
        };
        Self {
            step: plan.steps[index].id.clone(),
            outcome,
            result,
            failed: false,
            next,
            findings: None,
        }
    }

    /// A visit to `step` that failed. The step follows itself, so a resumed run tries it again.
    pub(crate) fn failed(step: &PlannedStep, result: String) -> Self {
        Self {
            step: step.id.clone(),
            outcome: None,
            result,
            failed: true,
            next: Some(step.id.clone()),
            findings: None,
        }
    }

    /// Its result and its findings, for an agent to read.
    pub(crate) fn text(&self) -> String {
        let findings = self.findings.as_deref().unwrap_or_default();
        self.result.clone() + &findings_as_text(findings)
    }
}

/// A plan, and the visits that have ended so far.
#[derive(Clone, Copy)]
pub(crate) struct FlowProgress<'a> {
    pub(crate) plan: &'a FlowPlan,
    /// The oldest comes first.
    pub(crate) done: &'a [StepEnd],
}

impl FlowProgress<'_> {
    /// The index of the step to visit next, or `None` if the flow has ended.
    pub(crate) fn due(self) -> Option<usize> {
        match self.done.last() {
            None => Some(0),
            Some(last) => self.plan.index_of(last.next.as_deref()?),
        }
    }

    /// How many times `step` has been visited. A visit that failed does not count.
    pub(crate) fn visits(self, step: &PlannedStep) -> usize {
        self.done
            .iter()
            .filter(|end| end.step == step.id && !end.failed)
            .count()
    }
}
