//! What a plugin gains and loses for Copilot, and the marketplace that lists the plugins.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use crate::base::format;
use crate::base::path::RelPath;
use crate::base::tree::{File, Tree};
use crate::formats::copilot_settings::MARKETPLACE;
use crate::formats::package::extension::Extensions;
use crate::formats::package::plugin::{self, Fields};
use crate::formats::package::{Package, agent_plugin};
use crate::host::git_files::protect_from_git;

/// A plugin's directory that Claude Code ignores, and whose manifest Copilot reads first.
const OWN_DIR: &str = ".plugin";

/// The marketplace's directory, beside the plugins.
pub(super) const MARKETPLACE_DIR: &str = ".github";

/// The keys of Claude Code's manifest that Copilot gets too.
const SHARED_KEYS: [&str; 7] = [
    "name",
    "version",
    "description",
    "skills",
    "hooks",
    "mcpServers",
    "lspServers",
];

/// The files from which Copilot starts programs, and Claude Code does not.
const PROGRAM_FILES: [&str; 4] = [
    "hooks.json",
    "lsp.json",
    ".github/mcp.json",
    ".github/lsp.json",
];

/// Whether the file at `path` in a plugin is one that skillpm writes for Copilot.
pub(in crate::host) fn is_generated(path: &RelPath) -> bool {
    path.parts().next() == Some(OWN_DIR)
}

/// Gives `tree`, which is Claude Code's plugin for `package`, a manifest for Copilot and `agents`.
///
/// Returns the files that it took out, because nobody has approved the programs in them.
pub(super) fn adapt(
    package: &Package,
    agents: BTreeMap<String, String>,
    tree: &mut Tree,
) -> Vec<RelPath> {
    let mut fields = claude_manifest(tree);
    fields.retain(|key, _| SHARED_KEYS.contains(&key.as_str()));

    let mut unapproved = Vec::new();
    for (path, _) in PROGRAM_FILES.iter().filter_map(|path| tree.find(path)) {
        if !fields.values().any(|value| names_file(value, path)) {
            unapproved.push(path.clone());
        }
    }

    // The author's own manifests for Copilot could name any program.
    let mut unwanted = unapproved.clone();
    for path in tree.paths() {
        let top = path.parts().next().unwrap_or_default();
        if top.eq_ignore_ascii_case(OWN_DIR) {
            unwanted.push(path.clone());
        }
    }
    if agent_plugin::has_manifest(&package.tree) {
        unwanted.extend(tree.find(agent_plugin::FILE).map(|(path, _)| path.clone()));
    }
    for path in &unwanted {
        tree.remove(path);
    }

    for (stem, text) in agents {
        let path = RelPath::trusted(format!("{OWN_DIR}/agents/{stem}.md"));
        tree.insert(path, File::plain(text));
    }
    declare_programs(&package.extensions, &mut fields);
    fields.insert("agents".into(), json!([format!("./{OWN_DIR}/agents")]));
    let path = RelPath::trusted(format!("{OWN_DIR}/plugin.json"));
    tree.insert(path, File::plain(format::to_json(&fields)));
    unapproved
}

/// Puts every hook and server in `fields`. Copilot skips a default file if a manifest has its key.
fn declare_programs(extensions: &Extensions, fields: &mut Fields) {
    let mut by_event = BTreeMap::<_, Vec<_>>::new();
    for hook in &extensions.hooks {
        let mut group = json!({"hooks": [hook.settings]});
        if !hook.matcher.is_empty() {
            group["matcher"] = json!(hook.matcher);
        }
        by_event.entry(&hook.event).or_default().push(group);
    }
    if !by_event.is_empty() {
        fields.insert("hooks".into(), json!(by_event));
    }

    let mut servers = Fields::new();
    for (name, server) in &extensions.servers {
        let settings = if server.is_of_agent_plugin {
            agent_plugin::claude_settings(server)
        } else {
            server.settings.clone().into()
        };
        servers.insert(name.clone(), settings);
    }
    if !servers.is_empty() {
        fields.insert("mcpServers".into(), servers.into());
    }
}

fn claude_manifest(tree: &Tree) -> Fields {
    let file = tree.get(plugin::FILE);
    let fields = file.and_then(|file| serde_json::from_slice(&file.bytes).ok());
    fields.unwrap_or_default()
}

/// Whether `value`, of a manifest, is `path` or a list with it.
fn names_file(value: &Value, path: &RelPath) -> bool {
    match value.as_array() {
        Some(items) => items.iter().any(|item| names_file(item, path)),
        None => value.as_str().map(|text| text.trim_start_matches("./")) == Some(path.as_str()),
    }
}

/// The files of the marketplace that lists the plugins called `names`.
pub(super) fn marketplace(names: &[String]) -> Tree {
    let plugins: Vec<_> = names
        .iter()
        .map(|name| json!({"name": name, "source": format!("./{name}")}))
        .collect();
    let listing = json!({"name": MARKETPLACE, "owner": {"name": MARKETPLACE}, "plugins": plugins});

    let mut tree = Tree::default();
    let path = RelPath::trusted("plugin/marketplace.json");
    tree.insert(path, File::plain(format::to_json(&listing)));
    protect_from_git(None, &mut tree);
    tree
}
