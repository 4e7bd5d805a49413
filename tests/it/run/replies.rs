//! Replies that fail, stop short, pause, or find the context full.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};

use crate::support::http::{self, Response};
use crate::support::*;

/// A reply that says `HALF`, and then breaks off with an error in its stream.
fn overloaded_midway() -> Reply {
    let stream = messages_stream(&[json!({"type": "text", "text": "HALF"})], "end_turn");
    let (begun, _) = stream.split_once("event: message_delta").unwrap();
    let error = json!({"error": {"type": "overloaded_error", "message": "busy"}});
    Reply::Raw(Response::new(
        200,
        format!("{begun}event: error\ndata: {error}\n\n"),
    ))
}

/// Asserts that `reply` fails the run at once with this stop reason and message, and that nothing
/// is written.
#[track_caller]
fn assert_ends_the_run(reply: fn() -> Reply, stop_reason: &str, message: &str) {
    let model = Model::new(move |_| reply());
    let world = World::new().using(&model);
    let output = world.fails("run -p go --json --permission-mode acceptEdits");

    output.stdout_has(message).stderr_has(message);
    assert_eq!(output.json()["stop_reason"], stop_reason);
    assert_eq!(model.requests().len(), 1);
    assert_eq!(world.paths("."), NONE);
}

#[test]
fn a_passing_failure_is_retried_without_a_trace_in_the_answer() {
    let attempts = AtomicUsize::new(0);
    let model = Model::new(move |_| match attempts.fetch_add(1, Ordering::Relaxed) {
        0 => api_error(429, "slow down"),
        1 => overloaded_midway(),
        2 => api_error(529, "overloaded"),
        _ => say("whole"),
    });
    World::new()
        .using(&model)
        .ok("run -p go")
        .stderr_has("slow down; trying again in 0.0 s")
        .stdout_is("whole\n");
}

#[test]
fn a_silent_server_is_asked_again() {
    let is_first = AtomicBool::new(true);
    let model = Model::new(move |_| {
        if is_first.swap(false, Ordering::Relaxed) {
            http::never();
        }
        say("awake")
    });
    World::new()
        .using(&model)
        .write(
            "~/.config/skillpm/config.toml",
            "[anthropic]\nidle-timeout = 1",
        )
        .ok("run -p go")
        .stderr_has("trying again")
        .stdout_is("awake\n");
}

#[test]
fn a_rejected_key_ends_the_run() {
    assert_ends_the_run(|| api_error(401, "bad key"), "error", "check the API key");
}

#[test]
fn a_first_prompt_that_is_too_long_ends_the_run() {
    assert_ends_the_run(
        || api_error(400, "prompt is too long"),
        "context_full",
        "larger context",
    );
}

#[test]
fn a_reply_that_is_cut_off_runs_none_of_its_calls() {
    let model = Model::new(|_| call(write_file("x", "")).stopped_by("max_tokens"));
    let world = World::new().using(&model);
    let output = world.fails("run -p go --json --permission-mode acceptEdits");

    output.stdout_has("cut off").stderr_has("cut off");
    assert_eq!(output.json()["stop_reason"], "truncated");
    assert_eq!(world.paths("."), NONE);
}

#[test]
fn a_refusal_ends_the_run() {
    assert_ends_the_run(|| silence("refusal"), "refusal", "refused");
}

#[test]
fn an_unknown_stop_reason_ends_the_run() {
    assert_ends_the_run(|| silence("novel_reason"), "error", "novel_reason");
}

#[test]
fn a_paused_turn_is_sent_back_as_it_is_for_the_model_to_finish() {
    // The strict model would reject a history that ends with its own message.
    let model = Model::lenient(|request| match request.turn() {
        0 => say("BEGUN").stopped_by("pause_turn"),
        _ => say("FINISHED"),
    });
    World::new()
        .using(&model)
        .ok("run -p go")
        .stdout_has("FINISHED");

    let request = model.last();
    assert_eq!(model.requests().len(), 2);
    assert_eq!(request.messages().last().unwrap()["role"], "assistant");
    assert_eq!(request.last_message(), "BEGUN");
}

#[test]
fn a_model_that_keeps_pausing_is_stopped_by_the_cap_on_turns() {
    let model = Model::lenient(|_| say("more to come").stopped_by("pause_turn"));
    let result = World::new()
        .using(&model)
        .fails("run -p go --max-turns 3 --json")
        .json();
    assert_eq!(result["stop_reason"], "max_turns");
    assert_eq!(model.requests().len(), 3);
}

#[test]
fn a_full_context_is_replaced_by_a_summary() {
    let model = Model::new(|request| match request.turn() {
        _ if request.system().contains("Summarise") => say("SUMMARY"),
        _ if request.text().contains("SUMMARY") => say("finished"),
        0 => call(glob("*")),
        _ => api_error(400, "prompt is too long: 9 tokens > 8 maximum"),
    });
    World::new()
        .using(&model)
        .ok("run -p THE-TASK")
        .stderr_has("being summarised")
        .stdout_is("finished\n");
    model.last().has("THE-TASK");
    assert_eq!(model.last().messages().len(), 1);
}

/// Runs a second turn that fills the context, and that ends with no words after the summary.
fn run_second_turn_past_the_context() -> (Model, Output) {
    let model = Model::new(|request| match request.last_message() {
        last if last.contains("OLD-TASK") && request.tools().is_empty() => say("SUMMARY"),
        last if last.contains("OLD-TASK") => say("OLD-ANSWER"),
        last if last.contains("SUMMARY") => say(""),
        _ => silence("model_context_window_exceeded"),
    });
    let world = World::new().using(&model);
    world.ok("run -p OLD-TASK");
    let output = world.ok("run --continue -p NEW-TASK");
    (model, output)
}

#[test]
fn an_earlier_turns_answer_is_never_the_result() {
    let (_, output) = run_second_turn_past_the_context();
    output.stdout_is("");
}

#[test]
fn a_summary_comes_with_the_task_of_the_present_turn() {
    let (model, _) = run_second_turn_past_the_context();
    model.last().has("NEW-TASK").lacks("OLD-TASK");
}
