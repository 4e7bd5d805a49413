//! Transcripts that are written, cut, and read again.

use serde_json::{Value, json};

use super::*;
use crate::model::{Redactor, Role};
use crate::runtime::budget::Spend;
use crate::runtime::testing::{model, usage};

const KEY: &str = "sk-12345678";

/// A session with an empty main transcript.
struct ScratchSession {
    session: SessionDir,
    transcript: Transcript,
    _directory: tempfile::TempDir,
}

impl ScratchSession {
    fn new() -> Self {
        let directory = tempfile::tempdir().unwrap();
        let session = SessionStore::new(directory.path().to_owned()).session("s".to_owned());
        session.claim().unwrap();
        let start = json!({
            "version": 1, "session_id": "s", "name": "main", "time": "2026-01-01T00:00:00Z",
            "cwd": "/p", "model": model(), "system": KEY, "tools": [], "limits": {"never": []},
        });
        let start = serde_json::from_value(start).unwrap();
        let redactor = Redactor::for_keys([KEY]);
        Self {
            transcript: Transcript::create(session.main_transcript(), start, redactor).unwrap(),
            session,
            _directory: directory,
        }
    }

    fn append(&self, entries: impl IntoIterator<Item = Value>) {
        for entry in entries {
            let entry = serde_json::from_value(entry).unwrap();
            self.transcript.append(entry).unwrap();
        }
    }

    fn text(&self) -> String {
        std::fs::read_to_string(self.transcript.path()).unwrap()
    }

    fn reopen(&self) -> Transcript {
        let stored = StoredTranscript::read(&self.session.main_transcript()).unwrap();
        Transcript::open(stored, Redactor::default()).unwrap()
    }
}

fn reply_calling(ids: &[&str]) -> Value {
    let calls: Vec<_> = ids
        .iter()
        .map(|id| json!({"type": "tool_use", "id": id, "name": "Read", "input": {}}))
        .collect();
    json!({"type": "message", "role": "assistant", "content": calls, "usage": usage(10, 1)})
}

fn result_of(id: &str) -> Value {
    json!({"type": "tool_result", "tool_use_id": id, "content": "ok", "is_error": false})
}

/// The results in the last message, each as `ID: CONTENT`.
fn last_results(transcript: &Transcript) -> Vec<String> {
    let state = transcript.state();
    let results = state.messages.last().unwrap().results();
    results
        .map(|result| format!("{}: {}", result.tool_use_id, result.content))
        .collect()
}

#[test]
fn results_are_in_the_order_of_their_calls_whichever_ends_first() {
    let scratch = ScratchSession::new();
    scratch.append([reply_calling(&["a", "b"]), result_of("b"), result_of("a")]);
    assert_eq!(last_results(&scratch.transcript), ["a: ok", "b: ok"]);
}

#[test]
fn a_reopened_transcript_has_the_conversation_of_the_live_one() {
    let scratch = ScratchSession::new();
    scratch.transcript.say(Role::User, "one").unwrap();
    scratch.transcript.say(Role::User, "two").unwrap();
    scratch.append([reply_calling(&["a"]), result_of("a")]);

    let live = scratch.transcript.state().messages.clone();
    assert_eq!(live.len(), 3);
    assert_eq!(scratch.reopen().state().messages[..], live[..]);
}

#[test]
fn a_line_that_was_cut_off_is_removed_on_opening() {
    let scratch = ScratchSession::new();
    let whole = scratch.text();
    std::fs::write(scratch.transcript.path(), format!("{whole}{{\"type\":")).unwrap();

    scratch.reopen();
    assert_eq!(scratch.text(), whole);
}

#[test]
fn repair_answers_only_the_calls_that_are_open() {
    let scratch = ScratchSession::new();
    let spawn = json!({"type": "spawn", "tool_use_id": "c", "agent_id": "x", "background": false});
    scratch.append([reply_calling(&["a", "b", "c"]), result_of("a"), spawn]);

    scratch.transcript.repair().unwrap();
    let results = last_results(&scratch.transcript);
    assert_eq!(results[0], "a: ok");
    assert!(
        results[1].starts_with("b: The run was interrupted"),
        "{results:?}"
    );
    assert!(
        results[2].starts_with("c: The agent x was interrupted"),
        "{results:?}"
    );
}

#[test]
fn a_fork_that_the_user_named_is_stored_with_an_empty_call_id() {
    let scratch = ScratchSession::new();
    scratch.append([
        json!({"type": "turn", "input": {"prompt": "/fork"}}),
        json!({"type": "spawn", "tool_use_id": "", "agent_id": "x", "background": false}),
    ]);
    assert!(scratch.text().contains(r#""tool_use_id":"""#));
    assert_eq!(
        scratch.reopen().state().fork.as_ref().unwrap().agent_ids,
        ["x"]
    );
}

#[test]
fn no_entry_stores_a_key() {
    let scratch = ScratchSession::new();
    let call = json!({"type": "tool_use", "id": "a", "name": "Read", "input": {"path": KEY}});
    scratch.append([
        json!({"type": "turn", "input": {"target": {"name": "n", "arguments": KEY}}}),
        json!({"type": "message", "role": "assistant", "content": [call]}),
        json!({"type": "tool_result", "tool_use_id": "a", "content": KEY, "is_error": false, "follows": KEY}),
        json!({"type": "compaction", "request": KEY, "summary": KEY, "usage": {}}),
        json!({"type": "finish", "summary": KEY}),
        json!({"type": "step_end", "step": "1", "result": KEY, "failed": false}),
        json!({"type": "end", "stop": "end_turn", "result": KEY}),
    ]);

    assert_eq!(scratch.text().matches(KEY).count(), 0);
    assert_eq!(scratch.transcript.start().system, "[key withheld]");
}

#[test]
fn the_ledger_counts_each_request_once_with_its_model() {
    let scratch = ScratchSession::new();
    let other = json!({"provider": "anthropic", "id": "other"});
    scratch.append([
        reply_calling(&[]),
        json!({"type": "compaction", "request": "", "summary": "s", "usage": usage(20, 2)}),
        json!({"type": "spend", "agent": "main", "model": other, "usage": usage(30, 3)}),
    ]);

    let spend = |model, usage| Spend {
        agent: "main".to_owned(),
        agent_id: None,
        model,
        usage,
        cost_usd: None,
    };
    let expected = [
        spend(model(), usage(10, 1)),
        spend(model(), usage(20, 2)),
        spend(serde_json::from_value(other).unwrap(), usage(30, 3)),
    ];
    assert_eq!(scratch.session.ledger(), expected.into_iter().collect());
}

#[test]
fn the_ledger_of_a_released_session_includes_its_subagents() {
    let fixtures = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/v1");
    let session = SessionStore::new(fixtures.into()).session("session".to_owned());

    let totals = session.ledger().by_agent();
    assert_eq!(totals.len(), 1);
    assert_eq!(totals[0].name, "mine");
    assert_eq!(totals[0].usage, usage(10, 3));
}
