//! What a portable host is given to translate an agent into its own format, and what it gives back.

use std::collections::BTreeSet;

use super::tool_limit::ToolLimit;
use crate::formats::definition::document::Document;
use crate::formats::definition::{AgentSettings, Definition};
use crate::link::Linked;

/// Translates an agent for one host.
pub(super) type RenderAgent = fn(&PortableAgent) -> Translated;

/// An agent, reduced to what any portable host might express.
pub(super) struct PortableAgent<'a> {
    /// A name that is safe as a file name, and has no package prefix.
    pub(super) name: &'a str,
    /// It is never empty.
    pub(super) description: String,
    /// The agent's body, and then the skills that it preloads.
    pub(super) prompt: String,
    /// The Claude model that it asks for, unless it inherits one.
    pub(super) model: Option<&'a str>,
    pub(super) max_turns: Option<u32>,
    pub(super) is_background: bool,
    /// `None` if it may use every tool.
    pub(super) tool_limit: Option<ToolLimit<'a>>,
}

impl<'a> PortableAgent<'a> {
    /// The agent `definition`, to be installed as `name` with `prompt`.
    pub(super) fn new(name: &'a str, definition: &'a Definition, prompt: String) -> Self {
        // Every setting is named here, so that a new one cannot be dropped unnoticed.
        let AgentSettings {
            tools,
            disallowed_tools,
            max_turns,
            // These two are in `prompt` already.
            skills: _,
            initial_prompt: _,
            is_background,
            // No host has this, and `Losses` names it.
            omits_claude_md: _,
        } = definition.agent();

        let mut description = definition.description();
        if description.is_empty() {
            name.clone_into(&mut description);
        }
        Self {
            name,
            description,
            prompt,
            model: definition.model().filter(|model| *model != "inherit"),
            max_turns: *max_turns,
            is_background: *is_background,
            tool_limit: ToolLimit::new(tools.as_deref(), disallowed_tools),
        }
    }
}

/// An agent's file in one host's format.
pub(super) struct Translated {
    pub(super) extension: &'static str,
    pub(super) text: String,
    /// Whether the host would give the agent tools that its definition withholds.
    pub(super) widens_tools: bool,
    /// Whatever else did not carry over, each as a phrase for a warning.
    pub(super) lost: BTreeSet<String>,
}

/// How a warning names the loss of an agent's model.
pub(super) const LOST_MODEL: &str = "an agent's `model`";
/// How a warning names the loss of an agent's limit on turns.
pub(super) const LOST_MAX_TURNS: &str = "`maxTurns`";
/// How a warning names the loss of an agent's running in the background.
pub(super) const LOST_BACKGROUND: &str = "`background`";
/// How a warning names the loss of a tool limit that the manifest accepts.
pub(super) const LOST_LIMIT: &str = "the tool limit (accepted)";

/// The body of `document`, a text of `agent`, and then its preloaded skills, since no such host preloads.
pub(super) fn prompt(linked: &Linked, agent: &Definition, document: &Document) -> String {
    let mut prompt = document.body().trim().to_owned();
    for skill in linked.preloaded_skills(agent) {
        prompt.push_str("\n\n");
        prompt.push_str(skill.document.body().trim());
    }
    prompt.push('\n');
    prompt
}
