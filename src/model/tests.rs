//! Streams that a real server sent, and the quirks that other servers are known for.

use serde_json::json;

use super::message::{Message, Role};
use super::*;

async fn read(provider: Provider, stream: &[u8]) -> Option<Reply> {
    // Seven bytes at a time, so that events and characters are cut in every way.
    let chunks = stream
        .chunks(7)
        .map(|chunk| Ok::<_, std::io::Error>(bytes::Bytes::copy_from_slice(chunk)));
    decode(
        provider,
        futures_util::stream::iter(chunks),
        &Redactor::default(),
        &|_| {},
    )
    .await
    .ok()
}

fn capture(name: &str) -> Vec<u8> {
    std::fs::read(format!(
        "{}/tests/fixtures/captures/{name}",
        env!("CARGO_MANIFEST_DIR")
    ))
    .unwrap()
}

fn call_names(reply: &Reply) -> Vec<String> {
    Message {
        role: Role::Assistant,
        content: reply.content.clone(),
    }
    .calls()
    .into_iter()
    .map(|call| call.name)
    .collect()
}

#[tokio::test]
async fn every_capture_parses_on_both_protocols() {
    for (name, stop_reason, calls) in [
        ("text", "end_turn", &[][..]),
        ("after-tool-result", "end_turn", &[]),
        ("required-ignored", "max_tokens", &[]),
        ("context-full-mid-reply", "max_tokens", &[]),
        ("tool-read", "tool_use", &["Read"]),
        ("tool-task", "tool_use", &["Task"]),
        ("tool-no-args", "tool_use", &["Now"]),
        ("tool-two-1.7B", "tool_use", &["Read", "Read"]),
        ("tool-cut-by-max-tokens", "max_tokens", &["Task"]),
    ] {
        for (provider, prefix) in [
            (Provider::Anthropic, "anthropic"),
            (Provider::Openai, "openai"),
        ] {
            let stream = capture(&format!("{prefix}-{name}.sse"));
            let reply = read(provider, &stream).await.unwrap();
            assert_eq!(
                (reply.stop_reason.as_str(), call_names(&reply)),
                (
                    stop_reason,
                    calls.iter().map(|name| (*name).to_owned()).collect()
                ),
                "{prefix}-{name}"
            );
            assert_eq!(
                reply.malformed.is_empty(),
                !name.contains("cut"),
                "{prefix}-{name}"
            );
            assert!(
                reply.usage.output_tokens > 0 && !reply.content.is_empty(),
                "{prefix}-{name}"
            );
            assert_eq!(
                read(provider, &stream[..stream.len() / 3]).await,
                None,
                "{prefix}-{name}"
            );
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
        let body: Value = serde_json::from_slice(&capture(&format!("{name}.json"))).unwrap();
        assert_eq!(
            is_overflow(body["error"]["message"].as_str().unwrap()),
            overflows,
            "{name}"
        );
    }
}

#[tokio::test]
async fn calls_are_told_apart_whatever_a_server_does_with_index_and_id() {
    let call = |index: Value, id: &str, name: Value, arguments: Value| {
        json!({
            "index": index,
            "id": id,
            "function": {"name": name, "arguments": arguments},
        })
    };
    let deltas = [
        call(json!(0), "a", json!("Read"), json!("{\"n\":")),
        call(json!(0), "", Value::Null, json!("1}")),
        call(json!(0), "b", json!("Glob"), Value::Null),
        call(Value::Null, "c", json!("Grep"), json!("{}")),
        call(Value::Null, "", json!("Bash"), json!({"n": 2})),
    ];
    let mut stream: String = deltas
        .iter()
        .map(|delta| {
            format!(
                "data: {}\n\n",
                json!({"choices": [{"delta": {"tool_calls": [delta]}}]})
            )
        })
        .collect();
    stream += "data: {\"choices\":[{\"finish_reason\":\"stop\"}]}\n\ndata: [DONE]\n\n";
    let reply = read(Provider::Openai, stream.as_bytes()).await.unwrap();
    assert_eq!(call_names(&reply), ["Read", "Glob", "Grep", "Bash"]);
    assert_eq!(
        reply
            .content
            .iter()
            .map(|block| block["input"].clone())
            .collect::<Vec<_>>(),
        [json!({"n": 1}), json!({}), json!({}), json!({"n": 2})]
    );
    assert_eq!(reply.stop_reason, "tool_use");
}
