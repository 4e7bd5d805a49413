//! A flow that was cut short goes on from the step that it was in.

use super::{begun, last_of_step};
use crate::support::*;

/// Starts a flow of eight steps, and kills it in the fifth.
fn killed_in_step_five() -> (World, Model) {
    let gate = Gate::default();
    let held = gate.clone();
    let model = Model::new(move |request| {
        let step = request.step().unwrap();
        if step == "5" {
            held.hold();
        }
        say(&format!("result of {step}"))
    });
    let world = World::with(&[skill("long", "", &steps(8))]).using(&model);

    let mut run = world.spawn("run long --steps");
    gate.meanwhile(|| {
        run.kill().unwrap();
        run.wait().unwrap();
    });
    (world, model)
}

#[test]
fn a_killed_flow_goes_on_with_the_step_that_it_was_in() {
    let (world, model) = killed_in_step_five();
    world.ok("run --continue").stdout_is("result of 8\n");
    assert_eq!(begun(&model), "1 2 3 4 5 5 6 7 8");
    last_of_step(&model, "5").has("result of 4");
}

#[test]
fn audit_shows_a_resumed_step_once() {
    let (world, _model) = killed_in_step_five();
    world.ok("run --continue");
    world
        .ok("audit")
        .stdout_has("steps: 1 -> 2 -> 3 -> 4 -> 5 -> 6 -> 7 -> 8");
}

#[test]
fn a_flow_that_a_subagent_started_goes_on_when_that_agent_does() {
    let model = Model::new(|request| match (&*request.who(), request.turn()) {
        _ if request.step().is_some() => say("stepped"),
        ("main", 0) => call(delegate("worker")),
        ("main", 1) => call(resume_agent_in(&request.last_message(), "more")),
        ("worker", 0) => call(use_skill("s")),
        _ => say("done"),
    });
    let world = World::new().using(&model);
    world
        .own_agent("worker", "tools: Skill", "IDENTITY=worker")
        .own_skill("s", "", &steps(3))
        .write("skillpm.toml", "[flows.s]\n");

    world.fails("run -p go --max-turns 3");
    world.ok("run --continue");
    let asked: Vec<_> = model.requests().iter().filter_map(Request::step).collect();
    assert_eq!(asked, ["1", "2", "3"]);
}

/// A world whose looping flow has stopped at its bound of one visit.
fn stopped_at_its_bound(model: &Model) -> World {
    let world = World::new().using(model);
    world.own_skill("s", "", &steps(2)).write(
        "skillpm.toml",
        "[flows.s.steps]\n2 = { next = \"1\", max-visits = 1 }\n",
    );
    world.fails("run s").stderr_has("1 visit");
    world
}

#[test]
fn a_flow_at_its_bound_can_be_given_more_visits() {
    stopped_at_its_bound(&Model::saying("done"))
        .replace("skillpm.toml", "max-visits = 1", "max-visits = 2")
        .fails("run --continue")
        .stderr_has("2 visits");
}

#[test]
fn a_flow_at_its_bound_can_be_asked_about() {
    let model = Model::saying("done");
    stopped_at_its_bound(&model).ok("run --continue -p WHY");
    model.last().has("WHY");
}
