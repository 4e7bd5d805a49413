//! What the model's server or the budget does to an eval is never a score.

use std::sync::atomic::{AtomicUsize, Ordering};

use super::*;

/// Returns a model that is right, except that it answers request number N with `status` if `fails(N)`.
fn failing(status: u16, fails: fn(usize) -> bool) -> Model {
    let requests = AtomicUsize::new(0);
    Model::new(move |_| {
        if fails(requests.fetch_add(1, Ordering::Relaxed)) {
            api_error(status, "not now")
        } else {
            say("RIGHT")
        }
    })
}

fn with_one_case() -> World {
    with_cases(&[case("a", WANTS_RIGHT)])
}

#[test]
fn a_storm_of_429s_changes_no_score() {
    let model = failing(429, |number| number % 4 != 3);
    let output = with_one_case().using(&model).ok("eval -j 1 --json");
    assert_eq!(scores(&output).0, Some(1.0));
    assert_eq!(model.requests().len(), 20);
}

#[test]
fn a_trial_whose_request_fails_for_good_is_run_again() {
    let model = failing(500, |number| number < 5);
    let output = with_one_case().using(&model).ok("eval --runs 1 --json");
    assert_eq!(scores(&output).0, Some(1.0));
}

#[test]
fn a_trial_that_lost_a_subagent_is_run_again() {
    let failures = AtomicUsize::new(0);
    let model = Model::new(move |request| match (&*request.who(), request.turn()) {
        ("main", 0) => call(delegate("helper")),
        ("main", _) => say(&request.last_message()),
        _ if failures.fetch_add(1, Ordering::Relaxed) < 5 => api_error(500, "not now"),
        _ => say("RIGHT"),
    });
    let world = with_one_case().using(&model);
    let output = world
        .own_agent("helper", "", "IDENTITY=helper")
        .ok("eval --runs 1 --json");
    assert_eq!(scores(&output).0, Some(1.0));
}

#[test]
fn a_server_that_stays_down_gives_a_partial_result_from_which_the_next_eval_goes_on() {
    let model = failing(500, |number| (1..=15).contains(&number));
    let world = with_one_case().using(&model);
    let output = world.run("eval --runs 2 -j 1 --json").exits(1);
    assert_eq!(scores(&output).0, Some(1.0));
    assert_eq!(output.json()["partial"], true);

    world.ok("eval --runs 2").stderr_has("Reused 1 trial ");
}

#[test]
fn a_refused_key_ends_the_eval_at_once() {
    let model = failing(401, |_| true);
    with_one_case()
        .using(&model)
        .run("eval -j 1")
        .exits(1)
        .stderr_has("check the API key");
    assert_eq!(model.requests().len(), 1);
}

#[test]
fn a_budget_that_runs_out_gives_a_partial_result() {
    let model = Model::saying("RIGHT");
    let output = with_one_case()
        .using(&model)
        .run("eval --runs 1000 --max-budget-usd 0.001 --model haiku --json")
        .exits(1);
    output.stderr_has("without `--fresh`, resumes it");
    let json = output.stdout_has("the budget of $0.0010 ran out").json();
    assert_eq!(json["partial"], true);
    assert_eq!(scores(&output).0, Some(1.0));

    let spent = json["total_cost_usd"].as_f64().unwrap();
    let one_request = spent / model.requests().len() as f64;
    assert!((0.001..0.001 + one_request).contains(&spent), "{spent}");
}

#[test]
fn a_request_that_is_forbidden_once_does_not_end_the_eval() {
    let model = failing(403, |number| number == 0);
    let output = with_one_case().using(&model).ok("eval --runs 1 --json");
    assert_eq!(scores(&output).0, Some(1.0));
}

#[test]
fn an_empty_vote_is_asked_for_again() {
    let votes = AtomicUsize::new(0);
    let model = Model::new(move |request| {
        if request.text().contains("CRITERIA") && votes.fetch_add(1, Ordering::Relaxed) < 2 {
            say(" ")
        } else {
            say("PASS")
        }
    });
    let judged = "graders:\n  - { name: judged, type: llm, criteria: CRITERIA }\n";
    let world = with_cases(&[case("a", judged)]).using(&model);
    assert_eq!(scores(&world.ok("eval --runs 1 --json")).0, Some(1.0));
}

#[test]
fn fresh_forgets_no_trial_that_the_budget_leaves_no_room_for() {
    let model = Model::saying("RIGHT");
    let world = with_one_case().using(&model);
    world.ok("eval --runs 6 --model haiku");
    world
        .run("eval --runs 6 --model haiku --fresh --max-budget-usd 0.000001")
        .exits(1);

    let before = model.requests().len();
    world.ok("eval --runs 6 --model haiku");
    assert!(model.requests().len() <= before + 1);
}
