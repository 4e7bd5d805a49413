//! What a run prints as JSON, and what `audit` says of it afterwards.

use crate::support::*;

/// Runs `kit`'s skill with `mine` in place of its agent. Returns the world, and the run's events.
fn run_with_override() -> (World, Vec<Value>) {
    let model = Model::calling(&[delegate("reviewer")]);
    let world = World::with(&kit()).using(&model);
    world
        .own_agent("mine", "", "IDENTITY=mine")
        .ok("override reviewer mine");
    let events = world
        .ok("run flow --output-format stream-json")
        .json_lines();
    (world, events)
}

#[test]
fn the_stream_opens_with_init() {
    let (_, events) = run_with_override();
    assert_eq!(events.first().unwrap()["subtype"], "init");
}

#[test]
fn the_stream_ends_with_the_result_of_all_agents() {
    let (_, events) = run_with_override();
    let result = events.last().unwrap();
    assert_eq!(result["result"], "done");
    assert_eq!(result["is_error"], false);
    assert_eq!(result["usage"]["input_tokens"], 300);
}

#[test]
fn a_subagents_message_names_the_call_that_started_it() {
    let (_, events) = run_with_override();
    let from_parent = find(&events, "type", "assistant");
    let call = find(
        items(&from_parent["message"]["content"]),
        "type",
        "tool_use",
    );

    let from_child = events
        .iter()
        .find(|event| event["type"] == "assistant" && event["agent_id"].is_string());
    assert_eq!(
        from_child.unwrap()["parent_tool_use_id"],
        string(&call["id"])
    );
}

#[test]
fn audit_gives_the_definition_that_a_name_was_bound_to_as_json() {
    let (world, events) = run_with_override();
    let audit = world.ok("audit --json").json();
    let session = only(&audit["sessions"]);
    assert_eq!(
        session["session_id"],
        string(&events.last().unwrap()["session_id"])
    );

    let used = only(&named(&session["agents"], "mine")["definitions"]);
    assert_eq!(used["called"], "reviewer");
    assert_eq!(used["name"], "mine");
    assert_eq!(used["rule"], "override");

    let why = world.ok("why reviewer --json").json();
    assert_eq!(used["digest"], string(&why["bound_to"]["digest"]));
}

#[test]
fn audit_names_the_file_that_an_agent_came_from() {
    let (world, _) = run_with_override();
    world
        .ok("audit")
        .stdout_has("agent reviewer is .claude/agents/mine.md");
}

#[test]
fn a_run_that_cannot_start_still_prints_a_result() {
    let result = World::with(&kit()).fails("run absent --json").json();
    assert_eq!(result["is_error"], true);
}
