//! A skill is split at its step headings, and each step gets a request of its own.

use super::{begun, last_of_step};
use crate::support::*;

/// Runs a skill of thirty steps, with a model that claims at each to have done them all.
fn run_thirty_steps() -> (Model, Output) {
    let model = Model::saying("all finished");
    let output = World::with(&[skill("long", "", &steps(30))])
        .using(&model)
        .ok("run long --steps THE-ARGUMENT");
    (model, output)
}

#[test]
fn every_step_runs_once_in_order_with_only_its_own_text() {
    let (model, _) = run_thirty_steps();
    let requests = model.requests();
    assert_eq!(requests.len(), 30);
    for (number, request) in (1..).zip(&requests) {
        request.has(&format!("MARK-{number}-END")).has_once("MARK-");
    }
}

#[test]
fn every_step_is_given_what_all_steps_share() {
    let (model, _) = run_thirty_steps();
    for request in model.requests() {
        request.has("PREAMBLE").has("THE-ARGUMENT");
        assert!(request.tools().contains(&"Finish"));
    }
}

#[test]
fn a_late_steps_request_is_not_much_larger_than_the_first() {
    let (model, _) = run_thirty_steps();
    let first = last_of_step(&model, "1").body.to_string().len();
    let last = last_of_step(&model, "30").body.to_string().len();
    assert!(last < 3 * first, "from {first} bytes to {last}");
}

#[test]
fn progress_is_shown_as_a_checklist() {
    let (_, output) = run_thirty_steps();
    output
        .stderr_has("[ ] 30 Part 30")
        .stderr_has("[x] 30 Part 30");
}

#[test]
fn a_skill_with_steps_that_is_run_as_prose_suggests_a_flow() {
    World::with(&[skill("long", "", &steps(30))])
        .using(&Model::saying("done"))
        .ok("run long")
        .stderr_has("`skillpm run long --steps`");
}

#[test]
fn steps_out_of_order_are_refused_at_their_line() {
    World::with(&[skill(
        "twice",
        "",
        "## Step 1\na\n## Step 2\nb\n## Step 1\nc",
    )])
    .refuses("run twice --steps")
    .stderr_has("step 1 comes after step 2")
    .stderr_has("SKILL.md:9");
}

#[test]
fn a_heading_in_a_code_block_is_no_step() {
    World::with(&[skill("none", "", "```\n## Step 1\n## Step 2\n```")])
        .refuses("run none --steps")
        .stderr_has("fewer than two step headings");
}

/// A world with the flow `job`, whose first step must leave `right` in `out.txt`.
fn with_checked_step(model: &Model) -> World {
    let flow =
        "[flows.job.steps]\n1 = { produces = \"out.txt\", verify = \"grep -q right out.txt\" }";
    World::with(&[package("kit", "1.0.0", flow), skill("job", "", &steps(2))]).using(model)
}

/// A model that repairs only what it is told is wrong.
fn model_that_needs_telling() -> Model {
    Model::new(|request| match request.last_message() {
        last if last.contains("must produce `out.txt`") => call(write_file("out.txt", "wrong")),
        last if last.contains("its check `grep -q right out.txt` failed") => {
            call(write_file("out.txt", "right"))
        }
        _ => say("done"),
    })
}

#[test]
fn a_step_that_fails_a_check_is_retried_with_the_reason() {
    let model = model_that_needs_telling();
    let world = with_checked_step(&model);
    world
        .ok("run job --sandbox off --allowed-tools Write")
        .stderr_has("Retrying");
    assert_eq!(world.read("out.txt"), "right");
    assert_eq!(begun(&model), "1 2");
}

#[test]
fn a_step_that_never_passes_fails_after_three_attempts() {
    let model = model_that_needs_telling();
    with_checked_step(&model)
        .fails("run job --sandbox off")
        .stderr_has("step 1 of `kit:job` failed: after 3 attempts");
    assert_eq!(begun(&model), "1");
}

#[test]
fn a_steps_check_needs_each_users_approval() {
    with_checked_step(&Model::saying("done"))
        .as_user("stranger")
        .fails("run job")
        .stderr_has("verify grep -q right out.txt");
}

/// Runs a flow whose first step has a check, and whose second has the agent `risky`, under
/// `denials`.
fn run_with_denials(denials: &str) -> Output {
    World::new()
        .using(&Model::saying("done"))
        .own_skill("s", "", &steps(2))
        .own_agent("risky", "", "x")
        .write("check.sh", "true")
        .write(
            "skillpm.toml",
            "[flows.s.steps]\n1.verify = \"bash check.sh\"\n2.agent = \"risky\"\n",
        )
        .run(&format!(
            "run s --trust --sandbox off --disallowed-tools {denials}"
        ))
}

#[test]
fn a_deny_rule_stops_a_steps_agent() {
    run_with_denials("Bash(rm:*),Agent(risky)")
        .exits(1)
        .stderr_has("denies the agent `risky`");
}

#[test]
fn a_deny_rule_does_not_stop_a_check_that_it_does_not_name() {
    run_with_denials("Bash(rm:*)").exits(0).stderr_has("[x] 1");
}
