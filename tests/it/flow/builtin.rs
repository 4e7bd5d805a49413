//! The flows of the built-in packages, from start to end.

use std::sync::Barrier;

use super::{begun, last_of_step};
use crate::support::*;

/// Returns the directory in which a step is told to leave files for later steps.
fn hand_over_directory(request: &Request) -> String {
    let text = request.text();
    let (_, rest) = text.split_once("Files for other steps go in ").unwrap();
    rest.split(", where").next().unwrap().to_owned()
}

/// Runs `pr-review` with a reviewer that has findings until they have been fixed `rounds` times.
fn run_pr_review(rounds: usize) -> (Model, Output) {
    let model = Model::new(move |request| match &*request.step().unwrap() {
        "2" if request.text().matches("FIXED").count() < rounds => {
            call(finish("findings", "A-FINDING"))
        }
        "2" => call(finish("clean", "fine")),
        "3" => say("FIXED"),
        _ if request.turn() == 0 => call(bash("git status --short")),
        _ => say(&request.last_message()),
    });
    let output = World::with_builtin("pr-review")
        .using(&model)
        .run("run --output-format stream-json --sandbox off");
    (model, output)
}

/// Returns the outcome of each review, from a run's events.
fn review_outcomes(output: &Output) -> Vec<Value> {
    let mut events = output.json_lines();
    events.retain(|event| event["subtype"] == "step" && event["step"] == "2");
    events.retain(|event| event["outcome"].is_string());
    events
        .iter()
        .map(|event| event["outcome"].clone())
        .collect()
}

#[test]
fn pr_review_ends_after_a_clean_review() {
    let (model, output) = run_pr_review(0);
    assert_eq!(review_outcomes(&output.exits(0)), ["clean"]);
    assert_eq!(begun(&model), "1 2");
}

#[test]
fn pr_review_gives_the_reviewer_what_git_showed() {
    let (model, _) = run_pr_review(0);
    last_of_step(&model, "2").has("?? skillpm.toml");
}

#[test]
fn pr_review_reviews_again_after_findings_are_answered() {
    let (model, output) = run_pr_review(1);
    assert_eq!(review_outcomes(&output.exits(0)), ["findings", "clean"]);
    assert_eq!(begun(&model), "1 2 3 2");
}

#[test]
fn pr_review_fails_at_its_bound_with_the_last_findings() {
    let (model, output) = run_pr_review(9);
    output
        .stderr_has("step 3 of `pr-review:pr-review-flow` reached its bound of 3 visits")
        .stdout_has("A-FINDING");
    assert_eq!(review_outcomes(&output.exits(1)), ["findings"; 4]);
    assert_eq!(begun(&model), "1 2 3 2 3 2 3 2");
}

/// Runs `full-review` with the project's own scanner. Neither long report is given until both are
/// asked for.
fn run_full_review() -> (Model, Output) {
    let both_reviewers = Barrier::new(2);
    let model = Model::new(
        move |request| match (&*request.step().unwrap(), request.turn()) {
            ("1", _) => say("the scope"),
            ("2", _) => {
                both_reviewers.wait();
                say(&format!(
                    "{} END-OF-{}",
                    "long ".repeat(1000),
                    request.who()
                ))
            }
            ("3", 0) => call(
                grep("END-OF-\\w+")
                    .with("path", hand_over_directory(request))
                    .with("output_mode", "count"),
            ),
            _ => say(&request.last_message()),
        },
    );
    let world = World::new().using(&model);
    world
        .own_agent("security-scanner", "tools: Read", "IDENTITY=ours")
        .ok("install full-review");
    let output = world.ok("run");
    (model, output)
}

#[test]
fn full_review_hands_over_the_whole_reports_of_two_parallel_reviewers() {
    let (_, output) = run_full_review();
    output.stdout_has("02-step-2.md:2");
}

#[test]
fn a_long_result_is_cut_in_the_next_prompt_with_the_name_of_its_file() {
    let (model, _) = run_full_review();
    model.last().has("[cut; the rest is in 02-step-2.md]");
}

#[test]
fn a_steps_agent_has_finish_beside_its_own_tools() {
    let (model, _) = run_full_review();
    assert_eq!(model.first_of("ours").tools(), ["Read", "Finish"]);
}

/// Plays `build-loop`: the plan goes through a file, and the evaluator passes at its second visit.
fn play_build_loop(request: &Request) -> Reply {
    let Some(step) = request.step() else {
        return say(&request.last_message());
    };
    let plan = format!("{}/plan.md", hand_over_directory(request));
    match (&*step, request.turn()) {
        ("1", 0) => call(write_file(plan, "THE-PLAN")),
        ("2", 0) => call(read_file(plan)),
        ("3", 0) => call(delegate("test-runner")),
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
    World::with_builtin("build-loop").using(&model).ok("run");
    assert_eq!(begun(&model), "1 2 3 2 3");
    model.last().has("THE-PLAN");
}

#[test]
fn an_agent_that_a_step_calls_is_no_part_of_the_flow() {
    let model = Model::new(play_build_loop);
    World::with_builtin("build-loop")
        .using(&model)
        .ok("run")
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
