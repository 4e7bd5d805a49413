//! The step that `finds = "change"`, which code does, and what it gives to later steps.

use crate::base::diagnostic::Result;
use crate::flow::{Destination, Exits, FlowPlan, PlannedStep, StepEnd};
use crate::runtime::agent::Agent;
use crate::runtime::stop::{Halt, Stop};
use crate::runtime::transcript::FlowStart;

/// Does the step at `index` of `flow`. With nothing to review, the flow ends there.
pub(super) async fn find(caller: &Agent, flow: &FlowStart, index: usize) -> Result<StepEnd, Halt> {
    let found = caller.parts().change.find(&flow.arguments).await;
    let found = found.map_err(|error| Halt::fatal(Stop::FlowFailed, error))?;

    let to = match flow.plan.exits(index) {
        Exits::Only(next) if !found.is_empty => next,
        // Such a step may not declare outcomes.
        Exits::Only(_) | Exits::Named(_) => Destination::End,
    };
    Ok(StepEnd::finished(
        &flow.plan,
        index,
        None,
        to,
        found.summary,
    ))
}

/// Returns the `prompt` of `agent` for `step`, with the change before it if that step reviews it.
pub(super) fn before_prompt(
    agent: &Agent,
    flow: &FlowStart,
    step: &PlannedStep,
    prompt: String,
) -> Result<String> {
    if !reviews_change(&flow.plan, step) {
        return Ok(prompt);
    }
    let finder = &agent.parts().change;
    let change = finder.describe(&flow.arguments, &agent.rules())?;
    Ok(format!("{change}\n\n{prompt}"))
}

/// Returns whether `step` follows one that finds the change.
fn reviews_change(plan: &FlowPlan, step: &PlannedStep) -> bool {
    for (index, finder) in plan.steps.iter().enumerate() {
        if finder.declared.finds.is_some()
            && let Exits::Only(next) = plan.exits(index)
            && plan.name_of(next) == step.id
        {
            return true;
        }
    }
    false
}
