//! The real Claude Code, with a scripted model, on what skillpm installed.

mod authoring;
mod builtin;
mod evals;
mod files;
#[cfg(unix)]
mod folders;
mod instructions;
mod overrides;
mod packages;
mod prices;
mod sweep;
mod workflows;

use std::path::Path;

use crate::support::*;

/// A model whose main agent makes one call when its prompt is `START`.
fn calling(first_call: Call) -> Model {
    Model::lenient(move |request| match (&*request.who(), request.turn()) {
        ("main", 0) if request.text().contains("START") => call(first_call.clone()),
        _ => say("done"),
    })
}

/// Returns `world` with a client that talks to `model`, and to nothing else.
fn offline(world: &World, model: &Model) -> World {
    world
        .using(model)
        .env("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", 1)
}

/// Returns `world` with skillpm on its `PATH`, where the generated hook looks for it.
fn with_skillpm_on_path(world: &World) -> World {
    world.first_on_path(Path::new(BINARY).parent().unwrap().to_str().unwrap())
}

/// Has the client trust the project, without which it loads none of the project's plugins.
pub(super) fn trust_project(world: &World) {
    let project = world.project.to_str().unwrap();
    world.write_json(
        "~/.claude.json",
        &json!({"projects": {project: {"hasTrustDialogAccepted": true}}}),
    );
}

/// Runs the client with `arguments`, and returns its `init` message.
#[track_caller]
fn run_client(world: &World, model: &Model, arguments: &str) -> Value {
    let arguments = format!("--output-format stream-json --verbose {arguments}");
    let events = offline(world, model)
        .run_program("claude", &arguments)
        .exits(0)
        .json_lines();
    find(&events, "subtype", "init").clone()
}

/// Runs the client in a trusted project, with the prompt `START`.
#[track_caller]
fn start(world: &World, model: &Model) {
    trust_project(world);
    run_client(
        world,
        model,
        "-p START --allowedTools Skill,mcp__plugin_kit_files",
    );
}
