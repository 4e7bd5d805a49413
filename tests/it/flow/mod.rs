//! Flows: long skills whose steps are kept in order by code.

mod builtin;
mod outcomes;
mod resuming;
mod steps;

use crate::support::*;

/// Returns the steps that were begun, in order, with a space between them.
fn begun(model: &Model) -> String {
    let mut requests = model.requests();
    requests.retain(|request| request.turn() == 0);
    let steps: Vec<_> = requests.iter().filter_map(Request::step).collect();
    steps.join(" ")
}

/// Returns the newest request for one step.
#[track_caller]
fn last_of_step(model: &Model, step: &str) -> Request {
    let found = model
        .requests()
        .into_iter()
        .rfind(|request| request.step().as_deref() == Some(step));
    found.expect("that step never ran")
}
