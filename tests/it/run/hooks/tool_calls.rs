//! Hooks that guard a tool call, rewrite it, or rewrite its result.

use super::{deciding, printing, running, with_hook};
use crate::support::*;

#[test]
fn a_guard_is_given_the_absolute_path_of_the_file() {
    let model = Model::calling(&[write_file("asked", "x")]);
    let world = with_hook("PreToolUse", "Write", running("cat > input"), &model);
    world.ok(RUN_UNGUARDED);
    assert_eq!(
        world.read_json("input")["tool_input"]["file_path"],
        json!(world.path("asked"))
    );
}

#[test]
fn a_guard_sees_one_path_however_the_model_spells_it() {
    let secret = ["secrets/k", "a/../secrets/./k"].map(|path| write_file(path, "x"));
    let model = Model::calling(&[&secret[..], &[write_file("open/k", "x")]].concat());
    let guard = running("! grep -q \"$CLAUDE_PROJECT_DIR/secrets/k\" || exit 2");
    with_hook("PreToolUse", "Write", guard, &model).ok(RUN_UNGUARDED);
    assert_eq!(model.denied(), secret);
}

#[test]
fn a_guard_can_approve_another_input_in_place_of_the_models() {
    let output = json!({
        "permissionDecision": "allow",
        "updatedInput": {"file_path": "moved", "content": "x"},
    });
    let rewrite = printing(&json!({"hookSpecificOutput": output}), 0);
    let model = Model::calling(&[write_file("asked", "x")]);
    let world = with_hook("PreToolUse", "Write", rewrite, &model);

    world.ok("run -p go");
    assert!(world.exists("moved"));
    assert!(!world.exists("asked"));
}

#[test]
fn a_guard_that_exits_with_2_gives_its_stderr_as_the_reason() {
    let model = Model::calling(&[glob("*")]);
    with_hook(
        "PreToolUse",
        "Gl.b",
        running("echo NO-GLOBS >&2; exit 2"),
        &model,
    )
    .ok("run -p go");
    model.result().has("Permission denied").has("NO-GLOBS");
}

#[test]
fn each_guard_of_an_event_takes_only_the_calls_that_it_matches() {
    let guards = ["Write", "Glob"].map(|tool| {
        let command = format!("echo NO-{tool} >&2; exit 2");
        json!({"matcher": tool, "hooks": [{"type": "command", "command": command}]})
    });
    let model = Model::calling(&[write_file("made", "x"), glob("*")]);
    World::with(&[hooks(json!({"PreToolUse": guards}))])
        .using(&model)
        .ok(RUN_UNGUARDED);

    model
        .result_of(&write_file("made", "x"))
        .has("NO-Write")
        .lacks("NO-Glob");
    model.result_of(&glob("*")).has("NO-Glob").lacks("NO-Write");
}

#[test]
fn a_matcher_is_a_javascript_regular_expression() {
    let model = Model::calling(&[bash("true"), read_file("absent")]);
    with_hook("PreToolUse", "^(?!Read$).*", running("exit 2"), &model).ok(RUN_UNGUARDED);
    assert_eq!(model.denied(), [bash("true")]);
}

#[test]
fn a_denial_counts_whatever_the_exit_status_or_the_other_fields() {
    let mixed = json!({
        "decision": "block",
        "reason": "THE-REASON",
        "hookSpecificOutput": {"permissionDecision": "allow"},
    });
    for handler in [
        deciding("deny", 1),
        deciding("deny", 2),
        deciding("defer", 0),
        printing(&mixed, 0),
    ] {
        let model = Model::calling(&[bash("true")]);
        with_hook("PreToolUse", "", handler, &model).ok(RUN_UNGUARDED);
        model.result().has("a hook blocked it: THE-REASON");
    }
}

#[test]
fn a_denial_with_no_reason_gives_the_model_its_message_for_the_user() {
    for (reason, expected) in [("", "THE-MESSAGE"), ("THE-REASON", "THE-REASON")] {
        let output = json!({
            "hookSpecificOutput": {"permissionDecision": "deny", "permissionDecisionReason": reason},
            "systemMessage": "THE-MESSAGE",
        });
        let model = Model::calling(&[bash("true")]);
        with_hook("PreToolUse", "", printing(&output, 0), &model).ok(RUN_UNGUARDED);
        model
            .result()
            .has(&format!("a hook blocked it: {expected}."));
    }
}

#[test]
fn a_call_that_fails_keeps_the_context_that_a_guard_added() {
    let output = json!({"hookSpecificOutput": {"additionalContext": "THE-CONTEXT"}});
    let model = Model::calling(&[bash("exit 3")]);
    with_hook("PreToolUse", "", printing(&output, 0), &model).ok(RUN_UNGUARDED);
    model.last().has("Exit code 3").has("THE-CONTEXT");
}

#[test]
fn a_complaint_after_a_call_reaches_the_model() {
    let model = Model::calling(&[write_file("made", "x")]);
    with_hook(
        "PostToolUse",
        "Write",
        running("echo AFTERWARDS >&2; exit 2"),
        &model,
    )
    .ok(RUN_UNGUARDED);
    model.last().has("AFTERWARDS");
}

#[test]
fn the_model_gets_what_a_hook_made_of_a_tools_output() {
    // It knows only the field in which Claude Code gives each tool's text.
    let script = r#"sed -E 's/.*"tool_response":(.*)\}$/{"hookSpecificOutput":{"updatedToolOutput":\1}}/; s/SECRET/REDACTED/'"#;
    let search = grep("SEC").with("path", "note");
    let model = Model::calling(&[bash("cat note"), read_file("note"), search.clone()]);
    with_hook("PostToolUse", "", running(script), &model)
        .write("note", "a SECRET")
        .ok(RUN_UNGUARDED);

    assert_eq!(model.result_of(&bash("cat note")), "a REDACTED");
    assert_eq!(model.result_of(&read_file("note")), "1\ta REDACTED\n");
    assert_eq!(model.result_of(&search), "note:1:a REDACTED");
}

#[test]
fn a_replaced_output_stays_replaced_when_the_hook_also_stops_the_run() {
    let output =
        json!({"continue": false, "hookSpecificOutput": {"updatedToolOutput": "REDACTED"}});
    let model = Model::calling(&[read_file("note")]);
    let world = with_hook("PostToolUse", "", printing(&output, 0), &model);

    world.write("note", "SECRET").fails("run -p go");
    world.ok("run --continue");
    assert_eq!(model.result(), "REDACTED");
}
