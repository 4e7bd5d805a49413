//! The table of a flow: for each step, where it can lead and what bounds it.
//!
//! [`route`](super::route()) reads it, and so does the script that a flow is compiled to, as JSON.

use serde::Serialize;

use super::exit::Exits;
use super::finding::{Finding, FindingSeverity};
use super::plan::FlowPlan;

/// How many attempts a step has in one visit, unless it declares `max-visits`.
const DEFAULT_ATTEMPTS: u32 = 3;

/// How many times a step without `max-visits` may be entered, when later steps go back to it.
const DEFAULT_MAX_VISITS: usize = 3;

/// The outcome that says that there are findings, in a step that has one of this name.
pub(crate) const HAS_FINDINGS: &str = "findings";

/// An outcome that an agent's own findings can contradict.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Overruling {
    named: &'static str,
    /// One finding of any of these severities contradicts it.
    severities: [FindingSeverity; 2],
    pub(crate) counts_as: &'static str,
}

/// A review is not clean if it lists a finding that is not minor.
const NOT_CLEAN: Overruling = Overruling {
    named: "clean",
    severities: [FindingSeverity::Medium, FindingSeverity::High],
    counts_as: HAS_FINDINGS,
};

impl Overruling {
    /// Whether it holds for an agent that names `outcome`, and lists `findings`.
    pub(crate) fn applies(&self, outcome: Option<&str>, findings: &[Finding]) -> bool {
        let mut listed = findings.iter();
        outcome == Some(self.named)
            && listed.any(|finding| self.severities.contains(&finding.severity))
    }
}

/// One step's row of the table. Steps are named by their index in the plan.
#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct StepRules<'a> {
    pub(super) exits: Exits<'a>,
    pub(super) overruling: Option<Overruling>,
    /// The steps that it may go back to, once they are done. None is ahead, so none can be skipped.
    pub(super) back_to: Vec<usize>,
    /// How many times the flow may enter it, by whatever route.
    max_visits: Option<usize>,
    /// After how many visits no step may go back to it, if it has no such bound.
    pub(super) max_visits_by_back: Option<usize>,
    /// How many attempts it has in one visit to end properly and pass `produces` and `verify`.
    pub(crate) max_attempts: u32,
}

impl<'a> StepRules<'a> {
    /// The rules of the step at `index` of `plan`.
    pub(crate) fn of(plan: &'a FlowPlan, index: usize) -> Self {
        let step = &plan.steps[index];
        let declared = &step.declared;

        // A step cannot go back if its author has said what follows it, or has given it agents that
        // work in parallel. Nor can one whose work is only to find something.
        let may_go_back = declared.outcomes.is_empty()
            && declared.next.is_none()
            && declared.agents.is_empty()
            && declared.finds.is_none();
        let mut back_to = Vec::new();
        if may_go_back {
            back_to.extend(0..index);
        }

        let mut overruling = None;
        if declared.reports.is_some() && declared.outcomes.contains_key(HAS_FINDINGS) {
            overruling = Some(NOT_CLEAN);
        }

        Self {
            exits: plan.exits(index),
            overruling,
            back_to,
            max_visits: step.max_visits(None),
            max_visits_by_back: match declared.max_visits {
                Some(_) => None,
                None => Some(DEFAULT_MAX_VISITS),
            },
            max_attempts: declared.max_visits.map_or(DEFAULT_ATTEMPTS, u32::from),
        }
    }
}
