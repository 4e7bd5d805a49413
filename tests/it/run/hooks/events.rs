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

/// Runs a turn that fills the context, with a hook that runs `command` at `event`.
fn run_past_the_context(event: &str, matcher: &str, command: &str) -> (World, Model) {
    let model = Model::new(|request| match request.turn() {
        _ if request.tools().is_empty() => say("SUMMARY"),
        _ if request.text().contains("SUMMARY") => say("finished"),
        0 => call(glob("*")),
        _ => api_error(400, "prompt is too long"),
    });
    let world = with_hook(event, matcher, running(command), &model);
    world.ok("run -p go");
    (world, model)
}

#[test]
fn a_hook_can_say_how_to_summarise() {
    let (_, model) = run_past_the_context("PreCompact", "auto", "echo KEEP-THIS");
    model.requests()[2].system().has("KEEP-THIS");
}

#[test]
fn a_hook_is_shown_the_summary() {
    let (world, _) = run_past_the_context("PostCompact", "auto", "cat > input");
    world.read_json("input")["compact_summary"]
        .to_string()
        .has("SUMMARY");
}

#[test]
fn a_session_starts_again_after_a_summary() {
    let (_, model) = run_past_the_context("SessionStart", "compact", "echo GREETING");
    model.requests()[0].text().lacks("GREETING");
    model.last().text().has("GREETING");
}

#[test]
fn a_detached_hooks_context_comes_with_a_later_request() {
    // It can end only if the run has gone on without it.
    let wait = r#"until test -e made; do sleep 0.02; done; echo '{"systemMessage": "LATE"}'"#;
    for handler in [
        json!({"command": wait, "async": true}),
        json!({"command": format!(r#"echo '{{"async": true}}'; {wait}"#), "timeout": 60}),
    ] {
        let model = Model::new(|request| {
            if request.text().contains("LATE") {
                say("heard")
            } else {
                call(bash("touch made; sleep 0.05"))
            }
        });
        with_hook("SessionStart", "", handler, &model)
            .ok(&format!("{RUN_UNGUARDED} --max-turns 300"))
            .stdout_is("heard\n");
    }
}

#[test]
fn a_stop_hook_may_send_back_an_agent_that_works_any_number_of_times() {
    let model = Model::new(|request| match request.turn() % 2 {
        0 => call(glob("*")),
        _ => say("enough"),
    });
    let rounds = running("echo >> rounds; test $(wc -l < rounds) -gt 27 || exit 2");
    with_hook("Stop", "", rounds, &model).ok("run -p go");
    assert_eq!(model.requests().len(), 2 * 28);
}

#[test]
fn a_stop_hook_cannot_hold_an_idle_agent_for_ever() {
    with_hook("Stop", "", running("exit 2"), &Model::saying("done"))
        .fails("run -p go")
        .stderr_has("back to work 25 times");
}
