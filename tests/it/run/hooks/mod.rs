//! Hooks in a run.

mod events;
mod failures;
mod sources;
mod tool_calls;

use crate::support::*;

/// A world whose package has one command hook, with the fields of `handler`.
fn with_hook(event: &str, matcher: &str, mut handler: Value, model: &Model) -> World {
    handler["type"] = json!("command");
    World::with(&[hooks(
        json!({event: [{"matcher": matcher, "hooks": [handler]}]}),
    )])
    .using(model)
}

/// A handler that runs `command`.
fn running(command: &str) -> Value {
    json!({"command": command})
}

/// A handler that prints `output`, and exits with `status`.
fn printing(output: &Value, status: u8) -> Value {
    running(&format!("echo '{output}'; exit {status}"))
}

/// A handler that prints a decision on a tool call, and exits with `status`.
fn deciding(decision: &str, status: u8) -> Value {
    let output = json!({"permissionDecision": decision, "permissionDecisionReason": "THE-REASON"});
    printing(&json!({"hookSpecificOutput": output}), status)
}
