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
    /// Where each call is in the evidence, by its id.
    call_indexes: BTreeMap<String, usize>,
}

impl Recorder {
    /// Returns the recorder of a trial that starts from `prompt`.
    pub(super) fn new(prompt: &str) -> Self {
        Self {
            evidence: Evidence::default(),
            transcript: vec![format!("user: {prompt}")],
            call_indexes: BTreeMap::new(),
        }
    }

    /// Adds a `message` from the conversation of `agent`, which the call `parent` started.
    pub(super) fn add(&mut self, agent: &str, parent: Option<&str>, message: &Value) {
        let line =
            json!({"type": message["role"], "message": message, "parent_tool_use_id": parent});
        self.evidence.trace += &to_json_line(&line);
        self.evidence.trace.push('\n');
        self.note_effect(parent);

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
                let id = block["id"].as_str().unwrap_or_default();
                self.call_indexes
                    .insert(id.to_owned(), self.evidence.calls.len());
                self.evidence.calls.push(ToolCall {
                    tool: tool.to_owned(),
                    input: block["input"].clone(),
                    took_effect: false,
                });
            } else if block["type"] == "tool_result" {
                if block["is_error"] != true {
                    self.note_effect(block["tool_use_id"].as_str());
                }
                self.transcript
                    .push(format!("result: {}", shown(&block["content"])));
            }
        }
    }

    /// Returns the tool of the call `call_id`.
    pub(super) fn tool_of(&self, call_id: &str) -> Option<&str> {
        Some(&self.evidence.calls[*self.call_indexes.get(call_id)?].tool)
    }

    fn note_effect(&mut self, call_id: Option<&str>) {
        if let Some(index) = call_id.and_then(|id| self.call_indexes.get(id)) {
            self.evidence.calls[*index].took_effect = true;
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
            early_end: early_end.map(str::to_owned),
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
