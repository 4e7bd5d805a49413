//! Builders for the tool calls that a scripted model makes.

use serde::Serialize;
use serde_json::{Value, json};

/// A call of a tool. A test finds its result by the call itself, with `Model::result_of`.
#[derive(Clone, Debug, PartialEq)]
pub struct Call {
    pub tool: String,
    pub input: Value,
}

impl Call {
    /// Sets one more field of the input.
    #[must_use]
    pub fn with(mut self, field: &str, value: impl Serialize) -> Self {
        self.input[field] = json!(value);
        self
    }
}

/// A call of any tool.
pub fn tool(name: &str, input: Value) -> Call {
    Call {
        tool: name.to_owned(),
        input,
    }
}

/// A `Bash` call.
pub fn bash(command: impl Serialize) -> Call {
    tool("Bash", json!({"command": command}))
}

/// A `Read` call.
pub fn read_file(path: impl Serialize) -> Call {
    tool("Read", json!({"file_path": path}))
}

/// A `Write` call.
pub fn write_file(path: impl Serialize, content: &str) -> Call {
    tool("Write", json!({"file_path": path, "content": content}))
}

/// An `Edit` call.
pub fn edit_file(path: &str, old: &str, new: &str) -> Call {
    tool(
        "Edit",
        json!({"file_path": path, "old_string": old, "new_string": new}),
    )
}

/// A `Glob` call.
pub fn glob(pattern: &str) -> Call {
    tool("Glob", json!({"pattern": pattern}))
}

/// A `Grep` call that asks for the matching lines.
pub fn grep(pattern: &str) -> Call {
    tool(
        "Grep",
        json!({"pattern": pattern, "output_mode": "content"}),
    )
}

/// A `Skill` call.
pub fn use_skill(name: &str) -> Call {
    tool("Skill", json!({"skill": name}))
}

/// An `Agent` call that gives `agent` the task `TASK`, and waits for its report.
pub fn delegate(agent: impl Serialize) -> Call {
    let input = json!({
        "subagent_type": agent,
        "description": "work",
        "prompt": "TASK",
        "run_in_background": false,
    });
    tool("Agent", input)
}

/// An `Agent` call that goes on with the first agent whose id is in `text`.
pub fn resume_agent_in(text: &str, prompt: &str) -> Call {
    let pattern = regex::Regex::new("agent_[0-9a-f]{16}").unwrap();
    let id = pattern.find(text).expect("no agent's id is given").as_str();
    tool(
        "Agent",
        json!({"resume": id, "description": "x", "prompt": prompt}),
    )
}

/// A `Finish` call, which ends a step of a flow.
pub fn finish(outcome: &str, summary: &str) -> Call {
    tool("Finish", json!({"outcome": outcome, "summary": summary}))
}
