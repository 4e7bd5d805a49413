//! The things that a user does to a project, and random sequences of them.

use proptest::prelude::*;

/// One thing that a user does, to one of two packages.
#[derive(Clone, Debug)]
pub enum Action {
    Install,
    Remove,
    Update,
    /// Updates to releases that differ only in the line endings or the mode of a script.
    UpdateForm,
    Override,
    Unbind,
    Patch,
    /// Adds a word to this file, where `{}` is the package.
    Write(&'static str),
    /// Edits both generated copies of an overridden agent, and ejects each.
    Eject,
    /// Writes a package in `.claude/skills/`, installs it from there, and removes it.
    InstallFromInside,
    /// Links a package of the user scope into the project.
    LinkIn,
    /// Commits CLAUDE.md as a link to a file outside the project.
    LinkOut,
    /// Makes a private, read-only folder in an installed one.
    Protect,
    /// Has git ignore a folder that packages have.
    Ignore,
    Revoke,
    DamageCache,
    Clone,
    Merge,
}

/// Sequences of actions, each with the name of its package. The commonest actions are listed twice.
pub fn actions() -> impl Strategy<Value = Vec<(Action, &'static str)>> {
    use Action::*;
    let writes = [
        ".claude/skills/{}/agents/{}-agent.md",
        ".claude/skills/{}/notes.md",
        ".claude/agents/{}-agent.md",
        ".claude/agents/my-{}-one.md",
        "CLAUDE.md",
        "skillpm.toml",
    ];
    let all = [
        vec![
            Install, Install, Remove, Update, Update, UpdateForm, Override, Override, Unbind,
            Patch, Clone, Merge,
        ],
        vec![
            Eject,
            InstallFromInside,
            LinkIn,
            LinkOut,
            Protect,
            Ignore,
            Revoke,
            DamageCache,
        ],
        writes.map(Write).to_vec(),
    ];
    let step = (
        prop::sample::select(all.concat()),
        prop::sample::select(&["alpha", "omega"][..]),
    );
    prop::collection::vec(step, 8..20)
}
