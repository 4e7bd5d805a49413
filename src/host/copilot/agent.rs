//! An agent in Copilot's form. Its only limit is a list of whole tools.
//!
//! Copilot ignores `disallowedTools`, reads a rule with a pattern as no tool, and gives both of its
//! editing tools for either name.

use std::collections::BTreeSet;

use serde_json::json;

use crate::formats::definition::document;
use crate::formats::tool::BuiltinTool;
use crate::host::dialect::{
    LOST_BACKGROUND, LOST_MAX_TURNS, LOST_MODEL, PortableAgent, Translated,
};
use crate::host::tool_limit::ToolLimit;

/// Translates `agent` with every tool that it may use at all.
pub(super) fn render_agent(agent: &PortableAgent) -> Translated {
    translate(agent, &BTreeSet::new())
}

/// Translates `agent` without the tools named in `withheld`.
pub(super) fn translate(agent: &PortableAgent, withheld: &BTreeSet<&str>) -> Translated {
    let PortableAgent {
        name,
        description,
        prompt,
        model,
        max_turns,
        is_background,
        tool_limit,
    } = agent;
    let mut fields = vec![("name", json!(name)), ("description", json!(description))];
    let mut lost = BTreeSet::new();
    let mut widens_tools = false;

    if model.is_some() {
        lost.insert(LOST_MODEL.to_owned());
    }
    if max_turns.is_some() {
        lost.insert(LOST_MAX_TURNS.to_owned());
    }
    if *is_background {
        lost.insert(LOST_BACKGROUND.to_owned());
    }
    if let Some(limit) = tool_limit {
        fields.push(("tools", json!(&limit.kept_names(tool_name) - withheld)));
        lost.extend(limit.lost_tools(tool_name));
        widens_tools = !wider_tools(limit).is_subset(withheld);
    }

    Translated {
        extension: "md",
        text: document::compose(fields, prompt),
        widens_tools,
        lost,
    }
}

/// The tools that `limit` keeps in part, and that Copilot can only give whole.
pub(super) fn wider_tools(limit: &ToolLimit) -> BTreeSet<&'static str> {
    let mut tools = limit.narrowed_names(tool_name);
    if limit.splits_editing() {
        tools.extend(tool_name(BuiltinTool::Edit));
    }
    tools
}

/// The name under which Copilot takes `tool` in a list, if it has such a tool.
fn tool_name(tool: BuiltinTool) -> Option<&'static str> {
    match tool {
        BuiltinTool::Read
        | BuiltinTool::Glob
        | BuiltinTool::Grep
        | BuiltinTool::TodoWrite
        | BuiltinTool::Skill
        | BuiltinTool::Bash
        | BuiltinTool::WebFetch
        | BuiltinTool::WebSearch
        | BuiltinTool::Agent => Some(tool.name()),
        BuiltinTool::Write | BuiltinTool::Edit | BuiltinTool::MultiEdit => Some("Edit"),
        BuiltinTool::Ls
        | BuiltinTool::AskUserQuestion
        | BuiltinTool::NotebookRead
        | BuiltinTool::SlashCommand
        | BuiltinTool::TaskStop => None,
    }
}
