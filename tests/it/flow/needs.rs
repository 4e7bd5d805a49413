//! `needs`: a flow ends before a step whose tools could not be approved.

use super::{REVIEW, begun, finding, report, with_flow};
use crate::support::*;

/// Runs a review that has a finding until it is fixed.
fn review(flags: &str) -> (Model, Output) {
    let model = Model::new(|request| match &*request.step().unwrap() {
        "1" if request.text().contains("FIXED") => report(&[]),
        "1" => report(&[finding("app.py", 2, "high")]),
        _ => say("FIXED"),
    });
    let output = with_flow(REVIEW)
        .using(&model)
        .ok(&format!("run job --json {flags}"));
    (model, output)
}

#[test]
fn the_flow_ends_before_the_step_and_keeps_its_outcome() {
    let (_, output) = review("");
    output
        .stderr_has("ends before step 2, which needs `Edit`")
        .stderr_has("pass `--allowed-tools Edit`");
    let result = output.json();
    assert_eq!(result["outcome"], "findings");
    assert_eq!(result["steps"][1]["status"], "skipped");
}

#[test]
fn the_step_runs_only_where_some_edit_could_be_approved() {
    for (flags, steps) in [
        ("--allowed-tools Edit", "1 2 1"),
        ("--allowed-tools 'Edit(src/**)'", "1 2 1"),
        ("--permission-mode acceptEdits", "1 2 1"),
        ("--allowed-tools Bash", "1"),
        ("--allowed-tools Edit --tools Read", "1"),
        ("--allowed-tools Edit --disallowed-tools Edit", "1"),
        ("--allowed-tools Edit --permission-mode plan", "1"),
    ] {
        assert_eq!(begun(&review(flags).0), steps, "{flags}");
    }
}

#[test]
fn no_flag_is_suggested_that_would_not_help() {
    review("--disallowed-tools Edit")
        .1
        .stderr_lacks("--allowed-tools");
}

#[test]
fn a_dry_run_foretells_it() {
    with_flow(REVIEW)
        .ok("run job --dry-run")
        .stderr_has("ends before step 2");
}

#[test]
fn a_need_that_is_no_tool_fails_the_check() {
    with_flow(r#"2 = { needs = ["Edti"] }"#)
        .fails("check")
        .stderr_has("needs `Edti`, which is no tool's name");
}
