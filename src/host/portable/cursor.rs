//! Cursor, as its documentation has it. An agent is a Markdown file, whose only limit is `readonly`.

use std::collections::BTreeSet;

use serde_json::json;

use crate::formats::definition::document;
use crate::host::dialect::{LOST_MAX_TURNS, LOST_MODEL, PortableAgent, Translated};
use crate::host::profile::{HostLayout, HostProfile, ScopedDir, UserDir};
use crate::host::tool_limit::ToolLimit;

/// The profile of Cursor.
pub(in crate::host) const PROFILE: HostProfile = HostProfile {
    dir: ".cursor",
    agents_dir: ScopedDir {
        project: ".cursor/agents",
        user: UserDir::Home(".cursor/agents"),
    },
    first_install_note: None,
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

    let mut fields = vec![("name", json!(name)), ("description", json!(description))];
    if tool_limit.as_ref().is_some_and(ToolLimit::is_read_only) {
        fields.push(("readonly", json!(true)));
    }
    if *is_background {
        fields.push(("is_background", json!(true)));
    }

    let mut lost = BTreeSet::new();
    if model.is_some() {
        lost.insert(LOST_MODEL.to_owned());
    }
    if max_turns.is_some() {
        lost.insert(LOST_MAX_TURNS.to_owned());
    }

    Translated {
        extension: "md",
        text: document::compose(fields, prompt),
        widens_tools: tool_limit.is_some(),
        lost,
    }
}
