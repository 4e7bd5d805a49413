//! Each command in a built-in package's README works as it is written.

use super::super::report;
use super::build_loop::play_build_loop;
use super::{FLAWED, in_ci};
use crate::support::*;

/// Runs each command that the README of `package` shows, in the job of pull request 123.
#[track_caller]
fn run_commands(package: &str, model: &Model) {
    let world = in_ci(package, FLAWED)
        .env("GITHUB_REF", "refs/pull/123/merge")
        .using(model);
    world.write("src/auth/login.py", "x = 1\n");

    let readme = world.read(&format!(".claude/skills/{package}/README.md"));
    let (_, rest) = readme.split_once("```sh\n").unwrap();
    let block = rest.split("```").next().unwrap().replace("\\\n", "");
    for line in block.lines() {
        let command = line.split(" #").next().unwrap();
        let before = model.requests().len();
        world.ok(command.strip_prefix("skillpm ").unwrap());
        assert!(model.requests().len() > before, "{line}");
    }

    let (_, rest) = readme.split_once("`skillpm override ").unwrap();
    world.ok(&format!("override {}", rest.split('`').next().unwrap()));
}

#[test]
fn those_of_pr_review_work() {
    run_commands("pr-review", &Model::new(|_| report(&[])));
}

#[test]
fn those_of_full_review_work() {
    let model = Model::new(|request| match &*request.step().unwrap() {
        "2" => call(finish("done", "nothing")),
        _ => call(finish("pass", "nothing")),
    });
    run_commands("full-review", &model);
}

#[test]
fn those_of_build_loop_work() {
    run_commands("build-loop", &Model::new(play_build_loop));
}
