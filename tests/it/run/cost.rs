//! What a run says that it cost, at its end and in `sessions` and `audit`.

use std::sync::atomic::{AtomicBool, Ordering};

use crate::support::http::Response;
use crate::support::*;

pub const CONFIG: &str = "~/.config/skillpm/config.toml";

/// Returns a world in which each of the default model's replies, of 100 tokens in and 10 out, costs
/// a dollar.
pub fn at_a_dollar_a_reply(files: &[File], model: &Model) -> World {
    let world = World::with(files).using(model);
    world.write(CONFIG, "[prices.sonnet]\ninput = 5000\noutput = 50000\n");
    world
}

/// A plugin whose agent `local` has a model with no price.
pub fn with_unpriced_agent() -> Files {
    vec![
        skill("flow", "", "call subagent_type: \"local\""),
        agent("local", "model: qwen", "IDENTITY=local"),
    ]
}

#[test]
fn a_claude_model_has_a_price_with_no_configuration() {
    let model = Model::saying("done");
    let run = "run -p go --model claude-haiku-4-5 --json";
    let result = World::new().using(&model).ok(run).json();
    assert_eq!(result["total_cost_usd"], 0.00015);
}

#[test]
fn the_cost_is_shown_for_the_run_and_for_each_agent() {
    let model = Model::calling(&[delegate("reviewer")]);
    at_a_dollar_a_reply(&kit(), &model)
        .ok("run -p go")
        .stderr_has("3 turns, 300 tokens in, 30 out, $3.00; session")
        .stderr_has("reviewer: 1 turn, 100 tokens in, 10 out, $1.00");
}

#[test]
fn a_model_with_no_price_costs_null() {
    let model = Model::saying("done");
    let world = World::new().using(&model);
    let result = world.ok("run -p go --model qwen --json").json();
    assert_eq!(result.get("total_cost_usd"), Some(&Value::Null));
    world.ok("run -p go --model qwen").never_says("$");
}

#[test]
fn one_model_with_no_price_makes_the_total_unknown_but_not_the_other_agents_costs() {
    let model = Model::calling(&[delegate("local")]);
    let world = at_a_dollar_a_reply(&with_unpriced_agent(), &model);

    let result = world.ok("run -p go --json").json();
    assert_eq!(result["total_cost_usd"], Value::Null);
    assert_eq!(named(&result["agents"], "main")["cost_usd"], 2.0);
    world.ok("run -p go").stderr_has("at least $2.00");
}

#[test]
fn a_model_that_the_server_does_not_know_adds_nothing_unknown() {
    let model = Model::new(
        |request| match (request.model(), &*request.who(), request.turn()) {
            ("qwen", ..) => api_error(404, "model: qwen"),
            (_, "main", 0) => call(delegate("local")),
            _ => say("done"),
        },
    );
    let world = at_a_dollar_a_reply(&with_unpriced_agent(), &model);
    assert_eq!(world.ok("run -p go --json").json()["total_cost_usd"], 3.0);
}

#[test]
fn a_reply_that_broke_off_is_paid_for() {
    let has_broken = AtomicBool::new(false);
    let model = Model::new(move |_| {
        if has_broken.swap(true, Ordering::Relaxed) {
            return say("done");
        }
        let whole = messages_stream(&[], "end_turn");
        let (start, _) = whole.split_once("event: ping").unwrap();
        Reply::Raw(Response::new(200, start))
    });
    let world = at_a_dollar_a_reply(&kit(), &model);

    // It had counted 100 tokens in, and 1 out.
    let result = world.ok("run -p go --json").json();
    assert_eq!(result["total_cost_usd"], 1.55);
    assert_eq!(result["num_turns"], 1);
    assert_eq!(world.ok("sessions --json").json()["total_cost_usd"], 1.55);
}

#[test]
fn sessions_gives_each_ones_cost_and_their_total() {
    let model = Model::calling(&[delegate("reviewer")]);
    let world = at_a_dollar_a_reply(&kit(), &model);
    world.ok("run -p one");
    world.ok("run -p two");

    let listed = world.ok("sessions --json").json();
    assert_eq!(listed["sessions"][0]["total_cost_usd"], 3.0);
    assert_eq!(listed["total_cost_usd"], 6.0);
    world
        .ok("sessions")
        .stdout_has("$3.00  two")
        .stderr_has("2 sessions, 600 tokens in, 60 out, $6.00");
}

#[test]
fn audit_gives_each_agents_cost() {
    let model = Model::calling(&[delegate("reviewer")]);
    let world = at_a_dollar_a_reply(&kit(), &model);
    world.ok("run -p go");

    let audit = world.ok("audit --json").json();
    let session = only(&audit["sessions"]);
    assert_eq!(named(&session["agents"], "reviewer")["cost_usd"], 1.0);
    assert_eq!(session["total_cost_usd"], 3.0);
    world
        .ok("audit")
        .stdout_has("total: 300 tokens in, 30 out, $3.00");
}

#[test]
fn a_new_price_applies_only_to_the_earlier_requests_that_had_none() {
    let model = Model::saying("done");
    let world = at_a_dollar_a_reply(&kit(), &model);
    world.ok("run -p go");
    world.ok("run -p go --model qwen");

    let ten_dollars = "input = 100000\noutput = 0\n";
    world.write(
        CONFIG,
        format!("[prices.sonnet]\n{ten_dollars}[prices.qwen]\n{ten_dollars}"),
    );
    assert_eq!(world.ok("sessions --json").json()["total_cost_usd"], 11.0);
}

#[test]
fn since_takes_a_day_a_time_or_an_age() {
    let model = Model::saying("done");
    let world = World::new().using(&model);
    world.ok("run -p go");
    let path = world.transcript();
    let started = world.ok("sessions --json").json()["sessions"][0]["started"].clone();
    world.replace(&path, string(&started), "2020-06-15T12:00:00Z");

    for (since, expected) in [
        ("2020-06-15", 1),
        ("2020-06-16", 0),
        ("2020-06-15T13:00+02:00", 1),
        ("2020-06-15T13:00", 0),
        ("7D", 0),
        ("'500 years'", 1),
    ] {
        let listed = world.ok(&format!("sessions --since {since} --json")).json();
        assert_eq!(items(&listed["sessions"]).len(), expected, "{since}");
    }
    world
        .run("sessions --since lately")
        .exits(2)
        .stderr_has("such as 7d");
}

#[test]
fn a_price_that_is_no_amount_is_refused() {
    let world = World::new();
    for rate in ["-1", "nan", "inf"] {
        world.write(
            CONFIG,
            format!("[prices.qwen]\ninput = {rate}\noutput = 1\n"),
        );
        world
            .fails("sessions")
            .stderr_has("is not an amount of dollars");
    }
}
