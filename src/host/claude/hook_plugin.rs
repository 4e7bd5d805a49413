//! The generated plugin that installs the `PreToolUse` hook.

use serde_json::json;

use crate::base::format;
use crate::base::name::{LINK_PLUGIN, Scope};
use crate::base::path::RelPath;
use crate::base::tree::{File, Tree};
use crate::formats::definition::Namespace;
use crate::formats::package::extension::LINK_HOOK_COMMAND;
use crate::formats::package::plugin;
use crate::host::git_files::protect_from_git;
use crate::link::{BindingRule, Linked};

/// How long the client waits for a step's check: a little longer than its `verify` may take.
const CHECK_TIMEOUT_SECONDS: u32 = 1860;

/// Whether the hook might have to redirect any call in `scope`. It does so where a name means
/// something other than its package's own definition. The scripts of flows need it too.
pub(super) fn is_needed(linked: &Linked, scope: Scope) -> bool {
    let manifest = &linked.layer(scope).manifest;
    if manifest.project.enforce_flows
        || !manifest.overrides.is_empty()
        || !manifest.slots.is_empty()
    {
        return true;
    }
    let mut packages = linked.layer(scope).packages.iter();
    if packages
        .any(|package| package.baseline.is_in_force() && !package.manifest().overrides.is_empty())
    {
        return true;
    }

    for binding in linked.bindings() {
        // Any project may replace a user's agent, and only the hook can see that project.
        let is_replaceable =
            scope == Scope::User && binding.resolution.namespace == Namespace::Agents;
        if is_replaceable || binding.resolution.rule != BindingRule::Package {
            return true;
        }
    }
    false
}

/// The plugin's name in `scope`. Under one name, the user's plugin would hide the project's.
pub(super) fn name(scope: Scope) -> String {
    if scope == Scope::User {
        format!("{LINK_PLUGIN}-user")
    } else {
        LINK_PLUGIN.to_owned()
    }
}

/// The plugin's files in `scope`.
pub(super) fn files(linked: &Linked, scope: Scope) -> Tree {
    let manifest = json!({
        "name": name(scope),
        "description": "Sends agent and skill calls to the definitions that skillpm chose",
    });
    let mut groups = vec![json!({
        "matcher": "Agent|Skill",
        "hooks": [{"type": "command", "command": LINK_HOOK_COMMAND}],
    })];
    if linked.layer(scope).manifest.project.enforce_flows {
        groups.push(json!({
            "matcher": "Workflow|StructuredOutput",
            "hooks": [{
                "type": "command",
                "command": LINK_HOOK_COMMAND,
                "timeout": CHECK_TIMEOUT_SECONDS,
            }],
        }));
    }
    let hooks = json!({"hooks": {"PreToolUse": groups}});

    let mut tree = Tree::default();
    for (path, json) in [(plugin::FILE, manifest), ("hooks/hooks.json", hooks)] {
        tree.insert(RelPath::trusted(path), File::plain(format::to_json(&json)));
    }
    protect_from_git(None, &mut tree);
    tree
}
