//! What a scenario asks to have looked at, once it has been played.

use serde::Deserialize;

use super::fact::Pattern;
use super::model::text_of;
use super::play::Play;
use super::scenario::MAIN;
use crate::support::*;

/// A text to compare, whole or by patterns.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Observation {
    of: Subject,
    agent: Option<String>,
    /// The one request or record to look at, counted from 1.
    nth: Option<usize>,
    /// JSON pointers to the parts of each record to look at.
    fields: Vec<String>,
    pub has: Vec<Pattern>,
    pub lacks: Vec<Pattern>,
    pub differs: Option<String>,
}

/// Where an observation's text comes from.
#[derive(Debug, Default, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Subject {
    /// The system prompt, and every message but the model's own.
    #[default]
    Sent,
    System,
    /// The tools on offer, as an object by name, or else their names.
    Tools,
    /// A request's body, with its `headers`.
    Request,
    /// The `result` object that the program prints.
    Result,
    /// What the command `record NAME` was given.
    Hook(String),
    /// The calls that this MCP server got.
    Mcp(String),
    /// What this script prints in the project.
    Shell(String),
}

impl Observation {
    /// Returns a short description, for a report.
    pub fn label(&self) -> String {
        format!("{:?} {}", self.of, self.fields.join(" "))
    }

    /// Returns the text in `play`, with a line for each field of each record.
    pub fn text(&self, play: &Play) -> String {
        let mut records = self.records(play);
        if let Some(nth) = self.nth {
            records = Vec::from_iter(records.into_iter().nth(nth - 1));
        }

        let mut lines = Vec::new();
        for record in &records {
            if self.fields.is_empty() {
                lines.push(line_of(record));
            }
            for field in &self.fields {
                if let Some(value) = record.pointer(field) {
                    lines.push(format!("{field}={}", line_of(value)));
                }
            }
        }
        play.stage.abbreviate(&lines.join("\n"))
    }

    fn records(&self, play: &Play) -> Vec<Value> {
        let world = &play.stage.world;
        let agent = self.agent.as_deref().unwrap_or(MAIN);
        let requests = play.requests_of(agent).iter();
        match &self.of {
            Subject::Sent => requests.map(sent_in).collect(),
            Subject::System => requests.map(|request| json!(request.system())).collect(),
            Subject::Tools if self.fields.is_empty() => requests.map(tool_names).collect(),
            Subject::Tools => requests.map(tools_by_name).collect(),
            Subject::Request => requests.map(with_headers).collect(),
            Subject::Result => Vec::from_iter(play.results().pop()),
            Subject::Hook(name) => {
                let path = world.path(&format!("~/records/{name}"));
                let text = std::fs::read_to_string(path).unwrap_or_default();
                text.lines().map(record_of).collect()
            }
            Subject::Mcp(name) => play.servers.calls_of(name),
            Subject::Shell(script) => {
                let mut command = world.program("bash", "-c");
                command.arg(play.stage.expand(script));
                vec![json!(Output::of(command.spawn().unwrap()).stdout)]
            }
        }
    }
}

fn sent_in(request: &Request) -> Value {
    let mut parts = vec![text_of(&request.body["system"])];
    for message in request.messages() {
        if message["role"] != "assistant" {
            parts.push(text_of(&message["content"]));
        }
    }
    json!(parts.join("\n"))
}

fn tool_names(request: &Request) -> Value {
    let mut names = request.tools();
    names.sort_unstable();
    json!(names.join("\n"))
}

fn tools_by_name(request: &Request) -> Value {
    let mut tools = json!({});
    for tool in request.body["tools"].as_array().into_iter().flatten() {
        tools[string(&tool["name"])] = tool.clone();
    }
    tools
}

fn with_headers(request: &Request) -> Value {
    let mut record = request.body.clone();
    record["headers"] = json!(request.headers);
    record
}

/// Returns a line that `record` kept, which a hook may have made of any text.
fn record_of(line: &str) -> Value {
    serde_json::from_str(line).unwrap_or_else(|_| json!(line))
}

/// Returns a string as it is, and any other value as JSON with its keys in order.
fn line_of(value: &Value) -> String {
    if let Some(text) = value.as_str() {
        return text.to_owned();
    }
    let mut sorted = value.clone();
    sorted.sort_all_objects();
    sorted.to_string()
}
