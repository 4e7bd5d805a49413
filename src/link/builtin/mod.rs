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

/// The commands that a user types in Claude Code, and that are no skill that a model can call.
const CLAUDE_CODE_COMMANDS: &str = "\
    add-dir agents artifacts autofix-pr batch branch btw bug chrome clear color compact \
    config context continue copy cost debug desktop diff doctor effort exit export \
    extra-usage fast feedback fork goal help hooks ide insights install-github-app \
    install-slack-app keybindings login logout mcp memory mobile model new output-style \
    passes permissions plan plugin plugins pr-comments privacy-settings quit release-notes \
    reload-plugins remote-control remote-env rename reset resume review rewind sandbox \
    schedule settings skills stats status statusline tasks teleport terminal-setup theme \
    todos upgrade usage vim voice workflows";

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

/// Whether `/name` is one of the commands that Claude Code has for its user, such as `/clear`.
pub(crate) fn is_claude_code_command(name: &str) -> bool {
    let wanted = NameKey::new(name);
    let mut commands = CLAUDE_CODE_COMMANDS.split_whitespace();
    commands.any(|command| wanted.matches(command))
}
