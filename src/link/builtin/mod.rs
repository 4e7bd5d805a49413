//! The names that are filled without any file of the user's.

use std::sync::Arc;

use crate::base::name::{NameKey, Scope};
use crate::base::text::lf;
use crate::formats::definition::document::Document;
use crate::formats::definition::{Definition, Home, Kind, Namespace};

/// The agents that Claude Code 2.1.358 has and `skillpm run` lacks. It has `claude-code-guide` only
/// at a terminal, and starts `fork` though it does not list it.
const CLAUDE_CODE_AGENTS: [&str; 4] = ["claude", "claude-code-guide", "fork", "statusline-setup"];

/// The skills that Claude Code offers to the model, which an agent can also preload.
const CLAUDE_CODE_SKILLS: [&str; 13] = [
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

/// The agents that both Claude Code and `skillpm run` have built in.
pub(super) fn agents() -> [Arc<Definition>; 3] {
    [
        agent("general-purpose", include_str!("general-purpose.md")),
        agent("Explore", include_str!("Explore.md")),
        agent("Plan", include_str!("Plan.md")),
    ]
}

fn agent(name: &str, text: &str) -> Arc<Definition> {
    Arc::new(Definition {
        kind: Kind::Agent,
        name: name.to_owned(),
        scope: Scope::Builtin,
        home: Home::Builtin,
        shown: format!("builtin/{name}"),
        document: Document::from_text(lf(text).into_owned()),
    })
}

/// Whether Claude Code has a built-in agent or skill called `name`, which `skillpm run` lacks.
pub(super) fn only_claude_code_has(namespace: Namespace, name: &str) -> bool {
    let names = match namespace {
        Namespace::Agents => &CLAUDE_CODE_AGENTS[..],
        Namespace::Skills => &CLAUDE_CODE_SKILLS[..],
    };
    let wanted = NameKey::new(name);
    names.iter().any(|name| wanted.matches(name))
}
