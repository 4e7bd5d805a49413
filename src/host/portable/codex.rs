//! Codex. An agent is a TOML file, and the only limit on its tools is a read-only sandbox.

use std::collections::BTreeSet;

use crate::formats::tool::BuiltinTool;
use crate::host::dialect::{LOST_MODEL, PortableAgent, Translated};
use crate::host::profile::{HostLayout, HostProfile, ScopedDir, UserDir};

/// The profile of Codex.
pub(in crate::host) const PROFILE: HostProfile = HostProfile {
    dir: ".codex",
    agents_dir: ScopedDir {
        project: ".codex/agents",
        user: UserDir::Home(".codex/agents"),
    },
    first_install_note: Some("Codex loads the agents once the project is trusted"),
    layout: HostLayout::Portable { render_agent },
};

fn render_agent(agent: &PortableAgent) -> Translated {
    let PortableAgent {
        name,
        description,
        prompt,
        model,
        max_turns,
        tool_limit,
    } = agent;

    let mut table = toml::Table::new();
    table.insert("name".into(), (*name).into());
    table.insert("description".into(), description.as_str().into());
    if let Some(limit) = tool_limit
        && !BuiltinTool::all().any(|tool| can_write(tool) && limit.keeps(tool))
    {
        table.insert("sandbox_mode".into(), "read-only".into());
    }
    // Codex leaves out an agent that has no instructions, and does not say so.
    let instructions = if prompt.trim().is_empty() {
        name
    } else {
        prompt.as_str()
    };
    table.insert("developer_instructions".into(), instructions.into());

    let mut lost = BTreeSet::new();
    if model.is_some() {
        lost.insert(LOST_MODEL.to_owned());
    }
    if max_turns.is_some() {
        lost.insert("`maxTurns`".to_owned());
    }

    Translated {
        extension: "toml",
        text: table.to_string(),
        widens_tools: tool_limit.is_some(),
        lost,
    }
}

/// Whether `tool` can change files, and so would not work in a read-only sandbox.
fn can_write(tool: BuiltinTool) -> bool {
    match tool {
        BuiltinTool::Write | BuiltinTool::Edit | BuiltinTool::MultiEdit | BuiltinTool::Bash => true,
        BuiltinTool::Read
        | BuiltinTool::Glob
        | BuiltinTool::Grep
        | BuiltinTool::Ls
        | BuiltinTool::TodoWrite
        | BuiltinTool::Skill
        | BuiltinTool::WebFetch
        | BuiltinTool::TaskStop
        | BuiltinTool::WebSearch
        | BuiltinTool::AskUserQuestion
        | BuiltinTool::Agent
        | BuiltinTool::NotebookRead
        | BuiltinTool::SlashCommand => false,
    }
}
