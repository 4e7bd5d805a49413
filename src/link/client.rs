//! The names that Claude Code fills by itself. `skillpm run` has nothing under them.

use crate::base::name::is_same_name;
use crate::formats::definition::Namespace;

/// The agents of Claude Code 2.1.358, less those in `builtin/`. It has `claude-code-guide` only at a
/// terminal, and starts `fork` though it does not list it.
const AGENTS: [&str; 4] = ["claude", "claude-code-guide", "fork", "statusline-setup"];

/// The skills that it offers to the model, which an agent can also preload.
const SKILLS: [&str; 13] = [
    "claude-api",
    "code-review",
    "dataviz",
    "fewer-permission-prompts",
    "init",
    "keybindings-help",
    "loop",
    "plugin-authoring",
    "run",
    "security-review",
    "simplify",
    "update-config",
    "workflow-authoring",
];

/// Whether Claude Code has an agent or skill of its own called `name`.
pub(super) fn has(space: Namespace, name: &str) -> bool {
    let names = match space {
        Namespace::Agents => &AGENTS[..],
        Namespace::Skills => &SKILLS[..],
    };
    names.iter().any(|own| is_same_name(own, name))
}
