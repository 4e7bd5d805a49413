//! A package's own overrides and patches, which apply to its dependencies.

mod approvals;
mod disputes;
mod earlier_locks;
mod files;
mod precedence;
mod updates;

use crate::support::*;

const OVERRIDE: &str = "[overrides]\nreviewer = 'strict'";
const PROMPT: &str = ".claude/skills/kit/skills/flow/prompt.md";

/// A world with nothing installed. `kit`, with a prompt and a script, is in a repository.
fn with_kit() -> World {
    let world = World::new();
    let more = [
        file("skills/flow/prompt.md", "ORIGINAL"),
        file("scripts/check.sh", "true"),
    ];
    world.commit("../kit", &kit_with(&more));
    world
}

/// Commits the baseline `name`, which has `rules` for `kit`, and returns its URL.
///
/// Its agent `strict` has that name as its identity.
fn baseline(world: &World, name: &str, rules: &str, more: &[File]) -> String {
    let kit = world.url("../kit");
    let declared = format!("[dependencies]\nkit = {{ git = '{kit}' }}\n{rules}");
    let files = [
        package(name, "1.0.0", &declared),
        agent("strict", "tools: Read", &format!("IDENTITY={name}")),
        file("texts/rules.txt", format!("RULES-OF-{name}")),
    ];
    world.commit(&format!("../{name}"), &[&files, more].concat())
}

/// A world that has installed and approved the baseline `acme`.
fn under(rules: &str) -> World {
    let world = with_kit();
    let url = baseline(&world, "acme", rules, &[]);
    world.ok(&format!("install {url} --yes"));
    world
}
