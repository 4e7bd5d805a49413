//! The two protocols, and every way in which a reply can go wrong.

use std::sync::atomic::{AtomicUsize, Ordering};

use crate::support::http::Response;
use crate::support::model::{events, to};
use crate::support::*;

fn failing(status: u16, message: &str) -> Reply {
    Reply::Raw(
        Response::new(status, json!({"error": {"message": message}}).to_string())
            .header("retry-after", 0),
    )
}

#[test]
fn an_openai_server_runs_tools_and_subagents_and_an_alias_chooses_the_model() {
    let model = Model::calling(&[
        ("Agent", to("light")),
        ("Agent", to("heavy")),
        ("Read", json!({"file_path": "a"})),
    ]);
    let world = World::new().env("OPENAI_BASE_URL", format!("{}/v1", model.url));
    world
        .own_agent("light", "model: haiku", "IDENTITY=light")
        .own_agent("heavy", "model: opus", "IDENTITY=heavy")
        .write("a", "CONTENT");
    world.fails("run -p go").has("--model openai/<ID>");
    world
        .write(
            "~/.config/skillpm/config.toml",
            "[aliases]\nhaiku = \"openai/tiny\"",
        )
        .ok("run -p go --model openai/big")
        .has("`opus` is not available");
    assert_eq!(
        ["main", "light", "heavy"].map(|who| model.first_of(who).body["model"].clone()),
        ["big", "tiny", "big"]
    );
    model.last().has("CONTENT");
}

#[test]
fn the_prompt_is_marked_for_caching_and_thinking_goes_back_unchanged() {
    let model = Model::calling(&[("Glob", json!({"pattern": "*"}))]);
    World::new().using(&model).ok("run -p go");
    let last = model.last();
    assert!(
        last.body["system"][0]["cache_control"].is_object()
            && last.messages()[2]["content"][0]["cache_control"].is_object()
    );
    assert_eq!(last.messages()[1]["content"][0]["thinking"], "hm");
}

#[test]
fn the_scripted_server_rejects_a_changed_prefix() {
    let model = Model::calling(&[("Glob", json!({"pattern": "*"}))]);
    let world = World::new().using(&model);
    world.ok("run -p ORIGINAL");
    let path = world.ok("sessions --json").json()["sessions"][0]["transcript"]
        .as_str()
        .unwrap()
        .to_owned();
    world
        .write(&path, world.read(&path).replace("ORIGINAL", "FORGED"))
        .fails("run --continue -p more");
    model
        .rejections()
        .concat()
        .has("the prefix of a thinking block changed");
}

#[test]
fn a_passing_failure_is_retried_and_leaves_no_trace() {
    let attempts = AtomicUsize::new(0);
    let model = Model::new(move |_| {
        let begun = events(&[json!({"type": "text", "text": "HALF"})], "end_turn")
            .split("event: message_delta")
            .next()
            .unwrap()
            .to_owned();
        match attempts.fetch_add(1, Ordering::Relaxed) {
            0 => failing(429, "slow down"),
            1 => Reply::Raw(Response::new(
                200,
                begun
                    + "event: error\ndata: {\"error\": {\"type\": \"overloaded_error\", \"message\": \"busy\"}}\n\n",
            )),
            2 => failing(529, "overloaded"),
            _ => say("whole"),
        }
    });
    let output = World::new().using(&model).ok("run -p go");
    assert_eq!(
        output.has("slow down; trying again in 0.0 s").out,
        "whole\n"
    );
}

#[test]
fn each_way_of_ending_badly_has_its_stop_reason_and_runs_no_tool() {
    type Script = fn() -> Reply;
    let cases: [(Script, &str, &str); 5] = [
        (|| failing(401, "bad key"), "error", "check the API key"),
        (
            || failing(400, "prompt is too long"),
            "context_full",
            "larger context",
        ),
        (
            || {
                Reply::Blocks(
                    vec![
                        json!({"type": "tool_use", "id": "t", "name": "Write", "input": {"file_path": "x", "content": ""}}),
                    ],
                    "max_tokens",
                )
            },
            "truncated",
            "cut off",
        ),
        (
            || Reply::Blocks(Vec::new(), "refusal"),
            "refusal",
            "refused",
        ),
        (
            || Reply::Blocks(Vec::new(), "novel_reason"),
            "error",
            "novel_reason",
        ),
    ];
    for (script, stop, message) in cases {
        let model = Model::new(move |_| script());
        let world = World::new().using(&model);
        assert_eq!(
            world
                .fails("run -p go --json --permission-mode acceptEdits")
                .has(message)
                .json()["stop_reason"],
            stop
        );
        assert!(!world.exists("x") && model.requests().len() == 1);
    }
}

#[test]
fn a_silent_server_is_given_up_on_and_asked_again() {
    let attempts = AtomicUsize::new(0);
    let model = Model::new(move |_| {
        while attempts.fetch_add(1, Ordering::Relaxed) == 0 {
            std::thread::park();
        }
        say("awake")
    });
    let world = World::new().using(&model);
    world
        .write(
            "~/.config/skillpm/config.toml",
            "[anthropic]\nidle-timeout = 1",
        )
        .ok("run -p go")
        .has("trying again")
        .has("awake");
}

#[test]
fn a_full_context_is_summarised_and_the_work_goes_on() {
    let model = Model::new(|request| match request.turn() {
        _ if request.system().contains("Summarise") => say("SUMMARY"),
        _ if request.text().contains("SUMMARY") => say("finished"),
        0 => call("Glob", json!({"pattern": "*"})),
        _ => failing(400, "prompt is too long: 9 tokens > 8 maximum"),
    });
    assert_eq!(
        World::new()
            .using(&model)
            .ok("run -p THE-TASK")
            .has("being summarised")
            .out,
        "finished\n"
    );
    assert_eq!(model.last().has("THE-TASK").messages().len(), 1);
}

#[test]
fn a_model_never_goes_to_a_provider_by_a_guess() {
    let (local, other) = (Model::new(|_| say("done")), Model::new(|_| say("done")));
    let world = World::new()
        .using(&local)
        .env("OPENAI_BASE_URL", &other.url)
        .env("ANTHROPIC_MODEL", "qwen");
    world.ok("run -p hello");
    world
        .fails("run -p hello -m qwen")
        .has("`anthropic/qwen` or `openai/qwen`");
    assert_eq!((local.requests().len(), other.requests().len()), (1, 0));
}

#[test]
fn a_result_is_of_its_own_turn_and_a_summary_follows_that_turns_task() {
    let model = Model::new(|request| match request.last() {
        last if last.contains("OLD-TASK") && request.tools().is_empty() => say("SUMMARY"),
        last if last.contains("OLD-TASK") => say("OLD-ANSWER"),
        last if last.contains("SUMMARY") => say(""),
        _ => Reply::Blocks(Vec::new(), "model_context_window_exceeded"),
    });
    let world = World::new().using(&model);
    world.ok("run -p OLD-TASK");
    assert_eq!(world.ok("run --continue -p NEW-TASK").out, "");
    model.last().has("NEW-TASK").lacks("OLD-TASK");
}
