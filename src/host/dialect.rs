//! What a portable host is given to translate an agent into its own format, and what it gives back.

use std::collections::BTreeSet;

use super::tool_limit::ToolLimit;
use crate::formats::definition::{AgentSettings, Definition};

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
            // Each host decides by itself how to run an agent.
            is_background: _,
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
