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

/// Returns the trial's messages, without the names and the skills that `criteria` do not ask about.
pub(super) fn trace(evidence: &Evidence, criteria: &str) -> String {
    let mut skills = SkillUses::default();
    let mut trace = String::new();
    for line in evidence.trace.lines() {
        let mut event: Value = serde_json::from_str(line).unwrap_or_else(|_| line.into());
        let is_given = event["type"] == "user";
        if let Some(Value::Array(blocks)) = event.pointer_mut("/message/content") {
            blocks.retain_mut(|block| skills.blind(block, is_given, criteria));
            if blocks.is_empty() {
                continue;
            }
        }
        trace += &to_json_line(&event);
        trace.push('\n');
    }
    trace
}

/// The uses of skills so far in a trace.
#[derive(Default)]
struct SkillUses {
    /// The ids of the calls that are left out.
    hidden: Vec<Value>,
    /// Whether the latest call is left out. Its skill's body is text that the agent is then given.
    is_latest_hidden: bool,
}

impl SkillUses {
    /// Takes the names out of `block`, and returns whether the judge may see the rest.
    fn blind(&mut self, block: &mut Value, is_given: bool, criteria: &str) -> bool {
        let tool = block["name"].as_str().unwrap_or_default().to_owned();
        if let Some(input) = block.get_mut("input") {
            hide_name(&tool, input, criteria);
        }

        if tool == "Skill" {
            self.is_latest_hidden = block["input"].get("skill").is_none();
            if self.is_latest_hidden {
                self.hidden.push(block["id"].clone());
            }
            !self.is_latest_hidden
        } else if block["type"] == "tool_result" {
            !self.hidden.contains(&block["tool_use_id"])
        } else {
            !(is_given && self.is_latest_hidden)
        }
    }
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
