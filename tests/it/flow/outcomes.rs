//! How a step ends, and where the flow goes from there.

use super::begun;
use crate::support::*;

/// Runs `pr-review` with a model that calls no tool, and gives `second_answer` when asked again.
fn run_without_an_outcome(second_answer: &'static str) -> (Model, Output) {
    let model = Model::new(move |request| match request.turn() {
        0 => say("it looks clean"),
        _ => say(second_answer),
    });
    let output = World::with_builtin("pr-review")
        .env("OPENAI_BASE_URL", &model.url)
        .env("SKILLPM_MODEL", "local")
        .run("run");
    (model, output)
}

/// Asserts that the outcome was asked for once more, by a schema that lists the choices.
#[track_caller]
fn assert_asked_once_more(model: &Model) {
    assert_eq!(model.requests().len(), 2);
    let schema = &model.last().body["response_format"]["json_schema"]["schema"];
    assert_eq!(
        schema["properties"]["outcome"]["enum"],
        json!(["clean", "findings", "failed"])
    );
}

/// Runs four steps, of which the second ends with `ending` the first time and plainly after that.
fn run_with_second_step(ending: Call) -> Model {
    let model = Model::new(move |request| {
        let is_first_visit = !request.text().contains("Earlier results");
        match (request.step().as_deref(), request.turn()) {
            (Some("2"), 0) if is_first_visit => call(ending.clone()),
            _ => say("done"),
        }
    });
    World::with(&[skill("job", "", &steps(4))])
        .using(&model)
        .ok("run job --steps");
    model
}

#[test]
fn a_step_that_names_no_outcome_is_asked_once_more() {
    let (model, output) = run_without_an_outcome("{\"outcome\": \"clean\"}");
    output.exits(0);
    assert_asked_once_more(&model);
}

#[test]
fn an_outcome_may_be_given_as_fenced_json() {
    let (_, output) = run_without_an_outcome("```json\n{\"outcome\": \"Clean\"}\n```");
    output.exits(0);
}

#[test]
fn an_outcome_is_never_guessed_from_prose() {
    let (model, output) = run_without_an_outcome("not clean, I think");
    output.exits(1);
    assert_asked_once_more(&model);
}

#[test]
fn a_step_may_go_back() {
    let model = run_with_second_step(finish("back", "redo").with("step", "1"));
    assert_eq!(begun(&model), "1 2 1 2 3 4");
}

#[test]
fn a_step_may_not_jump_forward() {
    let model = run_with_second_step(finish("back", "skip").with("step", "4"));
    assert_eq!(begun(&model), "1 2 3 4");
}

#[test]
fn a_step_that_fails_ends_the_flow_with_its_reason() {
    let model = Model::new(|request| match request.step().as_deref() {
        Some("3") => call(finish("failed", "NO-DISK")),
        _ => say("done"),
    });
    World::with(&[skill("job", "", &steps(4))])
        .using(&model)
        .fails("run job --steps")
        .stderr_has("step 3 of `kit:job` failed: NO-DISK");
    assert_eq!(begun(&model), "1 2 3");
}

#[test]
fn a_background_report_does_not_undo_a_steps_failure() {
    let in_background = delegate("")
        .with("model", "")
        .with("run_in_background", true);
    let model = Model::new(move |request| match (request.step(), request.turn()) {
        (Some(_), 0) => calls([in_background.clone(), finish("failed", "NO-WAY")]),
        _ => say("done"),
    });
    let world = World::new().using(&model);
    world
        .own_skill("s", "", &steps(2))
        .fails("run s --steps")
        .stderr_has("NO-WAY")
        .never_says("failed: There");
}

/// Runs two steps, of which the first says that it has failed, and gives `answer` when asked.
fn run_with_failure_in_words(answer: &'static str) -> (Model, Output) {
    let model = Model::new(
        move |request| match (&*request.step().unwrap(), request.turn()) {
            ("1", 0) => say("There is no change, so this step has failed."),
            ("1", _) => say(answer),
            _ => say("done"),
        },
    );
    let output = super::with_flow("1 = {}").using(&model).run("run job");
    (model, output)
}

#[test]
fn a_step_that_fails_in_words_does_not_pass_unless_it_then_says_that_it_is_done() {
    for (answer, code, steps) in [
        ("failed", 1, "1"),
        ("as I said", 1, "1"),
        ("done", 0, "1 2"),
    ] {
        let (model, output) = run_with_failure_in_words(answer);
        output.exits(code);
        assert_eq!(begun(&model), steps, "{answer}");
    }
}

#[test]
fn every_step_is_told_how_to_fail() {
    let model = Model::new(|_| call(finish("a", "")));
    let world = super::with_flow(
        r#"1 = { outcomes = { a = "2", b = "2" } }
        2 = { outcomes = { a = "end" } }"#,
    );
    world.using(&model).ok("run job");
    for step in ["1", "2"] {
        super::last_of_step(&model, step)
            .last_message()
            .has("cannot be done")
            .has("\"failed\"");
    }
}

#[test]
fn an_agent_in_the_place_of_another_is_told_that_the_step_is_its_own() {
    let model = Model::saying("done");
    let world = super::with_flow(r#"1 = { agent = "reviewer" }"#).using(&model);
    world.ok("run job --override reviewer=scanner");
    model
        .first_of("scanner")
        .has("You are the agent that the text below calls `reviewer`");
}
