//! Codex. An agent is a TOML file, and the only limit on its tools is a read-only sandbox.

use std::collections::BTreeSet;

use crate::host::dialect::{
    LOST_BACKGROUND, LOST_MAX_TURNS, LOST_MODEL, PortableAgent, Translated,
};
use crate::host::profile::{HostLayout, HostProfile, ScopedDir, UserDir};

/// The profile of Codex.
pub(in crate::host) const PROFILE: HostProfile = HostProfile {
    dir: ".codex",
    agents_dir: ScopedDir {
        project: ".codex/agents",
        user: UserDir::Home(".codex/agents"),
    },
    first_install_note: Some("if the project has agents, Codex loads them once you trust it"),
    layout: HostLayout::Portable { render_agent },
};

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

    let mut table = toml::Table::new();
    table.insert("name".into(), (*name).into());
    table.insert("description".into(), description.as_str().into());
    if let Some(limit) = tool_limit
        && limit.is_read_only()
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
    if *is_background {
        lost.insert(LOST_BACKGROUND.to_owned());
    }
    if model.is_some() {
        lost.insert(LOST_MODEL.to_owned());
    }
    if max_turns.is_some() {
        lost.insert(LOST_MAX_TURNS.to_owned());
    }

    Translated {
        extension: "toml",
        text: table.to_string(),
        widens_tools: tool_limit.is_some(),
        lost,
    }
}
