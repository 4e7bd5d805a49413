//! How a step can end: its `Finish` tool, and reading which outcome it named. Nothing is guessed.

use serde_json::{Value, json};

use crate::base::code::Code;
use crate::base::diagnostic::Error;
use crate::link::flow::Plan;
use crate::model::message::ToolSpec;
use crate::runtime::agent::Agent;
use crate::runtime::record::{Finish, Record};
use crate::runtime::state::FlowState;
use crate::runtime::tools::{FINISH, Fault, Output};

const DONE: &str = "done";
pub(super) const FAILED: &str = "failed";
pub(super) const BACK: &str = "back";

pub(super) struct Choices {
    declared: Vec<String>,
    /// The steps that it may go back to. None is ahead, so no step can be skipped.
    earlier: Vec<String>,
}

impl Finish {
    pub(in crate::runtime) fn is_failure(&self) -> bool {
        self.outcome.as_deref() == Some(FAILED)
    }
}

impl Choices {
    pub(super) fn of(flow: &FlowState, at: usize) -> Self {
        let Plan { steps, .. } = &flow.start.plan;
        let declared = &steps[at].declared;
        // Where the author has said what follows a step, that is all that can.
        let is_free =
            declared.outcomes.is_empty() && declared.next.is_none() && declared.agents.is_empty();
        let earlier = steps[..at]
            .iter()
            .filter(|step| is_free && flow.visits(step) > 0)
            .map(|step| step.id.clone());
        Self {
            declared: declared.outcomes.keys().cloned().collect(),
            earlier: earlier.collect(),
        }
    }

    pub(super) fn must_choose(&self) -> bool {
        self.declared.len() > 1
    }

    pub(super) fn listed(&self) -> String {
        self.declared
            .iter()
            .map(|outcome| format!("\"{outcome}\""))
            .collect::<Vec<_>>()
            .join(", ")
    }

    pub(super) fn tool(&self) -> ToolSpec {
        let mut outcomes: Vec<_> = self.declared.iter().map(String::as_str).collect();
        let others = [
            (DONE, self.declared.is_empty()),
            (BACK, !self.earlier.is_empty()),
            (FAILED, !outcomes.contains(&FAILED)),
        ];
        outcomes.extend(
            others
                .into_iter()
                .filter(|(_, applies)| *applies)
                .map(|(outcome, _)| outcome),
        );
        let mut properties = json!({
            "outcome": {"type": "string", "enum": outcomes},
            "summary": {"type": "string", "description": "The whole result, for the next step"},
        });
        if !self.earlier.is_empty() {
            properties["step"] =
                json!({"type": "string", "description": "With \"back\": the earlier step to redo"});
        }
        let input_schema =
            json!({"type": "object", "required": ["outcome", "summary"], "properties": properties});
        ToolSpec {
            name: FINISH.to_owned(),
            description: r#"Ends this step. If it cannot be done, the outcome is "failed"."#
                .to_owned(),
            input_schema,
        }
    }

    /// What a reply that is only to name the outcome must look like.
    pub(super) fn schema(&self) -> Value {
        json!({
            "type": "object",
            "required": ["outcome"],
            "additionalProperties": false,
            "properties": {"outcome": {"type": "string", "enum": self.declared}},
        })
    }

    /// The outcome that a reply consists of: `{"outcome": "x"}`, or the bare word.
    pub(super) fn named_by(&self, reply: &str) -> Option<String> {
        let reply = reply
            .trim()
            .trim_start_matches("```json")
            .trim_matches(['`', '\n']);
        let json = serde_json::from_str::<Value>(reply).unwrap_or_default();
        let word = json["outcome"]
            .as_str()
            .unwrap_or(reply)
            .trim_matches(['"', '*', '.', ' ']);
        self.declared
            .iter()
            .find(|outcome| outcome.eq_ignore_ascii_case(word))
            .cloned()
    }

    pub(super) fn may_go_back_to(&self, step: &str) -> bool {
        self.earlier.iter().any(|earlier| earlier == step)
    }
}

impl Agent {
    /// The `Finish` tool. Where there is a choice to make, an outcome that is not on offer names none.
    pub(in crate::runtime) fn finish(
        &self,
        mut finish: Finish,
        spec: &ToolSpec,
    ) -> Result<Output, Fault> {
        let offered = spec.input_schema["properties"]["outcome"]["enum"]
            .as_array()
            .into_iter()
            .flatten()
            .filter_map(Value::as_str);
        let named = finish.outcome.take().unwrap_or_default();
        finish.outcome = offered
            .clone()
            .find(|outcome| outcome.eq_ignore_ascii_case(named.trim()))
            .map(str::to_owned);
        if finish.outcome.is_none()
            && !named.is_empty()
            && offered.clone().any(|outcome| outcome == DONE)
        {
            return Err(Error::new(
                Code::Todo,
                format!(
                    "`{named}` is not an outcome of this step. Use one of: {}.",
                    offered.collect::<Vec<_>>().join(", ")
                ),
            )
            .into());
        }
        self.transcript.append(Record::Finish(finish))?;
        Ok(Output::new(
            "The step has ended.",
            &self.shared.launcher.redactor,
        ))
    }
}
