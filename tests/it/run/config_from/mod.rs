//! `run --config-from`: the configuration is a commit's, and the work is the checkout's.

mod changes;
mod commits;
mod review;
mod scripts;
mod sessions;

use crate::support::*;

/// A run of a prompt under the configuration of `main`.
const RUN: &str = "run -p go --config-from main";

/// Commits all that the project has to `main`, and goes on in a branch of its own.
fn branch_off(world: &World) {
    world.commit(".", &[]);
    world.git(".", "checkout -q -b change");
}

/// Returns settings whose hooks run `commands` as a session starts. What they print is sent.
fn start_hooks(commands: &[&str]) -> Value {
    let mut hooks = Vec::new();
    for command in commands {
        hooks.push(json!({"type": "command", "command": command}));
    }
    json!({"hooks": {"SessionStart": [{"hooks": hooks}]}})
}

/// Writes a script that prints `word`.
fn script(world: &World, path: &str, word: &str) {
    world.write(path, format!("#!/bin/sh\necho {word}\n"));
    world.chmod(path, 0o755);
}

/// Runs skillpm, asserts that it succeeds, and returns what it printed and its last request.
#[track_caller]
fn run(world: &World, arguments: &str) -> (Output, Request) {
    let model = Model::saying("done");
    let output = world.using(&model).ok(arguments);
    (output, model.last())
}
