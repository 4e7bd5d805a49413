//! What a repository's own files ask to be allowed: its definitions, flows, patches and settings.

use std::collections::BTreeSet;
use std::path::Path;

use super::scripts;
use super::subject::TrustSubject;
use crate::base::digest::Digest;
use crate::base::name::Scope;
use crate::formats::definition::document::Document;
use crate::formats::definition::{Field, Home, Kind};
use crate::formats::package::capability::{self, Capability, CapabilityKind};
use crate::link::{Layer, Linked};
use crate::project::Project;
use crate::project::client::{ClientSettings, SettingsFile};

/// The permission modes that allow nothing without asking.
const CAUTIOUS_MODES: [&str; 3] = ["default", "plan", "dontAsk"];

/// Returns the project's own files as one subject, or `None` if they have no capability.
pub(super) fn subject(
    project: &Project,
    linked: &Linked,
    client: &ClientSettings,
) -> Option<TrustSubject> {
    let mut capabilities = of_layer(linked.layer(Scope::Project));
    for (name, server) in &client.servers {
        capabilities.extend(capability::of_server(
            CapabilityKind::McpServer,
            name,
            server,
        ));
    }
    for file in client.of_scope(Scope::Project) {
        capabilities.extend(of_settings(file));
    }
    if capabilities.is_empty() {
        return None;
    }

    let skill_dirs = dirs_of_skills_with_hooks(linked.layer(Scope::Project));
    let key = approval_key(project, &capabilities, client);
    let capabilities = capabilities
        .into_iter()
        .map(|capability| scripts::cover(capability, &project.files, &project.root, &skill_dirs))
        .collect();
    Some(TrustSubject {
        package: None,
        capabilities,
        key,
    })
}

fn dirs_of_skills_with_hooks(layer: &Layer) -> Vec<&Path> {
    let mut dirs = Vec::new();
    for definition in &layer.own {
        if definition.kind == Kind::Skill
            && definition.document.has(Field::Hooks)
            && let Home::File(path) = &definition.home
        {
            dirs.extend(path.parent());
        }
    }
    dirs
}

fn of_layer(layer: &Layer) -> BTreeSet<Capability> {
    let mut capabilities = capability::of_flows(&layer.manifest.flows);
    for definition in &layer.own {
        capabilities.extend(capability::of_definition(definition));
    }
    // Applied to an empty document, a patch shows only what it adds.
    for patch in layer.manifest.patches.values() {
        let empty = Document::from_text(String::new());
        capabilities.extend(capability::of_skill(&layer.patched(&empty, patch)));
    }
    capabilities
}

/// Returns what a settings file for Claude Code would run or allow.
fn of_settings(file: &SettingsFile) -> Vec<Capability> {
    let mut capabilities = Vec::from_iter(capability::of_own_hooks(&file.hooks));
    for rule in &file.permissions.allow {
        capabilities.push(of_allow_rule(rule));
    }
    for directory in &file.permissions.additional_directories {
        capabilities.push(Capability::of_directory(directory));
    }
    for (name, value) in &file.env {
        capabilities.push(Capability::of_variable(name, value));
    }
    if let Some(mode) = &file.permissions.default_mode
        && !CAUTIOUS_MODES.contains(&mode.as_str())
    {
        capabilities.push(of_mode(mode));
    }
    capabilities
}

/// Returns the capability that a rule in `permissions.allow` stands for.
pub(super) fn of_allow_rule(rule: &str) -> Capability {
    Capability::plain(CapabilityKind::Setting, format!("allow {rule}"))
}

/// Returns the capability that a `permissions.defaultMode` stands for.
pub(super) fn of_mode(mode: &str) -> Capability {
    Capability::plain(CapabilityKind::Setting, format!("defaultMode {mode}"))
}

/// Returns the name of the approval's file, which changes when the approval should lapse.
fn approval_key(
    project: &Project,
    capabilities: &BTreeSet<Capability>,
    client: &ClientSettings,
) -> Digest {
    // The same words, such as `make test`, mean something else in another repository.
    let root = project.files.in_checkout(&project.root);
    let mut covered = vec![root.display().to_string()];
    covered.extend(capability::lines_in_v1(capabilities));
    // A server's variables are not shown, as they may be secrets, but they decide what it does.
    for server in client.servers.values() {
        covered.extend(server.env.values().cloned());
        covered.extend(server.headers.values().cloned());
    }
    Digest::of_parts(covered)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn only_a_setting_that_allows_more_needs_approval() {
        for (permissions, expected) in [
            (json!({"allow": ["Bash(make:*)", "Edit"]}), 2),
            (json!({"defaultMode": "acceptEdits"}), 1),
            (json!({"defaultMode": "aModeOfTheFuture"}), 1),
            (json!({"defaultMode": "plan"}), 0),
            (json!({"deny": ["Bash"], "ask": ["Edit"]}), 0),
        ] {
            let file = serde_json::from_value(json!({"permissions": permissions})).unwrap();
            assert_eq!(of_settings(&file).len(), expected, "{permissions}");
        }
    }
}
