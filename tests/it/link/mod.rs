//! Which definition a name means: in `why`, in what is sent to the model, and in the installed
//! files.

mod agreement;
mod also;
mod baselines;
mod client_builtins;
mod conditions;
mod eject;
mod files;
mod japanese;
mod named_agents;
mod namesakes;
mod orphans;
mod patch;
mod precedence;
mod qualified;
mod renames;
mod saved_edits;
mod slash;
mod slots;
mod spelled;
mod unbound;

use crate::support::*;

/// Runs the skill `flow` with a model that calls `name`. Returns the identities of the agents that
/// start.
fn started(world: &World, name: &str) -> Vec<String> {
    let model = Model::calling(&[delegate(name)]);
    world.using(&model).ok("run flow");
    model.subagents()
}
