//! The JSON Schemas of what a step's agent gives as it ends.

use serde_json::{Value, json};

use super::choices::Choices;

/// Returns the schema of the call that ends a step which has `choices`.
pub(crate) fn ending_schema(choices: &Choices) -> Value {
    let mut required = vec!["outcome", "summary"];
    let mut properties = json!({
        "outcome": {"type": "string", "enum": choices.offered()},
        "summary": {"type": "string", "description": "The whole result, for the next step"},
    });
    if choices.may_go_back() {
        properties["step"] =
            json!({"type": "string", "description": "With \"back\": the earlier step to redo"});
    }
    if choices.reports_findings() {
        properties["summary"]["description"] = "The result, without repeating the findings".into();
        properties["findings"] = findings_schema();
        required.push("findings");
    }

    json!({"type": "object", "required": required, "properties": properties})
}

/// Returns the schema of a list of findings.
pub(crate) fn findings_schema() -> Value {
    let finding = closed_object(&json!({
        "file": {"type": "string", "description": "Its path from the working folder"},
        "line": {"type": "integer", "description": "In the file as it is now, from 1"},
        "severity": {"type": "string", "enum": ["high", "medium", "low"]},
        "title": {"type": "string", "description": "The fault, in one line"},
        "detail": {"type": "string", "description": "What goes wrong, and the remedy"},
    }));
    json!({"type": "array", "items": finding})
}

/// Returns the schema of an object with exactly these `properties`, as strict providers demand.
pub(crate) fn closed_object(properties: &Value) -> Value {
    let names: Vec<_> = properties
        .as_object()
        .into_iter()
        .flat_map(|map| map.keys())
        .collect();
    json!({
        "type": "object",
        "required": names,
        "additionalProperties": false,
        "properties": properties,
    })
}
