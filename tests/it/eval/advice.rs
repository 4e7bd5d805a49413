//! What an eval says of a slip or a failure, and that its hints can be followed.

use super::*;
use crate::flow::report;

const ONE_REVIEW: &str = "eval pr-review --case go-cache-expiry --runs 1 --trust";

#[test]
fn a_misspelt_key_or_file_is_named() {
    let typo = case("a", &format!("  max_turn: 1\n{WANTS_RIGHT}"));
    with_cases(&[typo, file("evals/b/case.yml", "")])
        .ok("eval --dry-run")
        .stderr_has("did you mean `max_turns`?")
        .stderr_has("`evals/b/case.yml` is not read");
}

#[test]
fn a_dry_run_fails_for_what_a_run_would() {
    let cases = [
        case("good", WANTS_RIGHT),
        case("tool", &format!("  allowed_tools: [Wrte]\n{WANTS_RIGHT}")),
        case(
            "torn",
            &format!("{WANTS_RIGHT}skillpm:\n  change: c.diff\n"),
        ),
        file("evals/torn/c.diff", "no diff"),
    ];
    with_cases(&cases)
        .run("eval --dry-run")
        .exits(3)
        .stdout_is("good: 5 trials\n")
        .stderr_has("did you mean `Write`?")
        .stderr_has("its `change` cannot be applied");
}

#[test]
fn the_table_and_the_json_say_which_grader_failed_and_why() {
    let model = Model::saying("wrong");
    let world = with_cases(&[case("a", WANTS_RIGHT)]).using(&model);
    world
        .ok("eval --runs 2")
        .stdout_has("`right` failed: `/RIGHT/` matched 0 times");
    assert_eq!(
        world.ok("eval --runs 2 --json").json()["cases"][0]["failures"],
        json!([{"grader": "right", "reason": "`/RIGHT/` matched 0 times", "trials": 2}])
    );
}

#[test]
fn a_failure_says_that_its_trial_stopped_early() {
    let model = Model::new(|_| call(glob("*")));
    with_cases(&[case("a", &format!("  max_turns: 1\n{WANTS_RIGHT}"))])
        .using(&model)
        .ok("eval --runs 1")
        .stdout_has("the trial stopped early");
}

#[test]
fn a_denied_call_is_told_to_the_user_and_no_flag_to_anyone() {
    let model = Model::calling(&[write_file("out.txt", "3")]);
    with_cases(&[case("a", WANTS_RIGHT)])
        .using(&model)
        .ok("eval --runs 1")
        .stderr_has("denied a call of `Write`")
        .stderr_has("`allowed_tools`")
        .never_says("--allowed-tools");
    assert!(!model.result().contains("--allowed-tools"));
}

#[test]
fn a_review_that_ends_with_its_findings_needs_no_note() {
    let finding =
        json!({"file": "cache/cache.go", "line": 39, "severity": "high", "title": "A race"});
    let model = Model::new(move |_| report(std::slice::from_ref(&finding)));
    World::with_builtin("pr-review")
        .using(&model)
        .ok(ONE_REVIEW)
        .stdout_has("1.00 (1/1)")
        .never_says("ends before step")
        .never_says("--allowed-tools");
}

#[test]
fn a_flow_that_fails_has_the_outcome_failed() {
    let model = Model::new(|_| call(finish("failed", "No luck")));
    World::with_builtin("pr-review")
        .using(&model)
        .ok(&format!("{ONE_REVIEW} --json"))
        .stdout_has("the outcome was `failed`");
}

#[test]
fn a_slip_in_an_argument_gets_a_hint_that_helps() {
    let world = World::new();
    world.commit(".", &[case("a", WANTS_RIGHT)]);
    world
        .fails("eval --against orignal")
        .stderr_has("did you mean `original`?");
    world
        .fails("eval --case other --dry-run")
        .stderr_has("and no `--case`");
}

#[test]
fn a_hint_of_the_runtime_names_eval_and_not_run() {
    with_cases(&[case("a", WANTS_RIGHT)])
        .fails("eval")
        .stderr_has("`skillpm eval --via claude`");
}
