//! `--max-budget-usd`.

use std::sync::Barrier;

use super::cost::{CONFIG, at_a_dollar_a_reply, with_unpriced_agent};
use crate::support::*;

/// A model whose main agent starts six agents at once, none of which would ever stop.
fn six_endless_agents() -> Model {
    Model::new(|request| match &*request.who() {
        "main" => calls(vec![delegate("reviewer"); 6]),
        _ => call(read_file("skillpm.toml")),
    })
}

/// Returns a world in which each reply costs a dollar, which is also the most that one could cost.
fn with_exact_reservations(model: &Model) -> World {
    let world = World::with(&kit()).using(model);
    let config =
        "[anthropic]\nmax-output-tokens = 10\n[prices.sonnet]\ninput = 0\noutput = 100000\n";
    world.write(CONFIG, config);
    world
}

#[test]
fn six_parallel_agents_pass_the_budget_by_less_than_one_request() {
    for (budget, requests) in [("1.5", 2), ("4", 4), ("4.5", 5), ("9.01", 10)] {
        let model = six_endless_agents();
        let run = format!("run -p go --max-budget-usd {budget} --json");
        let result = with_exact_reservations(&model).fails(&run).json();

        assert_eq!(model.requests().len(), requests, "{budget}");
        assert_eq!(result["total_cost_usd"], requests as f64);
        assert_eq!(result["stop_reason"], "max_budget");
        assert_eq!(result["subtype"], "error_max_budget_usd");
    }
}

#[test]
fn six_agents_still_work_at_once_if_the_budget_covers_them() {
    let all_six = Barrier::new(6);
    let model = Model::new(move |request| match (&*request.who(), request.turn()) {
        ("main", 0) => calls(vec![delegate("reviewer"); 6]),
        ("main", _) => say("done"),
        _ => {
            all_six.wait();
            say("fine")
        }
    });
    // The timeout only turns a hang into a failure.
    with_exact_reservations(&model).ok("run -p go --max-budget-usd 8 --timeout 120");
}

#[test]
fn resuming_does_not_reset_the_budget_whether_or_not_the_flag_is_repeated() {
    let model = six_endless_agents();
    let world = with_exact_reservations(&model);
    let first = world.fails("run -p go --max-budget-usd 4 --json").json();
    let id = string(&first["session_id"]);

    for flags in ["--max-budget-usd 4", "", "-p more", ""] {
        let result = world
            .fails(&format!("run --resume {id} {flags} --json"))
            .json();
        assert_eq!(result["stop_reason"], "max_budget", "{flags}");
    }
    assert_eq!(model.requests().len(), 4);
}

#[test]
fn a_higher_budget_lets_a_session_spend_the_difference() {
    let model = six_endless_agents();
    let world = with_exact_reservations(&model);
    world.fails("run -p go --max-budget-usd 4");

    let result = world
        .fails("run --continue --max-budget-usd 7 --json")
        .json();
    assert_eq!(result["total_cost_usd"], 3.0);
    assert_eq!(world.ok("sessions --json").json()["total_cost_usd"], 7.0);
}

#[test]
fn a_model_with_no_price_is_refused_before_any_request_and_a_dry_run_says_so() {
    let model = Model::saying("done");
    let world = at_a_dollar_a_reply(&with_unpriced_agent(), &model);
    for start in ["-p go --model qwen", "local", "flow"] {
        let run = format!("run {start} --max-budget-usd 5");
        let refusal = "`anthropic/qwen` has no price";
        world.fails(&run).stderr_has(refusal);
        world.ok(&format!("{run} --dry-run")).stderr_has(refusal);
    }
    assert_eq!(model.requests().len(), 0);
}

#[test]
fn an_agent_with_no_price_that_the_model_chooses_ends_the_run_unasked() {
    let model = Model::calling(&[delegate("local")]);
    at_a_dollar_a_reply(&with_unpriced_agent(), &model)
        .fails("run -p go --max-budget-usd 5")
        .stderr_has("`anthropic/qwen` has no price");
    assert_eq!(model.requests().len(), 1);
}

#[test]
fn a_session_whose_earlier_cost_is_unknown_takes_no_budget() {
    let model = Model::saying("done");
    let world = World::new().using(&model);
    world.ok("run -p go --model qwen");
    world
        .fails("run -c -p more --model sonnet --max-budget-usd 5")
        .stderr_has("`anthropic/qwen` has no price");
}

#[test]
fn a_value_that_bounds_nothing_is_a_usage_error() {
    let world = World::new();
    for flag in ["--max-budget-usd", "--timeout"] {
        for value in [
            "0",
            "-1",
            "NaN",
            "inf",
            "1e300",
            "99999999999999999999",
            "2,5",
            "''",
        ] {
            let output = world.run(&format!("run -p go {flag} {value}")).exits(2);
            output.stderr_has(flag).stderr_has("give a ");
        }
    }
}

#[cfg(unix)]
#[test]
fn claude_code_is_given_the_budget_and_refused_the_timeout() {
    let world = World::with(&kit()).first_on_path("../bin");
    world.write("../bin/claude", "#!/bin/sh\necho \"$@\"");
    world.chmod("../bin/claude", 0o755);

    let run = "run -p go --via claude";
    world
        .ok(&format!("{run} --max-budget-usd 2.5"))
        .stdout_has("--max-budget-usd=2.5 ");
    let refusal = "no equivalent of `--timeout`";
    world
        .fails(&format!("{run} --timeout 600"))
        .stderr_has(refusal);
    world
        .ok(&format!("{run} --timeout 600 --dry-run"))
        .stderr_has(refusal);
}
