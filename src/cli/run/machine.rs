//! A run as a program follows it, with Claude Code's field names.

use std::time::Duration;

use serde_json::{Value, json};

use crate::base::diagnostic::Error;
use crate::runtime::{Event, Outcome, Speaker, Stop};

/// The line of `stream-json` for an event, if it has one.
pub(super) fn event(event: &Event, session_id: &str) -> Option<Value> {
    let spoken = |speaker: &Speaker, mut line: Value| {
        line["parent_tool_use_id"] = json!(speaker.parent_tool_use_id);
        line["agent_id"] = json!(speaker.agent_id);
        line["subagent_type"] = json!(speaker.agent_id.as_ref().map(|_| &speaker.name));
        line
    };
    let mut line = match event {
        Event::Message { speaker, message } => spoken(
            speaker,
            json!({"type": message["role"], "message": message}),
        ),
        Event::AgentStarted {
            speaker,
            called,
            reason,
            path,
        } => spoken(
            speaker,
            json!({
                "type": "system",
                "subtype": "task_started",
                "tool_use_id": speaker.parent_tool_use_id,
                "called": called,
                "reason": reason,
                "path": path,
            }),
        ),
        Event::AgentFinished {
            speaker,
            stop,
            result,
        } => spoken(
            speaker,
            json!({"type": "system", "subtype": "task_notification", "stop_reason": stop, "result": result}),
        ),
        Event::Step(step) => {
            let mut line = json!({"type": "system", "subtype": "step"});
            json!(step)
                .as_object()?
                .iter()
                .for_each(|(key, value)| line[key] = value.clone());
            line
        }
        Event::Notice(notice) => json!({"type": "system", "subtype": "notice", "notice": notice}),
        Event::Text { .. }
        | Event::Restarted { .. }
        | Event::Denied { .. }
        | Event::Question(_)
        | Event::Finished(_) => return None,
    };
    line["session_id"] = session_id.into();
    Some(line)
}

pub(super) fn result(outcome: &Outcome, session_id: &str, duration: Duration) -> Value {
    let agents: Vec<_> = outcome
        .agents
        .iter()
        .map(|(name, turns, usage)| json!({"name": name, "num_turns": turns, "usage": usage}))
        .collect();
    let subtype = match outcome.stop {
        Stop::EndTurn => "success",
        Stop::MaxTurns => "error_max_turns",
        Stop::MaxTokens => "error_max_tokens",
        _ => "error_during_execution",
    };
    json!({
        "type": "result", "subtype": subtype, "is_error": outcome.stop != Stop::EndTurn, "result": outcome.result,
        "stop_reason": outcome.stop, "session_id": session_id, "duration_ms": duration.as_millis() as u64,
        "num_turns": outcome.agents.iter().map(|(_, turns, _)| turns).sum::<u64>(), "usage": outcome.usage, "agents": agents,
        "diagnostics": outcome.error.iter().flat_map(Error::diagnostics).collect::<Vec<_>>(),
        "permission_denials": outcome.denials, "errors": outcome.error.iter().flat_map(Error::diagnostics).map(ToString::to_string).collect::<Vec<_>>(),
    })
}

/// The result of a run that never began.
pub(super) fn refusal(error: &Error) -> Value {
    let outcome = Outcome {
        stop: Stop::Error,
        result: String::new(),
        error: Some(error.clone()),
        usage: Default::default(),
        agents: Vec::new(),
        denials: Vec::new(),
    };
    let mut line = result(&outcome, "", Duration::ZERO);
    line["session_id"] = Value::Null;
    line
}
