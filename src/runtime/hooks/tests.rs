//! What hooks are told, and what is made of their answers.

use std::path::Path;

use serde_json::{Value, json};

use super::response::HookLabel;
use super::*;
use crate::project::client::ClientSettings;
use crate::project::trust::Withheld;
use crate::runtime::permission::ToolAction;
#[cfg(unix)]
use crate::runtime::testing::KEY;
use crate::runtime::testing::{Scratch, kit};
use crate::runtime::workspace::{ProcessExit, ProcessOutput};
use crate::sys::clock::Clock;

/// Returns the joint response of hooks that each exit with a status and print a text.
fn response_to(event: HookEventName, answers: &[(i32, &str)]) -> HookResponse {
    let label = HookLabel {
        event,
        owner: "`kit`".to_owned(),
    };
    let mut response = HookResponse::default();
    for (status, stdout) in answers {
        let process = ProcessOutput {
            exit: ProcessExit::Code(*status),
            stdout: (*stdout).to_owned(),
            stderr: "from stderr".to_owned(),
            has_undecoded_bytes: false,
        };
        drop(response.add(&label, &process, &mut Vec::new()));
    }
    response
}

fn block(reason: &str) -> HookDecision {
    HookDecision::Block(reason.to_owned())
}

#[test]
fn a_decision_is_read_in_each_of_its_spellings() {
    let specific = r#"{"hookSpecificOutput": {"permissionDecision": "deny", "permissionDecisionReason": "r"}}"#;
    for (status, stdout, expected) in [
        (0, "", HookDecision::Undecided),
        (1, "", HookDecision::Undecided),
        (2, "", block("from stderr")),
        (0, r#"{"decision": "approve"}"#, HookDecision::Allow),
        (0, r#"{"decision": "maybe"}"#, HookDecision::Undecided),
        (1, r#"{"decision": "block", "reason": "r"}"#, block("r")),
        (2, r#"{"decision": "allow"}"#, block("from stderr")),
        (0, specific, block("r")),
    ] {
        let response = response_to(HookEventName::PreToolUse, &[(status, stdout)]);
        assert_eq!(response.decision, expected, "{status} {stdout}");
    }
}

#[test]
fn a_field_of_the_wrong_type_does_not_undo_a_denial() {
    let stdout = r#"{"decision": "block", "reason": 1, "continue": "no", "hookSpecificOutput": 2}"#;
    let response = response_to(HookEventName::PreToolUse, &[(0, stdout)]);
    assert_eq!(response.decision, block(""));
}

#[test]
fn the_strictest_decision_holds_in_any_order() {
    let allow = (0, r#"{"decision": "allow"}"#);
    let ask = (0, r#"{"decision": "ask"}"#);
    let deny = (0, r#"{"decision": "deny", "reason": "r"}"#);
    for (answers, expected) in [
        ([allow, ask], HookDecision::Ask),
        ([ask, allow], HookDecision::Ask),
        ([deny, ask], block("r")),
        ([deny, allow], block("r")),
        ([allow, deny], block("r")),
    ] {
        let response = response_to(HookEventName::PreToolUse, &answers);
        assert_eq!(response.decision, expected, "{answers:?}");
    }
}

#[test]
fn plain_output_reaches_the_model_only_where_a_prompt_is_made() {
    let at_start = response_to(HookEventName::SessionStart, &[(0, "hello")]);
    assert_eq!(at_start.context, ["hello"]);
    let after_tool = response_to(HookEventName::PostToolUse, &[(0, "hello")]);
    assert_eq!(after_tool.context.len(), 0);
}

/// Fires a call of `Bash` with `command` at a package whose `PreToolUse` hooks are `hooks`.
async fn fire_bash(scratch: &Scratch, hooks: Value, command: &str) -> HookResponse {
    let hooks = json!({"hooks": {"PreToolUse": [{"matcher": "Bash", "hooks": hooks}]}});
    let linked = kit(&[("hooks/hooks.json", &hooks.to_string())]);
    let sources = HookSources {
        project: &scratch.project,
        linked: &linked,
        client: &ClientSettings::default(),
        withheld: &Withheld::default(),
    };
    let events = scratch.events().0;
    let runner = HookRunner::new(
        &sources,
        scratch.workspace(),
        scratch.files(),
        events,
        Clock::system(),
    );

    let event = HookEvent::PreToolUse(ToolUse {
        tool_name: "Bash",
        tool_input: json!({"command": command}),
        tool_use_id: "call-id",
        action: &ToolAction::Shell(command.to_owned()),
    });
    let context = HookContext {
        session_id: "session-id",
        cwd: Path::new("/p"),
        transcript_path: "/s/main.jsonl".into(),
        permission_mode: "default",
        agent_type: None,
        subagent: None,
        definitions: [].into(),
    };
    runner.fire(event, context).await
}

fn running(command: &str) -> Value {
    json!({"type": "command", "command": command})
}

#[cfg(unix)]
#[tokio::test]
async fn a_hook_is_given_the_event_in_claude_codes_form_and_no_key() {
    let scratch = Scratch::new();
    fire_bash(
        &scratch,
        json!([running("cat > input")]),
        &format!("echo {KEY}"),
    )
    .await;

    let expected = json!({
        "hook_event_name": "PreToolUse",
        "session_id": "session-id",
        "cwd": "/p",
        "transcript_path": "/s/main.jsonl",
        "permission_mode": "default",
        "tool_name": "Bash",
        "tool_input": {"command": "echo [key withheld]"},
        "tool_use_id": "call-id",
    });
    assert_eq!(
        String::from_utf8(scratch.read("input")).unwrap(),
        expected.to_string()
    );
}

#[cfg(unix)]
#[tokio::test]
async fn a_hook_sees_the_input_as_the_one_before_it_left_it() {
    let scratch = Scratch::new();
    let rewrite = r#"echo '{"hookSpecificOutput": {"updatedInput": {"command": "new"}}}'"#;
    fire_bash(
        &scratch,
        json!([running(rewrite), running("cat > input")]),
        "old",
    )
    .await;

    let input: Value = serde_json::from_slice(&scratch.read("input")).unwrap();
    assert_eq!(input["tool_input"], json!({"command": "new"}));
}

#[cfg(unix)]
#[tokio::test]
async fn a_hook_with_a_condition_runs_only_for_the_calls_that_match_it() {
    let scratch = Scratch::new();
    let hooks = json!([{"type": "command", "command": "exit 2", "if": "Bash(git push:*)"}]);
    for (command, expected) in [
        ("git push", block("")),
        ("git log", HookDecision::Undecided),
    ] {
        let response = fire_bash(&scratch, hooks.clone(), command).await;
        assert_eq!(response.decision, expected, "{command}");
    }
}
