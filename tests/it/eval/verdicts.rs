//! What an eval concludes, and how it says so.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::atomic::{AtomicU64, Ordering};

use super::*;

/// Returns a model that is right in this many of 100 replies: `mine` as the override, and else 90.
fn seeded_model(mine: u64) -> Model {
    let replies = AtomicU64::new(0);
    Model::new(move |request| {
        let mut hasher = DefaultHasher::new();
        replies.fetch_add(1, Ordering::Relaxed).hash(&mut hasher);
        let rate = if request.who() == "mine" { mine } else { 90 };
        say(if hasher.finish() % 100 < rate {
            "RIGHT"
        } else {
            "wrong"
        })
    })
}

fn with_six_cases() -> World {
    with_override(&["a", "b", "c", "d", "e", "f"].map(helper_case))
}

#[test]
fn equal_sides_are_not_called_worse() {
    let world = with_six_cases();
    let model = seeded_model(90);
    let json = world
        .using(&model)
        .ok("eval kit --against original -j 1 --json")
        .json();
    assert_eq!(json["verdict"], "no-detectable-change");
    assert_eq!(model.requests().len(), 60);
}

#[test]
fn a_large_drop_is_worse_and_exits_3() {
    let output = with_six_cases()
        .using(&seeded_model(20))
        .run("eval kit --against original -j 1 --json")
        .exits(3);
    assert_eq!(output.json()["verdict"], "worse");
}

#[test]
fn a_score_below_the_threshold_exits_3() {
    let model = Model::saying("wrong");
    let world = with_cases(&[case("a", WANTS_RIGHT)]).using(&model);
    world.ok("eval --runs 1");
    world.run("eval --runs 1 --threshold 0.5").exits(3);
}

#[test]
fn a_case_that_cannot_run_is_named_and_the_others_are_scored() {
    let history = format!("{WANTS_RIGHT}context:\n  history_file: past.jsonl\n");
    let cases = [
        case("good", WANTS_RIGHT),
        case("past", &history),
        helper_case("lost"),
    ];
    let output = with_cases(&cases)
        .using(&Model::saying("RIGHT"))
        .run("eval --runs 1 --json")
        .exits(3);
    assert_eq!(scores(&output), (Some(1.0), None));
    let unreadable = &output.json()["unreadable"];
    string(&named(unreadable, "past")["reason"]).has("history_file");
    string(&named(unreadable, "lost")["reason"]).has("`helper`");
}

#[test]
fn a_dry_run_counts_the_trials_and_needs_no_model() {
    let output =
        with_six_cases().ok("eval kit --against original --case a --runs 3 --dry-run --json");
    assert_eq!(
        output.json(),
        json!({"cases": [{"name": "a", "trials": 6}]})
    );
}

#[test]
fn a_new_case_runs_as_it_is_written_and_the_judge_is_the_model_that_is_named() {
    let model = Model::new(|request| {
        say(if request.model() == "judge" {
            "PASS"
        } else {
            "It sums."
        })
    });
    let world = World::new().using(&model);
    world.ok("eval --new first");
    world.fails("eval --new first").stderr_has("exists already");

    let output = world.ok("eval --runs 1 --judge-model anthropic/judge --json");
    assert_eq!(scores(&output), (Some(1.0), None));
}

#[test]
fn progress_goes_to_stderr_and_reports_to_their_files() {
    let model = Model::saying("RIGHT");
    let world = with_cases(&[case("a", WANTS_RIGHT)]).using(&model);
    world
        .ok("eval --runs 2 --report junit=../eval.xml")
        .stderr_has("2/2 a (candidate): 1.00");
    world.read("../eval.xml").has("<testcase");
}

#[test]
fn a_cases_limit_and_addition_to_the_system_prompt_hold() {
    let rest = format!("  max_turns: 2\n  append_system_prompt: BE-BRIEF\n{WANTS_RIGHT}");
    let model = Model::new(|_| call(glob("*")));
    let output = with_cases(&[case("a", &rest)])
        .using(&model)
        .ok("eval --runs 1 --json");
    assert_eq!(scores(&output), (Some(0.0), None));
    assert_eq!(model.requests().len(), 2);
    model.last().system().has("BE-BRIEF");
}
