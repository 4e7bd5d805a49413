//! Streams that a real server sent, and the quirks that other servers are known for.

use serde_json::json;

use super::failure::{message_in, says_context_is_full};
use super::*;
use crate::model::{Message, Redactor, Reply, Role, StopReason};
use crate::sys::ids::Ids;
use crate::sys::settings::Settings;

const PROVIDERS: [Provider; 2] = [Provider::Anthropic, Provider::Openai];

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

async fn try_read(provider: Provider, stream: &[u8]) -> Result<Reply, FailedAttempt> {
    // Seven bytes at a time, so that events and characters are cut in every way.
    let chunks = stream
        .chunks(7)
        .map(|chunk| Ok::<_, std::io::Error>(bytes::Bytes::copy_from_slice(chunk)));
    let reader = ReplyReader {
        provider,
        redactor: &Redactor::default(),
        ids: &Ids::sequential(),
        on_text: &|_| {},
    };
    reader.read(futures_util::stream::iter(chunks)).await
}

async fn read(provider: Provider, stream: &[u8]) -> Option<Reply> {
    try_read(provider, stream).await.ok()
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
        for provider in PROVIDERS {
            let file = format!("{provider}-{name}.sse");
            let reply = read(provider, &capture(&file)).await.unwrap();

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
        for provider in PROVIDERS {
            let file = format!("{provider}-{name}.sse");
            let stream = capture(&file);
            let start = &stream[..stream.len() / 3];
            assert_eq!(read(provider, start).await, None, "{file}");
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
        let message = message_in(&body);
        assert_eq!(says_context_is_full(&message), overflows, "{name}");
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
        let attempt = try_read(Provider::Anthropic, &stream).await.unwrap_err();
        assert_eq!(attempt.failure.transient, is_transient, "{error_type}");
        assert_eq!(attempt.is_context_full, is_context_full, "{error_type}");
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
    let reply = read(Provider::Openai, &stream).await.unwrap();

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
    let reply = read(Provider::Anthropic, &stream).await.unwrap();
    assert_eq!(json!(reply.stop_reason), "new_reason");
}

#[test]
fn a_schema_is_sent_to_exactly_the_providers_that_honour_it() {
    let home = tempfile::tempdir().unwrap();
    let keys = [("ANTHROPIC_API_KEY", "key"), ("OPENAI_API_KEY", "key")];
    let settings = Settings::new(home.path(), keys).unwrap();
    let schema = json!({"title": "THE-SCHEMA"});
    let request = Request {
        system: "",
        tools: &[],
        messages: &[Message::new(Role::User, "hello")],
        format: ResponseFormat::JsonSchema(&schema),
        max_tokens: None,
    };

    for provider in PROVIDERS {
        let endpoint = provider.endpoint(&settings).unwrap();
        let sent = body(&endpoint, "model", &request).to_string();
        let is_honoured = honours(provider, request.format);
        assert_eq!(sent.contains("THE-SCHEMA"), is_honoured, "{provider}");
    }
}
