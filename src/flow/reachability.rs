//! Checks of a plan as a graph: steps that nothing leads to, and loops that nothing bounds.

use std::collections::BTreeSet;

use super::exit::Destination;
use super::plan::{FlowPlan, PlannedStep};
use crate::base::code::Code;
use crate::base::diagnostic::Diagnostic;

/// An error for each unreachable step of `plan`, and one if it has a loop without `max-visits`.
pub(crate) fn reachability_errors(plan: &FlowPlan) -> Vec<Diagnostic> {
    let skill = &plan.skill;
    let mut errors = Vec::new();

    let reachable = successors(plan, 0, |_| true);
    for (index, step) in plan.steps.iter().enumerate().skip(1) {
        if !reachable.contains(&index) {
            let message = format!("step {} of the flow `{skill}` is unreachable", step.id);
            let hint = "lead to it from `next` or `outcomes`, or remove it";
            errors.push(Diagnostic::error(Code::InvalidFlow, message).hint(hint));
        }
    }

    if let Some(PlannedStep { id, .. }) = first_step_in_unbounded_loop(plan) {
        let message = format!("the flow `{skill}` has a loop with no limit, through step {id}");
        let hint = "give one step of the loop `max-visits`";
        errors.push(Diagnostic::error(Code::InvalidFlow, message).hint(hint));
    }
    errors
}

fn first_step_in_unbounded_loop(plan: &FlowPlan) -> Option<&PlannedStep> {
    for (index, step) in plan.steps.iter().enumerate() {
        if is_unbounded(step) && successors(plan, index, is_unbounded).contains(&index) {
            return Some(step);
        }
    }
    None
}

fn is_unbounded(step: &PlannedStep) -> bool {
    step.declared.max_visits.is_none()
}

/// The indices of the steps that can follow `start`, entering only those that `may_enter` accepts.
fn successors(
    plan: &FlowPlan,
    start: usize,
    may_enter: fn(&PlannedStep) -> bool,
) -> BTreeSet<usize> {
    let mut reached = BTreeSet::new();
    let mut pending = vec![start];
    while let Some(index) = pending.pop() {
        for destination in plan.exits(index).destinations() {
            if let Destination::Step(next) = destination
                && may_enter(&plan.steps[next])
                && reached.insert(next)
            {
                pending.push(next);
            }
        }
    }
    reached
}
