//! `--report`, the job's log, and the GitHub Action.

#[cfg(unix)]
mod action;
mod check;
mod destinations;
mod log;

use crate::support::*;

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
