//! What the command line prints: a snapshot of each main command, errors, JSON, and the manual.

mod changing;
mod errors;
mod finding;
mod info;
mod inspecting;
mod json;
mod manual;
mod output;

use crate::support::*;

/// Runs skillpm, and returns its exit code and both streams in the form of a snapshot.
fn shown(world: &World, arguments: &str) -> String {
    let root = world.root.to_str().unwrap();
    world.run(arguments).to_string().replace(root, "[ROOT]")
}

/// A world with `kit` installed, and a newer commit of it that changes its agent and adds a skill.
fn with_newer_kit() -> World {
    let world = World::with(&kit());
    let changes = [
        plugin("kit", "1.1.0"),
        agent("reviewer", "tools: Read", "Review closely."),
        skill("extra", "", "x"),
    ];
    world.commit("../kit", &changes);
    world
}
