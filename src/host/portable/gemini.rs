//! Gemini CLI. An agent is a Markdown file with a strict schema, and lists the tools that it has.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use regex::Regex;
use serde_json::json;

use crate::base::digest::Digest;
use crate::formats::definition::document;
use crate::formats::tool::BuiltinTool;
use crate::host::dialect::{LOST_BACKGROUND, LOST_MODEL, PortableAgent, Translated};
use crate::host::profile::{HostLayout, HostProfile, ScopedDir, UserDir};

/// The profile of Gemini CLI.
pub(in crate::host) const PROFILE: HostProfile = HostProfile {
    dir: ".gemini",
    agents_dir: ScopedDir {
        project: ".gemini/agents",
        user: UserDir::Home(".gemini/agents"),
    },
    first_install_note: Some("Gemini CLI asks you to approve each agent"),
    layout: HostLayout::Portable { render_agent },
};

/// What Gemini CLI takes for an input in an agent's prompt. It fails the agent for want of one.
static TEMPLATE_INPUT: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"\$\{([A-Za-z0-9_]+)\}").expect("the pattern is valid"));

fn render_agent(agent: &PortableAgent) -> Translated {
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

    // Gemini CLI rejects such a name. Skills still use it, so the model must find it somewhere.
    if !name.is_ascii() {
        fields = vec![
            ("name", json!(format!("agent-{}", Digest::of(name).short()))),
            ("description", json!(format!("`{name}`: {description}"))),
        ];
        lost.insert("a name that is not ASCII (it goes in the description)".to_owned());
    }
    // It has no escape of its own, so this is Markdown's.
    let escaped_prompt = TEMPLATE_INPUT.replace_all(prompt, r"$$\{$1}");
    if escaped_prompt != *prompt {
        lost.insert(r"`${NAME}` in a prompt (it is written `$\{NAME}`)".to_owned());
    }

    if *is_background {
        lost.insert(LOST_BACKGROUND.to_owned());
    }
    if model.is_some() {
        lost.insert(LOST_MODEL.to_owned());
    }
    if let Some(turns) = max_turns {
        fields.push(("max_turns", json!(turns)));
    }
    if let Some(limit) = tool_limit {
        fields.push(("tools", json!(limit.kept_names(tool_name))));
        lost.extend(limit.lost_tools(tool_name));
        widens_tools = !limit.narrowed_names(tool_name).is_empty();
    }

    Translated {
        extension: "md",
        text: document::compose(fields, &escaped_prompt),
        widens_tools,
        lost,
    }
}

/// Gemini CLI's name for `tool`, if an agent can be given it there.
fn tool_name(tool: BuiltinTool) -> Option<&'static str> {
    match tool {
        BuiltinTool::Read => Some("read_file"),
        BuiltinTool::Glob => Some("glob"),
        BuiltinTool::Grep => Some("grep_search"),
        BuiltinTool::Ls => Some("list_directory"),
        BuiltinTool::TodoWrite => Some("write_todos"),
        BuiltinTool::Skill => Some("activate_skill"),
        BuiltinTool::Write => Some("write_file"),
        BuiltinTool::Edit | BuiltinTool::MultiEdit => Some("replace"),
        BuiltinTool::Bash => Some("run_shell_command"),
        BuiltinTool::WebFetch => Some("web_fetch"),
        BuiltinTool::WebSearch => Some("google_web_search"),
        BuiltinTool::AskUserQuestion
        | BuiltinTool::Agent
        | BuiltinTool::NotebookRead
        | BuiltinTool::SlashCommand
        | BuiltinTool::TaskStop => None,
    }
}
