//! The `plugin.json` with which Claude Code loads just what `list` shows, under the same names.

use serde_json::Value;

use super::metadata::{self, PlacedDefinition};
use crate::base::code::Code;
use crate::base::diagnostic::Diagnostic;
use crate::base::format;
use crate::base::path::RelPath;
use crate::base::tree::{File, Tree};
use crate::formats::definition::Kind;
use crate::formats::package::plugin::{self, Fields};
use crate::formats::package::{Package, agent_plugin};

/// Puts the `plugin.json` of `package` in `tree`. The author's file is kept if it says the same.
pub(super) fn write(package: &Package, placed: &[PlacedDefinition], tree: &mut Tree) {
    let fields = fields(package, placed);
    let mut file = File::plain(format::to_json(&fields));
    if let Some((path, authors_file)) = package.tree.find(plugin::FILE) {
        // Its name may be in another letter case.
        tree.remove(path);
        let authors_fields = serde_json::from_slice::<Fields>(&authors_file.bytes);
        if authors_fields.is_ok_and(|authors_fields| authors_fields == fields) {
            file = authors_file.clone();
        }
    }
    tree.insert(RelPath::trusted(plugin::FILE), file);
}

/// The author's fields, corrected for the package as it is installed.
fn fields(package: &Package, placed: &[PlacedDefinition]) -> Fields {
    let mut fields = match &package.metadata.plugin {
        Some(plugin) => plugin.fields.clone(),
        None => Fields::new(),
    };
    fields.insert("name".into(), package.name.as_str().into());
    if let Some(version) = &package.version {
        let version = version.to_string();
        fields.entry("version").or_insert(version.into());
    }
    let description = package.metadata.description();
    if !description.is_empty() {
        fields.entry("description").or_insert(description.into());
    }

    // The client would look for dependencies in a marketplace.
    fields.shift_remove("dependencies");
    // Every command has been moved to the default directory.
    fields.shift_remove("commands");
    set_paths(&mut fields, "skills", &skills_to_list(placed));
    let agents = agents_to_list(package, &fields, placed);
    set_paths(&mut fields, "agents", &agents);

    // The client loads the default file by itself, and refuses a manifest that names it again.
    for key in ["hooks", "mcpServers", "lspServers"] {
        let path = fields.get(key).and_then(Value::as_str);
        if path.is_some_and(|path| path.trim_start_matches("./") == "hooks/hooks.json") {
            fields.shift_remove(key);
        }
    }

    add_agent_plugin_servers(package, &mut fields);
    metadata::write(package, placed, &mut fields);
    fields
}

/// Declares the servers of an Agent Plugin, whose `mcp.json` the client ignores.
fn add_agent_plugin_servers(package: &Package, fields: &mut Fields) {
    let mut servers = Fields::new();
    for (name, server) in &package.extensions.servers {
        if server.is_of_agent_plugin {
            servers.insert(name.clone(), agent_plugin::claude_settings(server));
        }
    }
    if servers.is_empty() {
        return;
    }

    match fields.get_mut("mcpServers") {
        Some(Value::Array(others)) => others.push(servers.into()),
        Some(other) => *other = Value::Array(vec![other.take(), servers.into()]),
        None => drop(fields.insert("mcpServers".into(), servers.into())),
    }
}

/// A warning for each server of an Agent Plugin that needs a `cwd`, which the client ignores.
pub(super) fn misplaced_servers(package: &Package) -> Vec<Diagnostic> {
    let mut warnings = Vec::new();
    for (name, server) in &package.extensions.servers {
        if agent_plugin::needs_its_directory(server, &package.tree) {
            let message = format!(
                "Claude Code starts the server `{name}` of `{}` in the project, and not where it asks",
                package.name
            );
            let hint = "in its `mcp.json`, start each path with `${PLUGIN_ROOT}/`";
            warnings.push(Diagnostic::warning(Code::HostLimitation, message).hint(hint));
        }
    }
    warnings
}

/// The directories of the skills that are not directly in `skills/`.
fn skills_to_list(placed: &[PlacedDefinition]) -> Vec<RelPath> {
    placed
        .iter()
        .filter(|definition| definition.kind == Kind::Skill)
        .map(|skill| skill.path.parent())
        .filter(|directory| directory.parent().as_str() != "skills")
        .collect()
}

/// The files of all the agents, unless the client would find them all under the right names.
fn agents_to_list(package: &Package, fields: &Fields, placed: &[PlacedDefinition]) -> Vec<RelPath> {
    let agents: Vec<_> = placed
        .iter()
        .filter(|definition| definition.kind == Kind::Agent)
        .map(|agent| agent.path.clone())
        .collect();

    // By default a subdirectory becomes part of the name, which only a plugin's author intends.
    let has_nested_names = package.metadata.plugin.is_some() && !fields.contains_key("agents");
    let are_found_by_default = agents.iter().all(|path| {
        path.parent().as_str() == "agents"
            || (has_nested_names && path.as_str().starts_with("agents/"))
    });
    if are_found_by_default {
        Vec::new()
    } else {
        agents
    }
}

/// Sets `key` to `paths`, or removes it if there are none. The author's order of them is kept.
fn set_paths(fields: &mut Fields, key: &str, paths: &[RelPath]) {
    if paths.is_empty() {
        fields.shift_remove(key);
        return;
    }

    let wanted: Vec<Value> = paths
        .iter()
        .map(|path| format!("./{path}").into())
        .collect();
    if let Some(Value::Array(written)) = fields.get(key)
        && written.len() == wanted.len()
        && wanted.iter().all(|path| written.contains(path))
    {
        return;
    }
    fields.insert(key.to_owned(), wanted.into());
}
