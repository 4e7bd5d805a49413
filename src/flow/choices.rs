//! The outcomes with which a step may end, and which of them its agent named. None is guessed.

use super::plan::FlowPlan;
use super::progress::FlowProgress;
use super::table::{Overruling, StepRules};
use crate::base::code::Code;
use crate::base::diagnostic::{Result, bail};
use crate::formats::manifest::flow::Reports;

/// The outcome that is offered to a step that declares none.
const DONE: &str = "done";
/// The outcome that asks for an earlier step to be done again.
pub(super) const BACK: &str = "back";
/// The outcome that fails the flow, unless the step declares where it leads.
pub(crate) const FAILED: &str = "failed";

/// The ways in which one visit to a step may end.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Choices {
    declared: Vec<String>,
    /// The numbers of the steps that it may go back to.
    earlier: Vec<String>,
    reports_findings: bool,
    overruling: Option<Overruling>,
}

impl Choices {
    /// The choices of the step at `index`, at this point of the flow.
    pub(crate) fn of(progress: FlowProgress, index: usize) -> Self {
        let mut back_to = StepRules::of(progress.plan, index).back_to;
        back_to.retain(|earlier| progress.visits(&progress.plan.steps[*earlier]) > 0);
        Self::new(progress.plan, index, &back_to)
    }

    /// Its choices if every step before it is done. It is offered the same outcomes at each visit,
    /// since a flow's first step always is.
    pub(crate) fn at_most(plan: &FlowPlan, index: usize) -> Self {
        Self::new(plan, index, &StepRules::of(plan, index).back_to)
    }

    fn new(plan: &FlowPlan, index: usize, back_to: &[usize]) -> Self {
        let declared = &plan.steps[index].declared;
        let earlier = back_to
            .iter()
            .map(|earlier| plan.steps[*earlier].id.clone());
        Self {
            declared: declared.outcomes.keys().cloned().collect(),
            earlier: earlier.collect(),
            reports_findings: declared.reports == Some(Reports::Findings),
            overruling: StepRules::of(plan, index).overruling,
        }
    }

    /// The outcomes with which the step is done: those that it declares, or else `done`.
    fn forward(&self) -> Vec<&str> {
        if self.declared.is_empty() {
            return vec![DONE];
        }
        self.declared.iter().map(String::as_str).collect()
    }

    /// The same, as a prompt lists them: `"a", "b"`.
    pub(crate) fn listed(&self) -> String {
        let quoted: Vec<_> = self
            .forward()
            .iter()
            .map(|outcome| format!("\"{outcome}\""))
            .collect();
        quoted.join(", ")
    }

    /// Every outcome that the step's agent may name: those declared, then the standard ones.
    pub(crate) fn offered(&self) -> Vec<&str> {
        let mut outcomes = self.forward();
        if self.may_go_back() {
            outcomes.push(BACK);
        }
        if !outcomes.contains(&FAILED) {
            outcomes.push(FAILED);
        }
        outcomes
    }

    /// Whether a reply in prose cannot end the step, which has a choice to make or data to give.
    pub(crate) fn must_name_outcome(&self) -> bool {
        self.declared.len() > 1 || self.reports_findings
    }

    /// Whether the step gives findings with its outcome.
    pub(crate) fn reports_findings(&self) -> bool {
        self.reports_findings
    }

    /// The outcome that its findings can contradict, if it has one.
    pub(crate) fn overruling(&self) -> Option<&Overruling> {
        self.overruling.as_ref()
    }

    /// Whether there is any step that it may go back to.
    pub(crate) fn may_go_back(&self) -> bool {
        !self.earlier.is_empty()
    }

    /// Whether it may go back to the step numbered `id`.
    pub(super) fn may_go_back_to(&self, id: &str) -> bool {
        self.earlier.iter().any(|earlier| earlier == id)
    }

    /// The outcome on offer that is the whole of `text`, but for emphasis and a full stop.
    pub(crate) fn named_by(&self, text: &str) -> Option<String> {
        let word = text.trim().trim_matches(['"', '`', '*', '.', ' ']);
        let mut offered = self.offered().into_iter();
        let outcome = offered.find(|outcome| outcome.eq_ignore_ascii_case(word))?;
        Some(outcome.to_owned())
    }
}

/// The one of `offered` that an agent means when it ends its step with the outcome `named`.
///
/// Where `done` is on offer, an unknown word is an error for the agent to correct, since it might
/// mean failure. Elsewhere it names no outcome, and a step that must choose is asked again.
pub(crate) fn match_outcome(offered: &[&str], named: Option<&str>) -> Result<Option<String>> {
    let Some(named) = named else {
        return Ok(None);
    };
    for outcome in offered {
        if outcome.eq_ignore_ascii_case(named.trim()) {
            return Ok(Some((*outcome).to_owned()));
        }
    }

    if !named.is_empty() && offered.contains(&DONE) {
        bail!(
            Code::ToolFailed,
            "`{named}` is not an outcome of this step. Use one of: {}.",
            offered.join(", ")
        );
    }
    Ok(None)
}
