//! A pull request's number, checked against what is checked out.

use super::{approving, refusal_of, with_a_commit};
use crate::support::*;

#[track_caller]
fn assert_accepted(world: &World, number: &str) {
    world
        .using(&approving())
        .ok(&format!("run review {number}"))
        .stderr_lacks("warning");
}

#[track_caller]
fn assert_refused(world: &World, number: &str) {
    refusal_of(world, number).stderr_has(&format!("gh pr checkout {number}"));
}

/// Returns `world` with a `gh` that prints `answer`.
fn with_gh(world: &World, answer: &str) -> World {
    world
        .write("../bin/gh", format!("#!/bin/sh\necho '{answer}'\n"))
        .chmod("../bin/gh", 0o755)
        .first_on_path("../bin")
}

/// Returns `world` with a `gh` for which each pull request is `head`, and goes into `base`.
fn with_pull_request(world: &World, head: &str, base: &str) -> World {
    let commit = world.git(".", &format!("rev-parse {head}"));
    let answer = json!({"headRefOid": commit.trim(), "baseRefName": base});
    with_gh(world, &answer.to_string())
}

#[test]
fn a_ci_service_says_which_is_checked_out() {
    for (variable, value) in [
        ("GITHUB_REF", "refs/pull/7/merge"),
        ("CI_MERGE_REQUEST_IID", "7"),
    ] {
        let world = with_a_commit().env(variable, value);
        assert_accepted(&world, "7");
        assert_refused(&world, "8");
    }
}

#[test]
fn a_fetched_ref_may_have_local_commits_after_it() {
    let world = with_a_commit();
    world.git(".", "update-ref refs/pull/7/head HEAD");
    world.commit(".", &[file("fix.py", "x")]);
    assert_accepted(&world, "7");
}

#[test]
fn one_that_the_base_has_merged_is_not_what_is_checked_out() {
    let world = with_gh(&with_a_commit(), "");
    world.git(".", "update-ref refs/pull/7/head main");
    assert_refused(&world, "7");
}

#[test]
fn gh_says_which_is_checked_out() {
    let world = with_a_commit();
    assert_accepted(&with_pull_request(&world, "work", "main"), "7");

    let world = with_pull_request(&world, "work", "main");
    world.git(".", "checkout -q main");
    assert_refused(&world, "7");
}

#[test]
fn another_base_than_the_pull_requests_is_warned_of() {
    with_pull_request(&with_a_commit(), "work", "release")
        .using(&approving())
        .ok("run review 7")
        .stderr_has("pass `--base origin/release`");
}

#[test]
fn a_number_that_cannot_be_checked_is_warned_of() {
    with_gh(&with_a_commit(), "")
        .using(&approving())
        .ok("run review 7")
        .stderr_has("cannot tell whether pull request 7 is what is checked out");
}
