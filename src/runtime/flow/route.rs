//! Where a flow goes from the way in which a step ended.

use super::outcome::{BACK, Choices, FAILED};
use crate::runtime::record::Finish;
use crate::runtime::state::FlowState;

/// How often a step may be entered, in a flow where steps go back of their own accord.
const DEFAULT_MAX_VISITS: usize = 3;

pub(super) enum Route {
    /// By this outcome, if it has a name, to that step or the end.
    On(Option<String>, Option<usize>),
    Back(usize),
    /// The step is told this, and tries again.
    Again(String),
    /// With the reason, unless the step has given its own.
    Fail(String),
}

/// `finishes` has one entry for each agent of step `at`.
pub(super) fn route(flow: &FlowState, at: usize, choices: &Choices, finishes: &[Finish]) -> Route {
    let exits = flow.start.plan.exits(at);
    if finishes.iter().any(Finish::is_failure) && !exits.contains_key(FAILED) {
        return Route::Fail(String::new());
    }
    let Finish { outcome, step, .. } = finishes.first().cloned().unwrap_or_default();
    let named = outcome
        .as_deref()
        .and_then(|outcome| exits.get_key_value(outcome));
    if named.is_none() && outcome.as_deref() == Some(BACK) {
        return back(
            flow,
            choices,
            step.as_deref()
                .unwrap_or(&flow.start.plan.steps[at.saturating_sub(1)].id),
        );
    }
    match named.or(exits.first_key_value().filter(|_| exits.len() == 1)) {
        Some((name, next)) => Route::On((!name.is_empty()).then(|| (*name).to_owned()), *next),
        None => Route::Fail(format!(
            "it named none of its outcomes, {}",
            choices.listed()
        )),
    }
}

fn back(flow: &FlowState, choices: &Choices, id: &str) -> Route {
    let plan = &flow.start.plan;
    let Some(to) = plan.position(id).filter(|_| choices.may_go_back_to(id)) else {
        return Route::Again(format!(
            "it can go back only to a step that is done, and step {id} is not one"
        ));
    };
    if plan.steps[to].declared.max_visits.is_none()
        && flow.visits(&plan.steps[to]) >= DEFAULT_MAX_VISITS
    {
        return Route::Fail(format!(
            "it went back to step {id}, which reached its bound of {DEFAULT_MAX_VISITS} visits"
        ));
    }
    Route::Back(to)
}
