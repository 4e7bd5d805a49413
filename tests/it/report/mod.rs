//! `--report`, the job's log, and the GitHub Action.

#[cfg(unix)]
mod action;
mod check;
mod destinations;
mod log;
mod review;
mod run;
mod update;

use crate::flow::{REVIEW, report, with_flow};
use crate::support::*;

/// Returns a project whose flow `job` has `text` as its line of source, and a model whose one
/// finding has it as its title and its detail.
pub fn review_that_says(text: &str) -> (World, Model) {
    let found =
        json!({"file": "app.py", "line": 1, "severity": "high", "title": text, "detail": text});
    let model = Model::new(move |_| report(std::slice::from_ref(&found)));
    let world = in_job(&with_flow(REVIEW)).using(&model);
    world.write("app.py", text);
    (world, model)
}

/// Returns `world` as a job of GitHub Actions, whose summary is in `../summary.md`.
pub fn in_job(world: &World) -> World {
    world
        .env("GITHUB_ACTIONS", "true")
        .env("GITHUB_STEP_SUMMARY", world.path("../summary.md").display())
}

/// Returns the one run of the SARIF log at `path`.
#[track_caller]
fn sarif_run(world: &World, path: &str) -> Value {
    only(&world.read_json(path)["runs"]).clone()
}

/// Returns the file and the line of a SARIF result, as `FILE:LINE`.
fn sarif_place(result: &Value) -> String {
    let location = &only(&result["locations"])["physicalLocation"];
    let file = string(&location["artifactLocation"]["uri"]);
    format!("{file}:{}", location["region"]["startLine"])
}
