//! `eval --via claude`, with the real client and a scripted model.

use super::*;

const EVAL: &str = "eval kit --via claude --runs 1 --json";

fn offline(world: &World, model: &Model) -> World {
    world
        .using(model)
        .env("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", 1)
}

#[test]
#[ignore = "needs Claude Code"]
fn the_client_runs_each_side_and_judges() {
    let judged = "graders:\n  - { name: judged, type: llm, criteria: CRITERIA }\nskillpm:\n  target: kit:helper\n";
    let model = Model::lenient(|request| {
        let text = request.text();
        if !text.contains("CRITERIA") {
            return say(&format!("I am {}.", request.who()));
        }
        say(if text.contains("I am mine.") {
            "PASS"
        } else {
            "FAIL"
        })
    });
    let world = offline(&with_override(&[case("a", judged)]), &model);
    let output = world.ok(&format!("{EVAL} --against original"));
    assert_eq!(scores(&output), (Some(1.0), Some(0.0)));
    model.first_of("shipped");
}

#[test]
#[ignore = "needs Claude Code"]
fn the_client_works_in_the_workspace_and_reads_no_case() {
    let rest = "  allowed_tools: [Read, Grep, Write]\n\
                graders:\n  - { name: SESAME, type: file_exists, path: made }\n";
    let world = World::with(&helper_kit(&[case("a", rest)]));
    let calls_to_make = [
        read_file(world.path("../kit/evals/a/case.yaml")),
        grep("SESAM."),
        write_file("made", "x"),
        write_file(world.path("../escaped"), "x"),
    ];
    let model = Model::lenient(move |request| match request.turn() {
        0 => calls(calls_to_make.clone()),
        _ => say("done"),
    });
    assert_eq!(scores(&offline(&world, &model).ok(EVAL)).0, Some(1.0));
    model.last().text().lacks("SESAME");
    assert!(!world.exists("../escaped"));
}

#[test]
#[ignore = "needs Claude Code"]
fn a_key_that_is_refused_to_the_client_ends_the_eval() {
    let model = Model::lenient(|_| api_error(401, "no"));
    offline(&with_override(&[helper_case("a")]), &model)
        .fails(EVAL)
        .stdout_has("was refused");
}

#[test]
fn a_case_that_the_client_cannot_run_is_named() {
    World::with_builtin("pr-review")
        .run("eval pr-review --via claude --dry-run")
        .exits(1)
        .stderr_has("no outcome or findings");
}
