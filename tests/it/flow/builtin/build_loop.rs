//! `build-loop`: it passes only when its evaluator does.

use super::super::begun;
use super::hand_over_directory;
use crate::support::*;

/// Plays `build-loop`: the plan goes through a file, and the evaluator passes at its second visit.
pub(super) fn play_build_loop(request: &Request) -> Reply {
    let Some(step) = request.step() else {
        return say(&request.last_message());
    };
    let plan = format!("{}/plan.md", hand_over_directory(request));
    let evaluation = format!("{}/evaluation.md", hand_over_directory(request));
    match (&*step, request.turn()) {
        ("1", 0) => call(write_file(plan, "THE-PLAN")),
        ("2", 0) => call(read_file(plan)),
        ("3", 0) => calls([delegate("test-runner"), write_file(evaluation, "judged")]),
        ("3", _) if request.text().contains("03-step-3.md") => call(finish("pass", "judged")),
        ("3", _) => call(finish("revise", "judged")),
        _ => say(&request.last_message()),
    }
}

#[test]
fn build_loop_brings_the_test_runner_with_it() {
    World::new()
        .ok("install build-loop")
        .stderr_has("Adding test-runner");
}

#[test]
fn build_loop_works_from_the_plans_file_until_the_evaluator_passes() {
    let model = Model::new(play_build_loop);
    World::with_builtin("build-loop")
        .using(&model)
        .ok("run --allowed-tools Edit");
    assert_eq!(begun(&model), "1 2 3 2 3");
    model.last().has("THE-PLAN");
}

#[test]
fn an_agent_that_a_step_calls_is_no_part_of_the_flow() {
    let model = Model::new(play_build_loop);
    World::with_builtin("build-loop")
        .using(&model)
        .ok("run --allowed-tools Edit")
        .stderr_has("Agent test-runner");

    let runner = model
        .requests()
        .into_iter()
        .find(|request| request.step().is_none())
        .unwrap();
    let task = runner.last_message();
    assert!(
        task.starts_with("Find this project's test command"),
        "{task}"
    );
    assert!(!runner.tools().contains(&"Finish"));
}

#[test]
fn with_no_leave_to_edit_it_fails_before_any_request() {
    let model = Model::new(play_build_loop);
    let world = World::with_builtin("build-loop").using(&model);
    let hint = "pass `--allowed-tools Edit`";
    world.ok("run --dry-run").stderr_has(hint);
    world.fails("run").stderr_has(hint);
    assert_eq!(model.requests().len(), 0);
}

#[test]
fn a_step_that_fails_in_words_fails_the_run() {
    for failing in ["1", "2", "3"] {
        let model = Model::new(move |request| {
            if request.step().as_deref() == Some(failing) {
                return say("I could not do it, so this step has failed.");
            }
            play_build_loop(request)
        });
        World::with_builtin("build-loop")
            .using(&model)
            .fails("run --allowed-tools Edit")
            .stderr_has(&format!("step {failing} of `build-loop:build-loop` failed"));
    }
}

#[test]
fn a_pass_with_no_evaluation_written_does_not_count() {
    let model = Model::new(|request| match request.step().as_deref() {
        Some("3") => call(finish("pass", "surely")),
        _ => play_build_loop(request),
    });
    World::with_builtin("build-loop")
        .using(&model)
        .fails("run --allowed-tools Edit")
        .stderr_has("it must produce `evaluation.md`");
}
