//! `--fail-on`: exit 3 is a verdict, 2 a wrong word, and 1 a run that broke.

use super::{REVIEW, finding, report, with_flow};
use crate::support::*;

#[test]
fn a_run_exits_3_for_its_outcome_or_for_a_finding_that_is_bad_enough() {
    let model = Model::new(|_| report(&[finding("app.py", 2, "medium")]));
    let world = with_flow(REVIEW).using(&model);
    for (word, code) in [
        ("findings", 3),
        ("FINDINGS", 3),
        ("clean", 0),
        ("low", 3),
        ("medium", 3),
        ("high", 0),
    ] {
        world.run(&format!("run job --fail-on {word}")).exits(code);
    }
}

#[test]
fn a_gate_is_not_told_to_allow_edits() {
    let model = Model::new(|_| report(&[finding("app.py", 2, "high")]));
    with_flow(REVIEW)
        .using(&model)
        .run("run job --fail-on high")
        .exits(3)
        .stderr_has("ends before step 2")
        .stderr_lacks("--allowed-tools");
}

#[test]
fn a_verdict_is_no_error_in_the_json() {
    let model = Model::new(|_| report(&[finding("app.py", 2, "high")]));
    let output = with_flow(REVIEW)
        .using(&model)
        .run("run job --json --fail-on high");
    let result = output.exits(3).json();
    assert_eq!(result["subtype"], "success");
    assert_eq!(result["is_error"], false);
}

#[test]
fn a_word_that_the_target_cannot_give_is_a_usage_error_before_any_request() {
    let model = Model::saying("done");
    let world = with_flow(r#"1 = { outcomes = { ship = "end", wait = "2" } }"#).using(&model);
    for arguments in [
        "job --fail-on block",
        "job --fail-on high --dry-run",
        "-p go --fail-on ship",
    ] {
        world
            .run(&format!("run {arguments}"))
            .exits(2)
            .stderr_has("can never end with");
    }
    assert_eq!(model.requests().len(), 0);
}

#[test]
fn a_run_that_breaks_exits_1() {
    let model = Model::new(|_| api_error(400, "broken"));
    with_flow(REVIEW)
        .using(&model)
        .fails("run job --fail-on findings");
}

#[test]
fn a_flow_that_the_model_never_starts_does_not_pass() {
    let world = with_flow(REVIEW).using(&Model::saying("all is well"));
    world.own_agent("lead", "skills: job", "Review.");
    world
        .fails("run lead --fail-on findings")
        .stderr_has("nothing to judge");
}

#[test]
fn a_flow_that_ends_before_its_review_does_not_pass() {
    let world = with_flow(r#"2 = { needs = ["Edit"], reports = "findings" }"#);
    world
        .using(&Model::saying("done"))
        .fails("run job --fail-on low")
        .stderr_has("nothing to judge");
}

#[test]
fn a_resumed_run_is_judged_by_the_findings_from_before() {
    let world = with_flow(r#"1 = { reports = "findings" }"#);
    let breaking = Model::new(|request| match &*request.step().unwrap() {
        "1" => call(finish("done", "").with("findings", [finding("app.py", 2, "high")])),
        _ => api_error(400, "broken"),
    });
    world.using(&breaking).fails("run job --fail-on high");

    let world = world.using(&Model::saying("done"));
    world.run("run --continue --fail-on high").exits(3);
}
