//! The parts of a plugin, besides hooks and servers, from which a client may start a program.

use serde_json::Value;

use crate::base::digest::Digest;
use crate::base::format;
use crate::base::path::RelPath;
use crate::base::tree::Tree;
use crate::formats::package::plugin::Plugin;

/// The keys of a plugin's manifest that only describe it, or that are read elsewhere.
const KNOWN_KEYS: [&str; 29] = [
    "$schema",
    "name",
    "displayName",
    "version",
    "description",
    "author",
    "homepage",
    "repository",
    "license",
    "keywords",
    "metadata",
    "category",
    "tags",
    "icon",
    "logo",
    "strict",
    "defaultEnabled",
    "dependencies",
    "skills",
    "agents",
    "commands",
    "outputStyles",
    "workflows",
    "userConfig",
    "hooks",
    "mcpServers",
    "lspServers",
    "themes",
    "source",
];

/// The keys of a plugin's manifest from which Claude Code starts programs.
const PROGRAM_KEYS: [&str; 4] = ["monitors", "experimental", "channels", "settings"];

/// The files of a plugin from which Claude Code starts programs.
const PROGRAM_FILES: [&str; 2] = ["monitors/monitors.json", "settings.json"];

/// Words in the keys that settings usually give a program under.
const PROGRAM_WORDS: [&str; 6] = ["command", "script", "exec", "helper", "hook", "server"];

/// A part of a plugin that skillpm does not run itself, and that a client may.
#[derive(Clone, Debug)]
pub(crate) enum OtherExtension {
    /// Settings that start a program, under their key or file name.
    Program { key: String, value: Value },
    /// The address of a packed MCP server, or of any other settings that are not in the package.
    Bundle(String),
    /// A file in `bin/`.
    OnPath(RelPath),
    /// A key of the manifest that we do not know, and that shows no sign of a program.
    Unknown { key: String, value: Value },
}

/// Returns an extension for each key of a plugin's manifest that may start a program, or is unknown.
pub(super) fn in_manifest(plugin: &Plugin) -> Vec<OtherExtension> {
    let mut others = Vec::new();
    for (key, value) in plugin.fields.clone() {
        if KNOWN_KEYS.contains(&key.as_str()) {
            continue;
        }
        if PROGRAM_KEYS.contains(&key.as_str()) || is_program_key(&key) || has_program_key(&value) {
            others.push(OtherExtension::Program { key, value });
        } else {
            others.push(OtherExtension::Unknown { key, value });
        }
    }
    others
}

/// Returns an extension for each file that starts a program, or that is put on the shell's `PATH`.
pub(super) fn in_files(tree: &Tree) -> Vec<OtherExtension> {
    let mut others = Vec::new();
    for (path, file) in PROGRAM_FILES.iter().filter_map(|path| tree.find(path)) {
        // A client may read what we cannot, so a file that does not parse still counts.
        let value = format::json(&file.bytes, path)
            .unwrap_or_else(|_| Digest::of(&file.bytes).to_string().into());
        others.push(OtherExtension::Program {
            key: path.to_string(),
            value,
        });
    }

    let bin = RelPath::trusted("bin");
    for (path, file) in tree.within(&bin) {
        if file.executable && path.parent() == bin {
            others.push(OtherExtension::OnPath(path.clone()));
        }
    }
    others
}

fn is_program_key(key: &str) -> bool {
    let key = key.to_lowercase();
    // "description" holds the word "script".
    PROGRAM_WORDS.iter().any(|word| key.contains(word)) && !key.contains("description")
}

/// Whether `value` has a key, at any depth, for which [`is_program_key`] holds.
fn has_program_key(value: &Value) -> bool {
    match value {
        Value::Object(fields) => fields
            .iter()
            .any(|(key, value)| is_program_key(key) || has_program_key(value)),
        Value::Array(items) => items.iter().any(has_program_key),
        Value::Null | Value::Bool(_) | Value::Number(_) | Value::String(_) => false,
    }
}
