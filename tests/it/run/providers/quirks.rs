//! One test for each row of the table of quirks in `docs/reference/models.md`, which gives its source.

use std::collections::BTreeSet;

use regex::Regex;

use super::with_openai;
use crate::support::http::Response;
use crate::support::*;

const NEEDS_RESPONSES: &str = "Function tools with reasoning_effort are not supported for big in \
    /v1/chat/completions. To use function tools, use /v1/responses or set reasoning_effort to 'none'.";

/// A chat completion with one chunk for each of `deltas`, and no usage.
fn chat(deltas: &[Value], finish_reason: &str) -> Reply {
    let mut stream = String::new();
    for delta in deltas {
        stream += &format!("data: {}\n\n", json!({"choices": [{"delta": delta}]}));
    }
    let end = json!({"choices": [{"finish_reason": finish_reason}]});
    Reply::Raw(Response::new(200, format!("{stream}data: {end}\n\n")))
}

fn glob_delta() -> Value {
    let function = json!({"name": "Glob", "arguments": r#"{"pattern":"*"}"#});
    json!({"tool_calls": [{"index": 0, "id": "a", "function": function}]})
}

/// A model that thinks aloud in `reasoning_content` before one call.
fn reasoning_once() -> Model {
    Model::new(|request| {
        let thought = json!({"reasoning_content": "hm"});
        match request.turn() {
            0 => chat(&[thought.clone(), thought, glob_delta()], "tool_calls"),
            _ => say("done"),
        }
    })
}

fn first_reply(model: &Model) -> Value {
    find(model.last().messages(), "role", "assistant").clone()
}

/// A model that makes two calls in turn, unless `refusal` has an answer to the request.
fn refusing(refusal: fn(&Request) -> Option<Reply>) -> Model {
    Model::new(move |request| match (refusal(request), request.turn()) {
        (Some(refused), _) => refused,
        (None, 0 | 1) => call(glob("*")),
        (None, _) => say("done"),
    })
}

#[test]
fn the_table_names_each_test_here_and_only_tests_that_exist() {
    let names_in = |pattern: &str, text: &str| -> BTreeSet<String> {
        let pattern = Regex::new(pattern).unwrap();
        let found = pattern.captures_iter(text);
        found.map(|groups| groups[1].to_owned()).collect()
    };
    let test = r"test\]\n(?:async )?fn (\w+)";
    let docs = include_str!("../../../../docs/reference/models.md");
    let listed = names_in(
        r"(?m)`(\w+_\w+)` \|$",
        docs.split("## Quirks").nth(1).unwrap(),
    );
    let here = names_in(test, include_str!("quirks.rs"));
    let units = names_in(
        test,
        include_str!("../../../../src/model/protocol/tests.rs"),
    );

    let unlisted: Vec<_> = here.difference(&listed).collect();
    assert_eq!(
        unlisted,
        ["the_table_names_each_test_here_and_only_tests_that_exist"]
    );
    assert_eq!(&(&listed - &here) - &units, BTreeSet::new());
}

#[test]
fn a_calls_signature_goes_back() {
    let signature = json!({"google": {"thought_signature": "SIGNED"}});
    let mut delta = glob_delta();
    delta["tool_calls"][0]["extra_content"] = signature.clone();
    let model = Model::new(move |request| match request.turn() {
        0 => chat(std::slice::from_ref(&delta), "stop"),
        _ => say("done"),
    });

    with_openai(&model, "").ok("run -p go");
    assert_eq!(
        only(&first_reply(&model)["tool_calls"])["extra_content"],
        signature
    );
}

#[test]
fn reasoning_goes_back_after_a_resume_too() {
    let model = reasoning_once();
    let world = with_openai(&model, "");
    world.ok("run -p go");
    world.ok("run --continue -p more");
    assert_eq!(first_reply(&model)["reasoning_content"], "hmhm");
}

#[test]
fn reasoning_goes_to_no_other_model() {
    let model = reasoning_once();
    let anthropic = Model::lenient(|_| say("done"));
    let world = with_openai(&model, "");
    world.ok("run -p go");
    world.ok("run --continue -p more --model openai/other");
    world
        .using(&anthropic)
        .ok("run --continue -p more --model sonnet");

    model.last().body.to_string().lacks("hmhm");
    anthropic.last().body.to_string().lacks("hmhm");
}

#[test]
fn a_field_that_is_refused_goes_back_no_more() {
    let model = Model::new(|request| match request.turn() {
        _ if request.body.to_string().contains("THOUGHT") => {
            api_error(400, "'messages.2' : property 'reasoning' is unsupported")
        }
        0 | 1 => chat(
            &[json!({"reasoning": "THOUGHT"}), glob_delta()],
            "tool_calls",
        ),
        _ => say("done"),
    });
    with_openai(&model, "").ok("run -p go").stdout_is("done\n");
    assert_eq!(model.requests().len(), 4);
}

#[test]
fn a_model_that_asks_for_responses_gets_it() {
    let model = refusing(|request| {
        let is_chat = request.path.ends_with("/completions");
        is_chat.then(|| api_error(400, NEEDS_RESPONSES))
    });
    with_openai(&model, "").ok("run -p go").stdout_is("done\n");
    assert_eq!(model.requests().len(), 4);
    assert_eq!(model.last().path, "/v1/responses");
}

#[test]
fn without_responses_reasoning_is_turned_off() {
    let model = refusing(|request| match &*request.path {
        "/v1/responses" => Some(api_error(404, "no such route")),
        _ if request.body["reasoning_effort"] == "none" => None,
        _ => Some(api_error(400, NEEDS_RESPONSES)),
    });
    with_openai(&model, "")
        .ok("run -p go")
        .stderr_has("only without reasoning");
}

#[test]
fn text_after_a_result_is_folded_into_it() {
    let model = Model::new(|request| {
        let mut pairs = request.messages().windows(2);
        let raw = "Unexpected role 'user' after role 'tool'";
        let error =
            json!({"error": {"message": "Provider returned error", "metadata": {"raw": raw}}});
        match request.turn() {
            _ if pairs.any(|pair| pair[0]["role"] == "tool" && pair[1]["role"] == "user") => {
                Reply::Raw(Response::new(400, error.to_string()))
            }
            0 => call(use_skill("s")),
            _ => say("done"),
        }
    });
    with_openai(&model, "")
        .own_skill("s", "", "BODY")
        .ok("run -p go");
    model.last().last_message().has("follows").has("BODY");
}

#[test]
fn content_in_parts_is_read() {
    let thinking = json!({"type": "thinking", "thinking": [{"type": "text", "text": "hm"}]});
    let delta = json!({"content": [thinking, {"type": "text", "text": "ANSWER"}]});
    let model = Model::new(move |_| chat(std::slice::from_ref(&delta), "stop"));
    with_openai(&model, "")
        .ok("run -p go")
        .stdout_is("ANSWER\n");
}

#[test]
fn a_refusal_in_its_own_field_fails_the_run() {
    let model = Model::new(|_| chat(&[json!({"refusal": "I will not"})], "stop"));
    let output = with_openai(&model, "").fails("run -p go --json");
    output.stderr_has("I will not");
    assert_eq!(output.json()["stop_reason"], "refusal");
}

#[test]
fn an_unknown_finish_reason_is_an_end_unless_it_names_a_failure() {
    for (reason, status) in [("eos", 0), ("STOP", 0), ("error", 1)] {
        let model = Model::new(move |_| chat(&[json!({"content": "hi"})], reason));
        with_openai(&model, "").run("run -p go").exits(status);
    }
}

#[test]
fn the_cap_is_renamed_on_request() {
    let model = refusing(|request| {
        let advice =
            "'max_tokens' is not supported with this model. Use 'max_completion_tokens' instead.";
        request
            .body
            .get("max_tokens")
            .map(|_| api_error(400, advice))
    });
    with_openai(&model, "openai.max-output-tokens = 77").ok("run -p go");
    assert_eq!(model.last().body["max_completion_tokens"], 77);
}

#[test]
fn the_base_urls_query_is_kept() {
    let model = Model::saying("done");
    with_openai(&model, "")
        .env(
            "OPENAI_BASE_URL",
            format!("{}/deployments/d/?api-version=1", model.url),
        )
        .ok("run -p go");
    assert_eq!(
        model.last().path,
        "/deployments/d/chat/completions?api-version=1"
    );
}

#[test]
fn usage_that_is_not_reported_is_estimated() {
    let model = Model::new(|_| chat(&[glob_delta()], "tool_calls"));
    with_openai(&model, "")
        .fails("run -p go --max-tokens 100 --max-turns 3")
        .stderr_has("goes by an estimate")
        .stderr_has("limit of 100 tokens");
    assert_eq!(model.requests().len(), 1);
}

#[test]
fn cache_writes_are_told_from_plain_input() {
    let details = json!({"cached_tokens": 60, "cache_write_tokens": 30});
    let chunk = json!({
        "choices": [{"delta": {"content": "hi"}, "finish_reason": "stop"}],
        "usage": {"prompt_tokens": 100, "prompt_tokens_details": details},
    });
    let model = Model::new(move |_| Reply::Raw(Response::new(200, format!("data: {chunk}\n\n"))));
    let result = with_openai(&model, "").ok("run -p go --json").json();
    assert_eq!(result["usage"]["input_tokens"], 10);
    assert_eq!(result["usage"]["cache_creation_input_tokens"], 30);
}

#[test]
fn a_call_written_as_text_is_named() {
    for (stop_reason, status) in [("end_turn", 0), ("max_tokens", 1)] {
        let written = r#"<tool_call>{"name": "Read", "arguments": {}}</tool_call>"#;
        let model = Model::new(move |_| say(written).stopped_by(stop_reason));
        with_openai(&model, "")
            .run("run -p go")
            .exits(status)
            .stderr_has("no tool call was understood")
            .stderr_lacks("max-output-tokens");
    }
}

#[test]
fn a_known_context_is_summarised_before_it_is_full() {
    let model = Model::new(|request| match request.turn() {
        _ if request.tools().is_empty() => say("SUMMARY"),
        _ if request.text().contains("SUMMARY") => say("done"),
        0 => call(read_file("short")),
        _ => call(read_file("long")),
    });
    with_openai(&model, "models.big.context-window = 4000")
        .write("short", "a")
        .write(
            "long",
            "a long line of some forty bytes or so\n".repeat(500),
        )
        .ok("run -p go --tools Read --max-turns 4")
        .stdout_is("done\n");

    for request in model.requests() {
        assert!(request.body.to_string().len() < 4 * 4000);
    }
}

#[test]
fn a_response_that_used_up_its_cap_is_cut() {
    let stream = include_str!("../../../fixtures/captures/responses-tool-cut-by-max-tokens.sse");
    let model = Model::new(move |_| Reply::Raw(Response::new(200, stream)));
    with_openai(
        &model,
        "[openai]\napi = 'responses'\nmax-output-tokens = 22",
    )
    .fails("run -p go --max-turns 5")
    .stderr_has("cut off");
}
