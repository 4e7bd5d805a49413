//! Hooks that cannot run, or that fail when they do.

use super::{deciding, running, with_hook};
use crate::support::*;

/// A handler for each way in which a hook can fail.
fn failing_handlers() -> [Value; 7] {
    [
        running("exit 1"),
        running("kill -9 $$"),
        json!({"command": "no-such-program", "args": []}),
        json!({"command": "sleep 60", "timeout": 0.05}),
        running("echo '{oops'"),
        deciding("nope", 0),
        deciding("allow", 1),
    ]
}

fn blocking_on_failure(mut handler: Value) -> Value {
    handler["onFailure"] = json!("block");
    handler
}

#[test]
fn a_broken_matcher_is_named_before_any_call() {
    with_hook(
        "PreToolUse",
        "Bash(",
        running("exit 2"),
        &Model::saying("done"),
    )
    .ok("run -p go")
    .stderr_has("a PreToolUse hook of `kit` will never run: its matcher `Bash(`");
}

#[test]
fn a_broken_condition_is_named_before_any_call() {
    let handler = json!({"command": "exit 2", "if": "Bash(rm"});
    with_hook("PreToolUse", "", handler, &Model::saying("done"))
        .ok("run -p go")
        .stderr_has("will never run: `Bash(rm` is not a permission rule");
}

#[test]
fn a_guard_that_fails_lets_the_call_through_with_a_warning() {
    for handler in failing_handlers() {
        let model = Model::calling(&[bash("true")]);
        with_hook("PreToolUse", "", handler.clone(), &model)
            .ok(RUN_UNGUARDED)
            .stderr_has("hook of `kit` failed");
        assert_eq!(model.denied(), [], "{handler}");
    }
}

#[test]
fn a_guard_that_fails_blocks_the_call_if_it_asks_to() {
    for handler in failing_handlers().map(blocking_on_failure) {
        let model = Model::calling(&[bash("true")]);
        with_hook("PreToolUse", "", handler.clone(), &model).ok(RUN_UNGUARDED);
        assert_eq!(model.denied(), [bash("true")], "{handler}");
    }
}

#[test]
fn a_hook_that_fails_can_block_a_prompt() {
    let model = Model::saying("done");
    with_hook(
        "UserPromptSubmit",
        "",
        blocking_on_failure(running("exit 1")),
        &model,
    )
    .fails("run -p go")
    .stderr_has("blocked the prompt");
    assert_eq!(model.requests().len(), 0);
}

#[test]
fn a_hook_that_fails_cannot_keep_an_agent_at_work() {
    let model = Model::saying("done");
    with_hook("Stop", "", blocking_on_failure(running("exit 1")), &model).ok("run -p go");
    assert_eq!(model.requests().len(), 1);
}
