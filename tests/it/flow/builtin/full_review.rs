//! `full-review`: two reviewers at once, and one verdict.

use std::sync::Barrier;

use super::super::{begun, finding};
use super::{FLAWED, hand_over_directory, in_ci};
use crate::support::*;

/// A model whose code reviewer has one finding, which the last step repeats as it gives `verdict`.
fn giving(verdict: &'static str) -> Model {
    Model::new(move |request| {
        let findings = [finding("app.py", 2, "medium")];
        match &*request.step().unwrap() {
            "2" if request.system().contains("attacker") => call(finish("done", "nothing")),
            "2" => call(finish("done", "one fault").with("findings", findings)),
            _ => call(finish(verdict, "weighed").with("findings", findings)),
        }
    })
}

#[test]
fn block_is_an_outcome_that_can_gate() {
    let world = in_ci("full-review", FLAWED);
    for (verdict, code) in [("block", 3), ("pass", 0)] {
        let output = world.using(&giving(verdict)).run("run --fail-on block");
        output.exits(code);
    }
}

#[test]
fn a_block_in_words_alone_does_not_pass() {
    let model = Model::new(|request| match &*request.step().unwrap() {
        "2" => call(finish("done", "nothing")),
        _ => say("My verdict is to block this."),
    });
    in_ci("full-review", FLAWED)
        .using(&model)
        .fails("run --fail-on block")
        .stderr_has("the model gave no verdict (one of ")
        .stderr_has("); it said: My verdict is to block this.");
}

#[test]
fn a_finding_stands_once_with_the_reviewer_that_gave_it() {
    let world = in_ci("full-review", FLAWED).using(&giving("block"));
    let result = world.ok("run --json").json();
    string(&only(&result["findings"])["agent"]).has("code-reviewer");
}

#[test]
fn the_first_requests_are_the_reviewers_and_have_the_diff() {
    let model = giving("pass");
    in_ci("full-review", FLAWED).using(&model).ok("run");
    assert_eq!(begun(&model), "2 2 3");
    for request in &model.requests()[..2] {
        request.has("2 +|    return sum(xs) / len(xs)");
    }
}

/// Runs `full-review` with the project's own scanner. Neither long report is given until both are
/// asked for.
fn run_full_review() -> (Model, Output) {
    let both_reviewers = Barrier::new(2);
    let model = Model::new(
        move |request| match (&*request.step().unwrap(), request.turn()) {
            ("2", _) => {
                both_reviewers.wait();
                let summary = format!("{} END-OF-{}", "long ".repeat(1000), request.who());
                call(finish("done", &summary))
            }
            ("3", 0) => call(
                grep("END-OF-\\w+")
                    .with("path", hand_over_directory(request))
                    .with("output_mode", "count"),
            ),
            _ => call(finish("pass", &request.last_message())),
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
