//! `eval`: cases that run on a project and on a baseline, through the command.

mod advice;
mod claude;
#[cfg(unix)]
mod commands;
mod failures;
mod isolation;
mod kept;
mod sides;
mod triggers;
mod verdicts;

use crate::support::*;

/// A grader that passes a reply with `RIGHT` in it.
const WANTS_RIGHT: &str = "graders:\n  - { name: right, type: regex, pattern: RIGHT }\n";

/// Returns the case `name`, whose prompt is its name. `rest` is the lines after that.
fn case(name: &str, rest: &str) -> File {
    let start = format!("schema_version: \"1.1\"\nname: {name}\nexecution:\n  prompt: {name}\n");
    file(&format!("evals/{name}/case.yaml"), start + rest)
}

/// Returns a case that starts the agent `helper`, and wants it to be right.
fn helper_case(name: &str) -> File {
    case(name, &format!("{WANTS_RIGHT}skillpm:\n  target: helper\n"))
}

/// Returns the package `kit`, with the agent `helper` and `more` files.
fn helper_kit(more: &[File]) -> Files {
    let mut files = vec![
        plugin("kit", "1.0.0"),
        agent("helper", "", "IDENTITY=shipped"),
    ];
    files.extend_from_slice(more);
    files
}

/// Returns a project with `cases` of its own, and no package.
fn with_cases(cases: &[File]) -> World {
    let world = World::new();
    world.write_all(".", cases);
    world
}

/// Returns a project in which the agent `mine` overrides the `helper` of a package with `cases`.
fn with_override(cases: &[File]) -> World {
    let world = World::with(&helper_kit(cases));
    world
        .own_agent("mine", "", "IDENTITY=mine")
        .ok("override helper mine");
    world
}

/// Returns a model that is right only as the agent `who`.
fn right_as(who: &'static str) -> Model {
    Model::new(move |request| {
        say(if request.who() == who {
            "RIGHT"
        } else {
            "wrong"
        })
    })
}

/// Returns the candidate's and the baseline's score in the one case of an eval's JSON.
#[track_caller]
fn scores(output: &Output) -> (Option<f64>, Option<f64>) {
    let json = output.json();
    let case = only(&json["cases"]);
    (case["score"].as_f64(), case["baseline_score"].as_f64())
}
