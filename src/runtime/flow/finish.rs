//! The two ways in which a step's agent can name an outcome: its `Finish` tool, and a reply.

use serde_json::{Value, json};

use crate::flow::Choices;
use crate::model::ToolSpec;
use crate::runtime::tools::FINISH;

/// Returns the `Finish` tool of a step that has `choices`.
pub(super) fn finish_tool(choices: &Choices) -> ToolSpec {
    let mut properties = json!({
        "outcome": {"type": "string", "enum": choices.offered()},
        "summary": {"type": "string", "description": "The whole result, for the next step"},
    });
    if choices.may_go_back() {
        properties["step"] =
            json!({"type": "string", "description": "With \"back\": the earlier step to redo"});
    }

    ToolSpec {
        name: FINISH.to_owned(),
        description: include_str!("prompts/finish-tool.md").trim_end().to_owned(),
        input_schema: json!({
            "type": "object",
            "required": ["outcome", "summary"],
            "properties": properties,
        }),
    }
}

/// Returns the schema of a reply that only names one of `choices`.
pub(super) fn reply_schema(choices: &Choices) -> Value {
    json!({
        "type": "object",
        "required": ["outcome"],
        "additionalProperties": false,
        "properties": {"outcome": {"type": "string", "enum": choices.declared()}},
    })
}
