//! What the flows of one turn have come to.

use std::sync::{Mutex, MutexGuard};

use super::step::{Step, StepStatus};
use crate::flow::{Finding, FlowPlan, StepEnd};
use crate::model::{Redact, Redactor};

/// The steps that a turn's flows took, and their verdict. It is empty if no flow ran.
#[derive(Clone, Debug, Default)]
pub(crate) struct FlowSummary {
    /// The last outcome that a step named.
    pub(crate) outcome: Option<String>,
    /// Each visit that has ended, and any step that was skipped, in order.
    pub(crate) steps: Vec<Step>,
    /// Those of the last visit to each step that reports them.
    pub(crate) findings: Vec<Finding>,
    /// Whether any step has reported its findings, even if it had none.
    pub(crate) has_reported: bool,
}

impl Redact for FlowSummary {
    fn redact_with(&mut self, redactor: &Redactor) {
        self.steps.redact_with(redactor);
        self.findings.redact_with(redactor);
    }
}

/// Collects the ends of a turn's steps, whichever agent runs their flow.
#[derive(Default)]
pub(crate) struct FlowLog {
    visits: Mutex<Vec<LoggedVisit>>,
}

struct LoggedVisit {
    step: Step,
    findings: Option<Vec<Finding>>,
}

impl FlowLog {
    /// Adds a visit to a step of `plan`. Its findings replace those of the visit before.
    pub(crate) fn add(&self, plan: &FlowPlan, end: &StepEnd) {
        let Some(index) = plan.index_of(&end.step) else {
            return;
        };
        let status = if end.failed {
            StepStatus::Failed
        } else {
            StepStatus::Finished
        };
        let step = Step {
            outcome: end.outcome.clone(),
            ..Step::of(plan, &plan.steps[index], status, &end.result)
        };

        let mut visits = self.visits();
        if end.findings.is_some() {
            for earlier in visits.iter_mut() {
                if earlier.step.flow == step.flow && earlier.step.step == step.step {
                    earlier.findings = None;
                }
            }
        }
        visits.push(LoggedVisit {
            step,
            findings: end.findings.clone(),
        });
    }

    /// Adds a step that has no end in the transcript: one that was skipped, or was cut short.
    pub(crate) fn add_unfinished(&self, step: Step) {
        self.visits().push(LoggedVisit {
            step,
            findings: None,
        });
    }

    /// Returns what has been added since this was last called.
    pub(crate) fn take(&self) -> FlowSummary {
        let mut summary = FlowSummary::default();
        for visit in std::mem::take(&mut *self.visits()) {
            if visit.step.outcome.is_some() {
                summary.outcome.clone_from(&visit.step.outcome);
            }
            if let Some(findings) = visit.findings {
                summary.has_reported = true;
                summary.findings.extend(findings);
            }
            summary.steps.push(visit.step);
        }
        summary
    }

    fn visits(&self) -> MutexGuard<'_, Vec<LoggedVisit>> {
        self.visits.lock().expect("no holder panics")
    }
}
