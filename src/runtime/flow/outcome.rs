//! A step's `Finish` tool, by which its agent names an outcome.

use serde_json::{Value, json};

use crate::flow::{Choices, Ending, FAILED, match_outcome};
use crate::model::message::ToolSpec;
use crate::runtime::agent::Agent;
use crate::runtime::record::{Finish, Record};
use crate::runtime::tools::{FINISH, Fault, Output};

impl Finish {
    pub(in crate::runtime) fn is_failure(&self) -> bool {
        self.outcome.as_deref() == Some(FAILED)
    }

    pub(super) fn ending(&self) -> Ending<'_> {
        Ending {
            outcome: self.outcome.as_deref(),
            back_to: self.step.as_deref(),
        }
    }
}

/// The `Finish` tool of a step that has `choices`.
pub(super) fn finish_tool(choices: &Choices) -> ToolSpec {
    let mut properties = json!({
        "outcome": {"type": "string", "enum": choices.offered()},
        "summary": {"type": "string", "description": "The whole result, for the next step"},
    });
    if choices.may_go_back() {
        properties["step"] =
            json!({"type": "string", "description": "With \"back\": the earlier step to redo"});
    }
    let input_schema =
        json!({"type": "object", "required": ["outcome", "summary"], "properties": properties});
    ToolSpec {
        name: FINISH.to_owned(),
        description: r#"Ends this step. If it cannot be done, the outcome is "failed"."#.to_owned(),
        input_schema,
    }
}

/// What a reply that is only to name the outcome must look like.
pub(super) fn reply_schema(choices: &Choices) -> Value {
    json!({
        "type": "object",
        "required": ["outcome"],
        "additionalProperties": false,
        "properties": {"outcome": {"type": "string", "enum": choices.declared()}},
    })
}

impl Agent {
    /// The `Finish` tool.
    pub(in crate::runtime) fn finish(
        &self,
        mut finish: Finish,
        spec: &ToolSpec,
    ) -> Result<Output, Fault> {
        let offered: Vec<_> = spec.input_schema["properties"]["outcome"]["enum"]
            .as_array()
            .into_iter()
            .flatten()
            .filter_map(Value::as_str)
            .collect();
        finish.outcome = match_outcome(&offered, finish.outcome.as_deref())?;
        self.transcript.append(Record::Finish(finish))?;
        Ok(Output::new(
            "The step has ended.",
            &self.shared.launcher.redactor,
        ))
    }
}
