//! Showing a judge a trial's calls without the names that tell which side made them.

use serde_json::Value;

use super::evidence::{Evidence, bare_name};
use crate::base::format::to_json_line;

/// Returns the trial's calls and its last reply. A skill's use is left out unless `criteria` ask.
pub(super) fn work(evidence: &Evidence, criteria: &str) -> String {
    let mut work = String::new();
    for call in &evidence.calls {
        let mut input = call.input.clone();
        hide_name(&call.tool, &mut input, criteria);
        if call.tool != "Skill" || input.get("skill").is_some() {
            work.push_str(&format!("[called {} with {input}]\n", call.tool));
        }
    }
    work + &evidence.last_message
}

/// Returns the trial's messages, in which no call has a name that `criteria` do not ask about.
pub(super) fn trace(evidence: &Evidence, criteria: &str) -> String {
    let mut trace = String::new();
    for line in evidence.trace.lines() {
        let mut event: Value = serde_json::from_str(line).unwrap_or_else(|_| line.into());
        if let Some(Value::Array(blocks)) = event.pointer_mut("/message/content") {
            for block in blocks {
                let tool = block["name"].as_str().unwrap_or_default().to_owned();
                if let Some(input) = block.get_mut("input") {
                    hide_name(&tool, input, criteria);
                }
            }
        }
        trace += &to_json_line(&event);
        trace.push('\n');
    }
    trace
}

/// Takes the name of a skill or an agent out of `input`, or only its package if `criteria` need it.
fn hide_name(tool: &str, input: &mut Value, criteria: &str) {
    let (key, kind) = match tool {
        "Skill" => ("skill", "skill"),
        "Agent" | "Task" => ("subagent_type", "subagent"),
        _ => return,
    };
    let Some(fields) = input.as_object_mut() else {
        return;
    };
    let Some(Value::String(called)) = fields.remove(key) else {
        return;
    };

    let name = bare_name(&called);
    let is_asked_about = criteria
        .split(|c: char| !c.is_alphanumeric() && c != '-' && c != '_')
        .any(|word| word.eq_ignore_ascii_case(name) || word.to_lowercase().starts_with(kind));
    if is_asked_about {
        fields.insert(key.to_owned(), name.into());
    }
}
