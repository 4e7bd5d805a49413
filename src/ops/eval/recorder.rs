//! Taking a trial's evidence and its transcript from the messages of its session.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::kept::TrialRecord;
use crate::base::format::to_json_line;
use crate::base::text::one_line;
use crate::eval::grade::{Evidence, ToolCall};

/// How much of a call's input or result a transcript shows.
const MAX_SHOWN_CHARS: usize = 2000;

/// What a trial has said and done so far.
pub(super) struct Recorder {
    pub(super) evidence: Evidence,
    transcript: Vec<String>,
}

impl Recorder {
    /// Returns the recorder of a trial that starts from `prompt`.
    pub(super) fn new(prompt: &str) -> Self {
        Self {
            evidence: Evidence::default(),
            transcript: vec![format!("user: {prompt}")],
        }
    }

    /// Adds a `message` from the conversation of `agent`, which the call `parent` started.
    pub(super) fn add(&mut self, agent: &str, parent: Option<&str>, message: &Value) {
        let line =
            json!({"type": message["role"], "message": message, "parent_tool_use_id": parent});
        self.evidence.trace += &to_json_line(&line);
        self.evidence.trace.push('\n');

        for block in message["content"].as_array().into_iter().flatten() {
            if let Some(text) = block["text"].as_str() {
                self.transcript.push(if message["role"] == "user" {
                    format!("{agent} is given: {}", shown(&block["text"]))
                } else {
                    format!("{agent}: {text}")
                });
            } else if block["type"] == "tool_use" {
                let tool = block["name"].as_str().unwrap_or_default();
                self.transcript
                    .push(format!("{agent} calls {tool}: {}", shown(&block["input"])));
                self.evidence.calls.push(ToolCall {
                    tool: tool.to_owned(),
                    input: block["input"].clone(),
                });
            } else if block["type"] == "tool_result" {
                self.transcript
                    .push(format!("result: {}", shown(&block["content"])));
            }
        }
    }

    /// Returns the record of the trial. `early_end` is why it stopped, if it was not done.
    pub(super) fn finish(mut self, early_end: Option<&str>) -> TrialRecord {
        if let Some(reason) = early_end {
            self.transcript.push(format!("stopped early: {reason}"));
        }
        TrialRecord {
            evidence: self.evidence,
            transcript: self.transcript.join("\n\n"),
            votes: BTreeMap::new(),
        }
    }
}

fn shown(value: &Value) -> String {
    let text = value
        .as_str()
        .map_or_else(|| value.to_string(), str::to_owned);
    one_line(&text, MAX_SHOWN_CHARS)
}
