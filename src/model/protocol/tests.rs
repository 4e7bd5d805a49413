//! Streams that a real server sent, and the quirks that other servers are known for.

use serde_json::{Value, json};

use super::route::Protocol;
use super::*;
use crate::model::profile::ModelProfile;
use crate::model::{
    History, Message, Model, Redactor, Reply, Request, ResponseFormat, Role, StopReason,
};
use crate::sys::ids::Ids;
use crate::sys::settings::Settings;

/// The protocols in which every case was captured, with the prefix of their files.
const CAPTURED: [(Protocol, &str); 2] = [
    (Protocol::Messages, "anthropic"),
    (Protocol::Chat, "openai"),
];

/// Each captured stream's name, with its stop reason and the tools that it calls.
const CAPTURES: [(&str, StopReason, &[&str]); 9] = [
    ("text", StopReason::EndTurn, &[]),
    ("after-tool-result", StopReason::EndTurn, &[]),
    ("required-ignored", StopReason::MaxTokens, &[]),
    ("context-full-mid-reply", StopReason::MaxTokens, &[]),
    ("tool-read", StopReason::ToolUse, &["Read"]),
    ("tool-task", StopReason::ToolUse, &["Task"]),
    ("tool-no-args", StopReason::ToolUse, &["Now"]),
    ("tool-two-1.7B", StopReason::ToolUse, &["Read", "Read"]),
    ("tool-cut-by-max-tokens", StopReason::MaxTokens, &["Task"]),
];

async fn try_read(protocol: Protocol, stream: &[u8]) -> Result<Reply, FailedAttempt> {
    // Seven bytes at a time, so that events and characters are cut in every way.
    let chunks = stream
        .chunks(7)
        .map(|chunk| Ok::<_, std::io::Error>(bytes::Bytes::copy_from_slice(chunk)));
    let reader = ReplyReader {
        protocol,
        origin: "origin".to_owned(),
        redactor: &Redactor::default(),
        ids: &Ids::sequential(),
        on_text: &|_| {},
        on_usage: &|_| {},
    };
    reader.read(futures_util::stream::iter(chunks)).await
}

async fn read(protocol: Protocol, stream: &[u8]) -> Option<Reply> {
    try_read(protocol, stream).await.ok()
}

fn capture(name: &str) -> Vec<u8> {
    let root = env!("CARGO_MANIFEST_DIR");
    std::fs::read(format!("{root}/tests/fixtures/captures/{name}")).unwrap()
}

fn stream_of(events: impl IntoIterator<Item = Value>) -> Vec<u8> {
    let mut stream = String::new();
    for event in events {
        stream += &format!("data: {event}\n\n");
    }
    (stream + "data: [DONE]\n\n").into_bytes()
}

fn call_names(reply: &Reply) -> Vec<&str> {
    reply.calls().map(|call| call.name.as_str()).collect()
}

#[tokio::test]
async fn every_capture_parses_on_both_protocols() {
    for (name, stop_reason, tools) in CAPTURES {
        for (protocol, provider) in CAPTURED {
            let file = format!("{provider}-{name}.sse");
            let reply = read(protocol, &capture(&file)).await.unwrap();

            assert_eq!(reply.stop_reason, stop_reason, "{file}");
            assert_eq!(call_names(&reply), tools, "{file}");
            let is_whole = !name.contains("cut");
            assert_eq!(reply.malformed_calls.is_empty(), is_whole, "{file}");
            assert!(reply.usage.output_tokens > 0, "{file}");
            assert!(!reply.content.is_empty(), "{file}");
        }
    }
}

#[tokio::test]
async fn a_capture_that_is_cut_short_gives_no_reply() {
    for (name, ..) in CAPTURES {
        for (protocol, provider) in CAPTURED {
            let file = format!("{provider}-{name}.sse");
            let stream = capture(&file);
            let start = &stream[..stream.len() / 3];
            assert_eq!(read(protocol, start).await, None, "{file}");
        }
    }
}

#[test]
fn of_the_captured_errors_only_the_overflow_is_one() {
    for (name, overflows) in [
        ("anthropic-error-context-overflow.400", true),
        ("openai-error-context-overflow.400", true),
        ("anthropic-error-bad-json.500", false),
        ("openai-error-bad-json.500", false),
        ("anthropic-error-no-messages.500", false),
        ("openai-error-no-messages.400", false),
    ] {
        let body = String::from_utf8(capture(&format!("{name}.json"))).unwrap();
        let status = name.rsplit('.').next().unwrap().parse().unwrap();
        let cause = FailedAttempt::from_body(status, &body, &Redactor::default()).cause;
        assert_eq!(cause == Cause::ContextFull, overflows, "{name}");
    }
}

#[tokio::test]
async fn an_error_in_a_stream_is_tried_again_unless_the_request_caused_it() {
    for (error_type, message, is_transient, is_context_full) in [
        ("overloaded_error", "busy", true, false),
        ("authentication_error", "no", false, false),
        ("api_error", "prompt is too long", false, true),
    ] {
        let stream = stream_of([json!({"error": {"type": error_type, "message": message}})]);
        let attempt = try_read(Protocol::Messages, &stream).await.unwrap_err();
        assert_eq!(attempt.failure.transient, is_transient, "{error_type}");
        let is_full = attempt.cause == Cause::ContextFull;
        assert_eq!(is_full, is_context_full, "{error_type}");
    }
}

#[tokio::test]
async fn calls_are_told_apart_whatever_a_server_does_with_index_and_id() {
    let deltas = [
        json!({"index": 0, "id": "a", "function": {"name": "Read", "arguments": "{\"n\":"}}),
        json!({"index": 0, "id": "", "function": {"name": null, "arguments": "1}"}}),
        json!({"index": 0, "id": "b", "function": {"name": "Glob", "arguments": null}}),
        json!({"index": null, "id": "c", "function": {"name": "Grep", "arguments": "{}"}}),
        json!({"index": null, "id": "", "function": {"name": "Bash", "arguments": {"n": 2}}}),
    ];
    let chunks = deltas.map(|delta| json!({"choices": [{"delta": {"tool_calls": [delta]}}]}));
    let end = json!({"choices": [{"finish_reason": "stop"}]});

    let stream = stream_of(chunks.into_iter().chain([end]));
    let reply = read(Protocol::Chat, &stream).await.unwrap();

    assert_eq!(call_names(&reply), ["Read", "Glob", "Grep", "Bash"]);
    let inputs: Vec<_> = reply.calls().map(|call| call.input.clone()).collect();
    assert_eq!(
        inputs,
        [json!({"n": 1}), json!({}), json!({}), json!({"n": 2})]
    );
    assert_eq!(reply.stop_reason, StopReason::ToolUse);
}

#[tokio::test]
async fn an_unknown_stop_reason_keeps_its_name() {
    let stream = stream_of([
        json!({"type": "message_delta", "delta": {"stop_reason": "new_reason"}}),
        json!({"type": "message_stop"}),
    ]);
    let reply = read(Protocol::Messages, &stream).await.unwrap();
    assert_eq!(json!(reply.stop_reason), "new_reason");
}

#[test]
fn a_schema_is_sent_to_exactly_the_providers_that_honour_it() {
    let home = tempfile::tempdir().unwrap();
    let keys = [("ANTHROPIC_API_KEY", "key"), ("OPENAI_API_KEY", "key")];
    let settings = Settings::new(home.path(), keys).unwrap();
    let schema = json!({"title": "THE-SCHEMA"});
    let messages = History::from(vec![Message::new(Role::User, "hello")]);
    let request = Request {
        format: ResponseFormat::JsonSchema(&schema),
        ..Request::new("", &[], &messages)
    };

    for (name, adjustments) in [
        ("anthropic/model", &[][..]),
        ("openai/model", &[]),
        ("openai/model", &[Adjustment::UseResponses]),
    ] {
        let model = Model::for_run(Some(name), &settings).unwrap();
        let route = Route {
            endpoint: &model.provider.endpoint(&settings).unwrap(),
            model_id: &model.id,
            profile: ModelProfile::of(&model, &settings),
            adjustments: adjustments.iter().copied().collect(),
        };
        let body = WireRequest::new(&route, &request).body;
        let sent = str::from_utf8(&body).unwrap();
        let is_honoured = model.honours(request.format);
        assert_eq!(sent.contains("THE-SCHEMA"), is_honoured, "{name}");
    }
}

#[test]
fn a_history_that_has_been_sent_gives_the_request_that_a_new_one_gives() {
    let home = tempfile::tempdir().unwrap();
    let keys = [("ANTHROPIC_API_KEY", "key"), ("OPENAI_API_KEY", "key")];
    let settings = Settings::new(home.path(), keys).unwrap();
    let replay =
        json!({"type": "replay", "origin": "chat/model", "owner": "message", "fields": {"a": 1}});
    let call = json!({"type": "tool_use", "id": "1", "name": "Read", "input": {}});
    let result =
        json!({"type": "tool_result", "tool_use_id": "1", "content": "a,", "is_error": false});
    let exchange = json!([
        {"role": "assistant", "content": [replay, call]},
        {"role": "user", "content": [result, {"type": "text", "text": "go on"}]},
    ]);
    let exchange: Vec<Message> = serde_json::from_value(exchange).unwrap();

    let mut history = History::default();
    for (name, adjustments) in [
        ("anthropic/model", &[][..]),
        ("openai/model", &[]),
        ("openai/other", &[]),
        ("openai/model", &[Adjustment::NoReplay]),
        ("openai/model", &[Adjustment::NoUserAfterTool]),
        ("openai/model", &[Adjustment::UseResponses]),
    ] {
        let model = Model::for_run(Some(name), &settings).unwrap();
        let route = Route {
            endpoint: &model.provider.endpoint(&settings).unwrap(),
            model_id: &model.id,
            profile: ModelProfile::of(&model, &settings),
            adjustments: adjustments.iter().copied().collect(),
        };
        for message in &exchange {
            let unsent = History::from(history.to_vec());
            let expected = WireRequest::new(&route, &Request::new("", &[], &unsent)).body;
            let sent = WireRequest::new(&route, &Request::new("", &[], &history)).body;
            assert_eq!(sent, expected, "{name} {adjustments:?}");
            serde_json::from_slice::<Value>(&sent).unwrap();
            history.push(message.clone());
        }
    }
}

#[test]
fn each_providers_full_context_is_recognised() {
    let gemini = "The input token count (9) exceeds the maximum number of tokens allowed (8).";
    for (status, body) in [
        (
            400,
            json!({"error": {"message": "Input tokens exceed the configured limit of 8"}}),
        ),
        (
            400,
            json!({"error": {"message": "Please reduce the length of the messages"}}),
        ),
        (400, json!([{"error": {"code": 400, "message": gemini}}])),
        (
            400,
            json!({"error": "This model's maximum prompt length is 8"}),
        ),
        (
            400,
            json!({"error": "The number of tokens is greater than the context length"}),
        ),
        (
            500,
            json!({"message": "Input is too long for requested model."}),
        ),
        (
            400,
            json!({"message": "input length and `max_tokens` exceed context limit"}),
        ),
        (400, json!({"error": {"message": "Prompt is too long"}})),
        (413, json!("<html>")),
    ] {
        let attempt = FailedAttempt::from_body(status, &body.to_string(), &Redactor::default());
        assert_eq!(attempt.cause, Cause::ContextFull, "{body}");
        assert!(!attempt.failure.transient, "{body}");
    }
}

#[test]
fn a_code_or_a_status_counts_before_the_wording() {
    for (status, code, message, cause) in [
        (400, "context_length_exceeded", "?", Cause::ContextFull),
        (
            429,
            "",
            "reduce the length of the messages",
            Cause::RateLimited,
        ),
        (429, "insufficient_quota", "", Cause::OutOfCredit),
        (403, "", "invalid signature", Cause::Other),
        (400, "model_not_found", "effort", Cause::NotFound),
        (
            404,
            "",
            "only supported in v1/responses",
            Cause::NeedsResponses,
        ),
    ] {
        let body = json!({"error": {"code": code, "message": message}}).to_string();
        let attempt = FailedAttempt::from_body(status, &body, &Redactor::default());
        assert_eq!(attempt.cause, cause, "{body}");
    }
}

#[tokio::test]
async fn a_reply_that_is_not_streamed_is_read_in_each_protocol() {
    let function = json!({"name": "Read", "arguments": "{\"n\":1}"});
    let message = json!({"content": "hi", "tool_calls": [{"id": "a", "function": function}]});
    let blocks = json!([
        {"type": "text", "text": "hi"},
        {"type": "tool_use", "id": "a", "name": "Read", "input": {"n": 1}},
    ]);
    let items = json!([
        {"type": "message", "content": [{"type": "output_text", "text": "hi"}]},
        {"type": "function_call", "call_id": "a", "name": "Read", "arguments": "{\"n\":1}"},
    ]);

    for (protocol, document) in [
        (Protocol::Chat, json!({"choices": [{"message": message}]})),
        (
            Protocol::Messages,
            json!({"content": blocks, "stop_reason": "tool_use"}),
        ),
        (
            Protocol::Responses,
            json!({"output": items, "status": "completed"}),
        ),
    ] {
        let body = format!("\n\n        {document:#}");
        let reply = read(protocol, body.as_bytes()).await.unwrap();
        assert_eq!(reply.text(), "hi", "{protocol}");
        assert_eq!(reply.calls().next().unwrap().input["n"], 1, "{protocol}");
        assert_eq!(reply.stop_reason, StopReason::ToolUse, "{protocol}");
    }
}

#[tokio::test]
async fn a_page_or_a_document_that_is_no_reply_is_not_asked_for_again() {
    for protocol in [Protocol::Messages, Protocol::Chat, Protocol::Responses] {
        for body in ["<html>Sign in</html>", r#"{"status": "ok"}"#] {
            let attempt = try_read(protocol, body.as_bytes()).await.unwrap_err();
            assert!(!attempt.failure.transient, "{protocol} {body}");
        }
    }
}

#[tokio::test]
async fn a_captured_response_parses_and_half_of_one_does_not() {
    for (name, tools, text) in [
        ("tool-read", &["Read"][..], ""),
        ("after-tool-result", &[], "The secret word is pineapple."),
    ] {
        let stream = capture(&format!("responses-{name}.sse"));
        let reply = read(Protocol::Responses, &stream).await.unwrap();
        assert_eq!(call_names(&reply), tools);
        assert_eq!(reply.text(), text);
        assert!(reply.usage.cache_read_input_tokens > 0, "{name}");

        let half = &stream[..stream.len() / 2];
        assert_eq!(read(Protocol::Responses, half).await, None, "{name}");
    }
}

#[tokio::test]
async fn each_ending_of_a_response_has_its_stop_reason() {
    let refusal = json!([{"type": "message", "content": [{"type": "refusal", "refusal": "no"}]}]);
    for (response, expected) in [
        (json!({"status": "completed"}), StopReason::EndTurn),
        (
            json!({"status": "completed", "output": refusal}),
            StopReason::Refusal,
        ),
        (
            json!({"incomplete_details": {"reason": "max_output_tokens"}}),
            StopReason::MaxTokens,
        ),
        (
            json!({"incomplete_details": {"reason": "content_filter"}}),
            StopReason::Refusal,
        ),
        (
            json!({"status": "cancelled"}),
            StopReason::Other("cancelled".to_owned()),
        ),
    ] {
        let stream = stream_of([json!({"type": "response.incomplete", "response": response})]);
        let reply = read(Protocol::Responses, &stream).await.unwrap();
        assert_eq!(reply.stop_reason, expected);
    }
}

#[tokio::test]
async fn a_response_that_fails_in_its_stream_is_told_by_its_code() {
    let error = json!({"type": "error", "code": "context_length_exceeded", "message": "?"});
    for event in [
        json!({"type": "response.failed", "response": {"error": error}}),
        error.clone(),
    ] {
        let attempt = try_read(Protocol::Responses, &stream_of([event])).await;
        assert_eq!(attempt.unwrap_err().cause, Cause::ContextFull);
    }
}
