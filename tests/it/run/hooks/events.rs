//! When each event fires, what its hook is told, and what becomes of the answer.

use super::{running, with_hook};
use crate::support::*;

/// Adds the hook's input to the file `log`, as one line.
const LOG: &str = "cat >> \"$CLAUDE_PROJECT_DIR/log\"; echo >> log";

/// Keeps the agent at work the first time, and lets it stop the second.
const BLOCK_ONCE: &str =
    r#"test -e again || { touch again; echo '{"decision": "block", "reason": "ONCE-MORE"}'; }"#;

/// Returns one field of each input that was logged.
fn logged(world: &World, field: &str) -> Vec<Value> {
    let mut values = Vec::new();
    for line in world.read("log").lines() {
        let input: Value = serde_json::from_str(line).unwrap();
        values.push(input[field].clone());
    }
    values
}

#[test]
fn the_events_fire_in_order() {
    let events = [
        ("SessionStart", ""),
        ("UserPromptSubmit", ""),
        ("PreToolUse", "Write"),
        ("PostToolUse", "Write"),
        ("SubagentStop", ""),
        ("Stop", ""),
    ];
    let mut by_event = json!({});
    for (event, matcher) in events {
        by_event[event] =
            json!([{"matcher": matcher, "hooks": [{"type": "command", "command": LOG}]}]);
    }
    let model = Model::calling(&[write_file("made", "x"), delegate("reviewer")]);
    let world = World::with(&kit_with(&[hooks(by_event)])).using(&model);

    world.ok(RUN_UNGUARDED);
    assert_eq!(
        logged(&world, "hook_event_name"),
        events.map(|(event, _)| event)
    );
}

#[test]
fn what_a_hook_prints_at_the_start_reaches_the_model() {
    let model = Model::saying("done");
    let files = [
        hook("SessionStart", "cat \"${CLAUDE_PLUGIN_ROOT}/greeting\""),
        file("greeting", "GREETING"),
    ];
    World::with(&files).using(&model).ok("run -p go");
    model.last().has("GREETING");
}

#[test]
fn a_stop_hook_can_keep_the_agent_at_work() {
    let model = Model::saying("done");
    with_hook("Stop", "", running(BLOCK_ONCE), &model).ok("run -p go");
    model.last().last_message().has("ONCE-MORE");
}

#[test]
fn a_stop_hook_is_told_that_it_has_blocked_before() {
    let model = Model::saying("done");
    let world = with_hook("Stop", "", running(&format!("{LOG}; {BLOCK_ONCE}")), &model);
    world.ok("run -p go");
    assert_eq!(logged(&world, "stop_hook_active"), [false, true]);
}

#[test]
fn an_event_that_is_not_supported_is_named() {
    with_hook("Notification", "", running("true"), &Model::saying("done"))
        .ok("run -p go")
        .stderr_has("does not support: `Notification` hooks");
}
