//! Noticing a tool call that a model wrote as text, and that its server did not read as a call.

use super::instance::Agent;
use crate::base::code::Code;
use crate::base::diagnostic::Diagnostic;
use crate::model::{Reply, ToolSpec};

/// One of these stands in every form of call that local models are trained on.
const MARKS: [&str; 5] = [
    "<tool_call>",
    "[TOOL_CALLS]",
    "<function=",
    "\"arguments\":",
    "\"parameters\":",
];

/// What to do about such a call.
pub(super) const HINT: &str = "no tool call was understood: serve the model with a chat template \
    and a parser for its tool calls, or use a larger model";

/// Returns whether `reply` makes no call, but has the text of a call of one of `agent`'s tools.
pub(super) fn is_in(reply: &Reply, agent: &Agent) -> bool {
    let tools = &agent.transcript().start().tools;
    reply.calls().next().is_none() && looks_like_a_call(&reply.text(), tools)
}

/// Returns the warning for a reply of `agent` that has one.
pub(super) fn warning(agent: &Agent) -> Diagnostic {
    let name = &agent.speaker().name;
    let message = format!("`{name}` seems to have written a tool call as text, which was not run");
    Diagnostic::warning(Code::ModelFailed, message).hint(HINT)
}

fn looks_like_a_call(text: &str, tools: &[ToolSpec]) -> bool {
    MARKS.iter().any(|mark| text.contains(mark))
        && tools.iter().any(|tool| names_as_code(text, &tool.name))
}

fn names_as_code(text: &str, tool: &str) -> bool {
    let spellings = [
        format!("\"{tool}\""),
        format!("={tool}>"),
        format!(">{tool}"),
        format!("]{tool}"),
    ];
    spellings.iter().any(|spelling| text.contains(spelling))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_call_is_told_from_prose_about_a_tool() {
        let tools = [ToolSpec {
            name: "Read".to_owned(),
            description: String::new(),
            input_schema: serde_json::Value::Null,
        }];
        for (text, is_call) in [
            (r#"<tool_call>[{"name": "Read", "argum"#, true),
            (r#"{"name": "Read", "parameters": {}}"#, true),
            ("<function=Read><parameter=file_path>a", true),
            ("[TOOL_CALLS]Read[ARGS]{}", true),
            (r#"Read it: I would use "Read" here."#, false),
            (r#"Read this: {"name": "deploy", "arguments": {}}"#, false),
        ] {
            assert_eq!(looks_like_a_call(text, &tools), is_call, "{text}");
        }
    }
}
