//! What Copilot does not take of the skills, hooks and servers that it shares with Claude Code.

use std::collections::BTreeMap;

use crate::base::name::Scope;
use crate::formats::definition::{Field, Kind};
use crate::formats::package::Package;
use crate::formats::package::extension::Hook;
use crate::host::losses::Losses;
use crate::link::Linked;

/// The events of Claude Code's that Copilot has under the same name.
const EVENTS: [&str; 11] = [
    "SessionStart",
    "SessionEnd",
    "UserPromptSubmit",
    "PreToolUse",
    "PostToolUse",
    "PostToolUseFailure",
    "PermissionRequest",
    "Notification",
    "PreCompact",
    "Stop",
    "SubagentStop",
];

/// The fields of a skill that limit it or change how it runs, and that Copilot does not have.
const LOST_SKILL_FIELDS: [Field; 4] = [
    Field::DisallowedTools,
    Field::Context,
    Field::Model,
    Field::Hooks,
];

/// Notes what the project's packages and skills lose.
pub(super) fn note_all(linked: &Linked, losses: &mut Losses) {
    for member in linked.members() {
        note_package(&member.package, losses);
    }

    let mut namesakes = BTreeMap::<_, Vec<_>>::new();
    for skill in linked.in_effect(Scope::Project) {
        if skill.kind == Kind::Agent {
            continue;
        }
        for field in LOST_SKILL_FIELDS {
            if skill.document.has(field) {
                losses.add(format!("`{field}` in a skill"), &skill.name);
            }
        }
        let same_name = namesakes.entry(skill.name.clone()).or_default();
        same_name.push(skill.qualified());
    }

    namesakes.retain(|_, skills| skills.len() > 1);
    for name in namesakes.values().flatten() {
        losses.add("skills of one name, of which it loads one", name);
    }
}

fn note_package(package: &Package, losses: &mut Losses) {
    let name = package.name.as_str();
    for hook in &package.extensions.hooks {
        if let Some(feature) = lost_feature(hook) {
            losses.add(feature, name);
        }
    }
    let capabilities = package.capabilities();
    if capabilities.iter().any(|one| one.mentions("PLUGIN_DATA}")) {
        losses.add("the variable for a plugin's data folder", name);
    }
}

fn lost_feature(hook: &Hook) -> Option<String> {
    if !EVENTS.contains(&hook.event.as_str()) {
        Some(format!("a hook on `{}`", hook.event))
    } else if hook.kind != "command" {
        Some(format!("a hook of type `{}`", hook.kind))
    } else if hook.args.is_some() || hook.condition.is_some() || hook.on_failure.is_some() {
        Some("a hook's `args`, `if` and `onFailure`".to_owned())
    } else {
        None
    }
}
