//! `pr-review`: a review that can gate a change, and its rounds of fixes.

use super::super::{begun, finding, report};
use super::{FLAWED, GUARDED, in_ci};
use crate::support::*;

/// A reviewer that judges by the diff in its prompt, and a responder that puts a guard back.
fn reviewer_and_responder() -> Model {
    Model::new(
        |request| match (&*request.step().unwrap(), request.turn()) {
            ("2", _) if request.text().contains("+|    return sum(xs) / len(xs)\n") => {
                report(&[finding("app.py", 2, "high")])
            }
            ("2", _) => report(&[]),
            (_, 0) => call(read_file("app.py")),
            (_, 1) => call(edit_file("app.py", "len(xs)", "max(len(xs), 1)")),
            _ => say("fixed"),
        },
    )
}

#[test]
fn a_flawed_change_exits_3_after_one_request() {
    let model = reviewer_and_responder();
    in_ci("pr-review", FLAWED)
        .using(&model)
        .run("run pr-review-flow --fail-on findings")
        .exits(3)
        .stdout_has("app.py:2");
    assert_eq!(model.requests().len(), 1);
}

#[test]
fn a_clean_change_exits_0_after_one_request() {
    let model = reviewer_and_responder();
    in_ci("pr-review", &format!("# Sums.\n{GUARDED}"))
        .using(&model)
        .ok("run pr-review-flow --fail-on findings");
    assert_eq!(model.requests().len(), 1);
}

#[test]
fn the_first_request_is_the_reviewers_and_has_the_diff() {
    let model = reviewer_and_responder();
    in_ci("pr-review", FLAWED).using(&model).ok("run");
    let first = &model.requests()[0];
    first.system().has("You review a change");
    first
        .last_message()
        .has("1 file against `origin/main`")
        .has("-|    return sum(xs) / len(xs) if xs else 0\n");
}

#[test]
fn no_change_is_said_and_passes_with_no_request() {
    let model = reviewer_and_responder();
    in_ci("pr-review", GUARDED)
        .using(&model)
        .ok("run --fail-on findings")
        .stdout_has("There is no change against `origin/main`");
    assert_eq!(model.requests().len(), 0);
}

#[test]
fn a_diff_too_large_is_listed_with_a_command_that_the_reviewer_may_run() {
    let model = Model::new(|request| {
        if request.turn() > 0 {
            return report(&[]);
        }
        let prompt = request.last_message();
        let (_, rest) = prompt.split_once("this prints it: ").unwrap();
        call(bash(rest.split(")\n").next().unwrap()))
    });
    in_ci("pr-review", &"print('one of many')\n".repeat(9000))
        .using(&model)
        .ok("run --sandbox off")
        .stderr_has("too large for one prompt");
    model.requests()[0]
        .has("app.py")
        .lacks("print('one of many')");
    model.last().last_message().has("+print('one of many')");
}

#[test]
fn another_pull_request_than_the_one_checked_out_is_refused() {
    let model = reviewer_and_responder();
    in_ci("pr-review", FLAWED)
        .env("GITHUB_REF", "refs/pull/7/merge")
        .using(&model)
        .fails("run pr-review-flow 8")
        .stderr_has("pull request 8 is not what is checked out");
    assert_eq!(model.requests().len(), 0);
}

#[test]
fn a_finding_may_be_on_a_file_that_the_change_deletes() {
    let model = Model::new(|request| match request.turn() {
        0 => report(&[finding("never.py", 1, "high")]),
        _ => report(&[finding("./old.py", 4, "high")]),
    });
    let world = in_ci("pr-review", GUARDED).using(&model);
    let result = world.delete("old.py").ok("run --json").json();

    model.last().has("`never.py` is not a file of the project");
    assert_eq!(only(&result["findings"])["file"], "old.py");
    assert_eq!(only(&result["findings"])["line"], 1);
}

#[test]
fn with_leave_to_edit_the_fix_is_made_and_reviewed() {
    let model = reviewer_and_responder();
    let world = in_ci("pr-review", FLAWED).using(&model);
    world.ok("run --allowed-tools Edit --fail-on findings");
    assert_eq!(begun(&model), "2 3 2");
    world.read("app.py").has("max(len(xs), 1)");
}

#[test]
fn the_fixes_fail_at_their_bound_with_the_last_findings() {
    let model = Model::new(|request| match &*request.step().unwrap() {
        "2" => report(&[finding("app.py", 2, "high")]),
        _ => say("it should stand"),
    });
    in_ci("pr-review", FLAWED)
        .using(&model)
        .fails("run --allowed-tools Edit")
        .stderr_has("step 3 of `pr-review:pr-review-flow` reached its bound of 3 visits")
        .stdout_has("TITLE");
    assert_eq!(begun(&model), "2 3 2 3 2 3 2");
}

#[test]
fn a_project_that_locked_the_first_version_keeps_it_until_it_asks_for_the_second() {
    let model = Model::new(|request| match &*request.step().unwrap() {
        "2" => report(&[]),
        _ => say("the change"),
    });
    let world = in_ci("pr-review@1", FLAWED).using(&model);
    world.ok("run");
    assert_eq!(begun(&model), "1 2");
    assert_eq!(world.installed(), ["pr-review 1.0.0"]);

    world.ok("install pr-review@2");
    assert_eq!(world.installed(), ["pr-review 2.1.0"]);
}

#[test]
fn its_eval_cases_are_not_installed() {
    let world = World::with_builtin("pr-review");
    assert!(world.exists(".claude/skills/pr-review/agents"));
    assert!(!world.exists(".claude/skills/pr-review/evals"));
}
