//! The `PreToolUse` hook: the plugin that carries it, and its answer to one call.

use serde_json::{Value, json};

use super::claude::filed_under;
use crate::base::format;
use crate::base::name::{LINK_PLUGIN, QualifiedName, Scope};
use crate::base::path::RelPath;
use crate::base::tree::{File, Tree};
use crate::formats::definition::{Home, Kind, Namespace};
use crate::formats::package::plugin;
use crate::link::Linked;
use crate::link::resolution::{Outcome, Resolution, Rule};

/// Silent where skillpm is absent, or is the unrelated npm tool of that name: the files still bind.
const COMMAND: &str = "command -v skillpm >/dev/null 2>&1 && skillpm hook || true";

/// The generated plugin's folder name and files, if the scope needs one.
pub(super) fn plugin(linked: &Linked, scope: Scope) -> Option<(String, Tree)> {
    let needs_hook = |binding: crate::link::Binding| {
        // Any project may replace a user's agent, and only the hook can see that project.
        let replaceable = scope == Scope::User && binding.resolution.space == Namespace::Agents;
        replaceable || binding.resolution.rule != Rule::Package
    };
    let manifest = &linked.layer(scope).manifest;
    if manifest.overrides.is_empty()
        && manifest.slots.is_empty()
        && !linked.bindings().any(needs_hook)
    {
        return None;
    }
    // The client lets a user's plugin hide a project's of the same name.
    let name = if scope == Scope::User {
        format!("{LINK_PLUGIN}-user")
    } else {
        LINK_PLUGIN.to_owned()
    };
    let files = [
        (
            plugin::FILE,
            json!({
                "name": name,
                "description": "Sends agent and skill calls to the definitions that skillpm chose",
            }),
        ),
        (
            "hooks/hooks.json",
            json!({"hooks": {"PreToolUse": [{"matcher": "Agent|Skill", "hooks": [{"type": "command", "command": COMMAND}]}]}}),
        ),
    ];
    Some((
        name,
        files
            .into_iter()
            .map(|(path, json)| (RelPath::trusted(path), File::plain(format::to_json(&json))))
            .collect(),
    ))
}

/// A call of the `Agent` or `Skill` tool.
pub(crate) struct Call<'a> {
    pub(crate) space: Namespace,
    pub(crate) name: &'a str,
    field: &'static str,
    event: &'a Value,
}

impl<'a> Call<'a> {
    /// `None` for any other event.
    pub(crate) fn of(event: &'a Value) -> Option<Self> {
        let input = &event["tool_input"];
        match event["tool_name"].as_str()? {
            "Agent" | "Task" => {
                let name = input["subagent_type"].as_str().unwrap_or("general-purpose");
                Some(Self {
                    space: Namespace::Agents,
                    name,
                    field: "subagent_type",
                    event,
                })
            }
            "Skill" => Some(Self {
                space: Namespace::Skills,
                name: input["skill"].as_str()?,
                field: "skill",
                event,
            }),
            _ => None,
        }
    }

    /// What to print for the client. `None` lets the call go on as it is.
    pub(crate) fn answer(&self, linked: &Linked, resolution: &Resolution) -> Option<Value> {
        let prefix = QualifiedName::parse(self.name.trim_start_matches('/')).package;
        // The `git` of a nested command such as `git:sync` is part of its name, and no plugin's.
        let is_foreign = prefix.is_some_and(|prefix| linked.member(prefix).is_none())
            && QualifiedName::parse(&resolution.name).is_bare();

        let winner = match &resolution.outcome {
            Outcome::Bound(winner) => winner,
            Outcome::Main => {
                return Some(deny(&format!(
                    "No agent fills `{}` in this project. Do its work yourself.",
                    resolution.name
                )));
            }
            // The client may know names that we do not, from plugins that it installed itself.
            Outcome::Unbound | Outcome::Ambiguous(_) if !resolution.is_slot => return None,
            Outcome::Broken(_) if is_foreign && !resolution.rule.is_override() => return None,
            _ => {
                let problem = linked.explain(
                    resolution,
                    &format!("the call is to the {} `{}`", self.space, resolution.name),
                );
                return Some(deny(&format!(
                    "skillpm: {problem}\nStop, and tell the user. Do not stand in for it."
                )));
            }
        };
        if is_foreign && !resolution.rule.is_override() {
            return None;
        }
        if winner.kind == Kind::Agent
            && resolution.rule == Rule::Discovery
            && self.event["agent_type"] == winner.name.as_str()
        {
            return Some(deny(&format!(
                "You are `{}` in this project. Do the work yourself.",
                resolution.name
            )));
        }
        let is_the_clients =
            matches!(&winner.home, Home::File(path) if path.iter().any(|part| part == ".claude"));
        if winner.scope == Scope::Managed && !is_the_clients {
            return Some(deny(&format!(
                "`{}` is managed in `{}`, which only `skillpm run` loads. Stop, and tell the user.",
                winner.name, winner.shown
            )));
        }
        // Only the file under the called name holds a patch, or a winner whose own file holds another by now.
        let keeps_its_name = winner.package().is_none()
            || linked
                .resolve(self.space, &winner.qualified(), None)
                .winner()
                .is_some_and(|it| it.is(winner));
        let needs_file = !resolution.patches.is_empty() || !keeps_its_name;
        let filed = filed_under(linked, resolution).filter(|_| needs_file && !resolution.varies);
        let address = filed.unwrap_or_else(|| winner.qualified());
        let mut input = self.event["tool_input"].as_object()?.clone();
        input.insert(self.field.to_owned(), address.as_str().into());
        (address != self.name)
            .then(|| json!({"hookSpecificOutput": {"hookEventName": "PreToolUse", "updatedInput": input}}))
    }
}

pub(crate) fn deny(reason: &str) -> Value {
    json!({"hookSpecificOutput": {"hookEventName": "PreToolUse", "permissionDecision": "deny", "permissionDecisionReason": reason}})
}
