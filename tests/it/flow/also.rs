//! A step whose agent has others beside it.

use super::{REVIEW, begun, finding, report, with_flow};
use crate::support::*;

/// The flow `job` with the steps `declared`, and `scanner` beside `reviewer`.
fn with_scanner_beside(declared: &str) -> World {
    let world = with_flow(declared);
    world.ok("override reviewer scanner --also");
    world
}

#[test]
fn a_change_to_typescript_and_sql_meets_both_reviewers() {
    let world = World::with_builtin("pr-review");
    world
        .own_agent("ts", "", "IDENTITY=ts")
        .own_agent("sql", "", "IDENTITY=sql");
    world.ok("override pr-reviewer ts --when changed-language=typescript");
    world.ok("override pr-reviewer sql --when 'changed=migrations/**' --also");
    world.commit(".", &[]);
    world.git(".", "checkout -q -b work");
    world.commit(
        ".",
        &[
            file("web.ts", "x\n".repeat(9)),
            file("migrations/1.sql", "x\n"),
        ],
    );

    let model = Model::new(|request| match &*request.who() {
        "ts" => report(&[finding("web.ts", 1, "low")]),
        _ => report(&[finding("migrations/1.sql", 1, "high")]),
    });
    world
        .using(&model)
        .run("run pr-review-flow --fail-on high")
        .exits(3)
        .stdout_has("found by ts")
        .stdout_has("found by sql");
    model.first_of("sql").has("migrations/1.sql");
    assert_eq!(model.requests().len(), 2);
}

#[test]
fn an_outcome_that_does_not_end_the_flow_wins_whoever_names_it() {
    for dissenter in ["reviewer", "scanner"] {
        let model = Model::new(move |request| {
            if request.who() == dissenter {
                report(&[finding("app.py", 2, "high")])
            } else {
                report(&[])
            }
        });
        let world = with_scanner_beside(REVIEW).using(&model);
        world.run("run job --fail-on findings").exits(3);
    }
}

#[test]
fn outcomes_that_all_end_the_flow_leave_the_winners_with_a_warning() {
    let model = Model::new(|request| match &*request.who() {
        "reviewer" => call(finish("pass", "x")),
        _ => call(finish("block", "x")),
    });
    with_scanner_beside(
        "1 = { agent = 'reviewer', outcomes = { pass = 'end', block = 'end', fix = '2' } }",
    )
    .using(&model)
    .ok("run job")
    .stderr_has("the outcome `pass`, though that of `scanner` is `block`");
}

#[test]
fn an_agent_that_the_step_has_already_is_not_added() {
    let model = Model::saying("done");
    with_scanner_beside("1.agents = ['reviewer', 'scanner']")
        .using(&model)
        .ok("run job");
    assert_eq!(begun(&model), "1 1 2");
}

#[test]
fn they_work_at_once_and_a_resumed_visit_asks_only_the_one_that_was_cut_short() {
    let gate = Gate::default();
    let held = gate.clone();
    let model = Model::new(move |request| {
        if request.who() == "reviewer" {
            held.hold();
        }
        say(&format!("REPORT-{}", request.who()))
    });
    let world = with_scanner_beside("1.agent = 'reviewer'").using(&model);

    let mut run = world.spawn("run job");
    gate.meanwhile(|| {
        wait_until(|| {
            world
                .ok("audit")
                .stdout
                .contains("scanner in step 1: 1 turn")
        });
        run.kill().unwrap();
        run.wait().unwrap();
    });
    world.ok("run --continue");

    let mut asked = model.subagents();
    asked.sort();
    assert_eq!(asked, ["reviewer", "reviewer", "scanner"]);
    model.last().has("REPORT-reviewer").has("REPORT-scanner");
}
