//! Where a flow goes from the way in which a step ended.

use super::choices::{BACK, Choices, FAILED};
use super::exit::{Destination, Exits};
use super::progress::FlowProgress;
use super::table::StepRules;
use crate::formats::manifest::flow::StepDeclaration;

/// What one agent of a step said as it ended.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Ending<'a> {
    /// The outcome that it named, spelled as it was offered.
    pub(crate) outcome: Option<&'a str>,
    /// With the outcome `back`, the number of the step to do again. The default is the one before.
    pub(crate) back_to: Option<&'a str>,
}

/// What follows from one attempt at a step.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Route {
    /// The flow goes on, if the step passes its `produces` and `verify`.
    Forward {
        /// `None` for a step that declares no outcomes.
        outcome: Option<String>,
        to: Destination,
    },
    /// The flow returns to an earlier step, with no checks.
    Back { outcome: String, to: Destination },
    /// The step is told the reason and tries again, if it has attempts left.
    Retry { reason: String },
    /// The flow fails. There is no reason if an agent reported the failure, as its result says why.
    Fail { reason: Option<String> },
}

/// Decides what follows the step at `index`. `endings` has an entry for each of its agents.
///
/// Any agent can fail the step. Otherwise one of them decides: see [`deciding`].
pub(crate) fn route(progress: FlowProgress, index: usize, endings: &[Ending]) -> Route {
    let exits = StepRules::of(progress.plan, index).exits;
    let has_failed = endings.iter().any(|ending| ending.outcome == Some(FAILED));
    if has_failed && exits.named(FAILED).is_none() {
        return Route::Fail { reason: None };
    }

    let ending = deciding(&exits, endings);
    if let Some(outcome) = ending.outcome
        && let Some(to) = exits.named(outcome)
    {
        return forward(outcome, to);
    }
    if ending.outcome == Some(BACK) {
        return back(progress, index, ending.back_to);
    }

    // No declared outcome was named, which will do only if there is no choice to make.
    match exits {
        Exits::Only(to) => Route::Forward { outcome: None, to },
        Exits::Named(outcomes) => match outcomes.first_key_value() {
            Some((outcome, to)) if outcomes.len() == 1 => forward(outcome, *to),
            _ => {
                let listed = Choices::of(progress, index).listed();
                Route::Fail {
                    reason: Some(format!("it named none of its outcomes, {listed}")),
                }
            }
        },
    }
}

/// Whether `step` may yet need its checks, once one of its agents has ended with `outcome`.
pub(crate) fn is_checked_after(step: &StepDeclaration, outcome: &str) -> bool {
    step.outcomes.contains_key(outcome) || ![BACK, FAILED].contains(&outcome)
}

/// The ending that counts, where a step's agents may differ.
///
/// It is the first that goes back, else the first that does not end the flow, else the first that
/// failed, else the first.
fn deciding<'a>(exits: &Exits, endings: &[Ending<'a>]) -> Ending<'a> {
    let strongest = endings.iter().min_by_key(|ending| {
        let outcome = ending.outcome.unwrap_or_default();
        match exits.named(outcome) {
            None if outcome == BACK => 0,
            Some(Destination::Step(_)) => 1,
            Some(Destination::End) if outcome == FAILED => 2,
            Some(Destination::End) | None => 3,
        }
    });
    strongest.copied().unwrap_or_default()
}

fn forward(outcome: &str, to: Destination) -> Route {
    Route::Forward {
        outcome: Some(outcome.to_owned()),
        to,
    }
}

/// The route of the step at `index`, which asks to go back to the step numbered `wanted`.
fn back(progress: FlowProgress, index: usize, wanted: Option<&str>) -> Route {
    let plan = progress.plan;
    let id = wanted.unwrap_or(&plan.steps[index.saturating_sub(1)].id);
    let target = match plan.index_of(id) {
        Some(target) if Choices::of(progress, index).may_go_back_to(id) => target,
        _ => {
            return Route::Retry {
                reason: format!(
                    "it can go back only to a step that is done, and step {id} is not one"
                ),
            };
        }
    };

    if let Some(bound) = StepRules::of(plan, target).max_visits_by_back
        && progress.visits(&plan.steps[target]) >= bound
    {
        let reason =
            format!("it went back to step {id}, which reached its bound of {bound} visits");
        return Route::Fail {
            reason: Some(reason),
        };
    }

    Route::Back {
        outcome: BACK.to_owned(),
        to: Destination::Step(target),
    }
}
