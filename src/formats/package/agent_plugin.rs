//! Agent Plugins 1.0: a `plugin.json` and an `mcp.json` at a package's root.
//!
//! Its skills are where any package has them. Its servers are put in Claude Code's terms.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::extension::{self, Extensions, Server};
use super::plugin::{self, Fields};
use crate::base::code::Code;
use crate::base::diagnostic::{Diagnostic, Result, bail};
use crate::base::format;
use crate::base::name::PackageName;
use crate::base::path::RelPath;
use crate::base::tree::Tree;

pub(crate) const FILE: &str = "plugin.json";
const SERVERS_FILE: &str = "mcp.json";

/// How the `$schema` of a manifest starts. A `plugin.json` without it is some other program's.
const SCHEMA_PREFIX: &str = "https://agent-plugins.org/schemas/";

const KEYS: [&str; 10] = [
    "$schema",
    "name",
    "version",
    "description",
    "author",
    "homepage",
    "repository",
    "license",
    "keywords",
    "extensions",
];

const ROOT: &str = "${CLAUDE_PLUGIN_ROOT}";
const DATA: &str = "${CLAUDE_PLUGIN_DATA}";

/// The manifest of an Agent Plugin.
pub(crate) struct AgentPlugin {
    fields: Fields,
}

/// Whether `tree` has such a manifest, whatever others it has.
pub(crate) fn has_manifest(tree: &Tree) -> bool {
    fields(tree).is_some()
}

/// Whether `bytes`, which are those of a `plugin.json`, are such a manifest.
pub(crate) fn is_manifest(bytes: &[u8]) -> bool {
    parse(bytes).is_some()
}

fn fields(tree: &Tree) -> Option<Fields> {
    parse(&tree.find(FILE)?.1.bytes)
}

fn parse(bytes: &[u8]) -> Option<Fields> {
    let fields: Fields = format::json(bytes, &FILE).ok()?;
    if fields.get("$schema")?.as_str()?.starts_with(SCHEMA_PREFIX) {
        Some(fields)
    } else {
        None
    }
}

impl AgentPlugin {
    /// Reads the manifest in `tree`. `None` if it has none, or has Claude Code's, which then counts.
    pub(super) fn read(tree: &Tree) -> Option<Self> {
        if tree.find(plugin::FILE).is_some() {
            return None;
        }
        fields(tree).map(|fields| Self { fields })
    }

    /// Returns the field `key`, if it is a string.
    pub(super) fn text(&self, key: &str) -> Option<&str> {
        self.fields.get(key)?.as_str()
    }

    /// Returns a warning for each key that the format does not have.
    pub(super) fn unknown_keys(&self) -> Vec<Diagnostic> {
        let mut warnings = Vec::new();
        for key in self.fields.keys() {
            if !KEYS.contains(&key.as_str()) {
                let message = format!("`{FILE}` has the key `{key}`, which is ignored");
                warnings.push(Diagnostic::warning(Code::UnknownKey, message));
            }
        }
        warnings
    }
}

/// Adds the servers of the Agent Plugin `package`, whose files are `tree`, to its `extensions`.
///
/// If they cannot be read it returns why, since the format has the skills load all the same.
pub(super) fn add_servers(
    tree: &Tree,
    package: &PackageName,
    extensions: &mut Extensions,
) -> Vec<Diagnostic> {
    match servers(tree) {
        Ok(servers) => {
            for (name, server) in servers {
                extensions.servers.entry(name).or_insert(server);
            }
            Vec::new()
        }
        Err(error) => {
            let context =
                format!("the servers in the `{SERVERS_FILE}` of `{package}` are left out");
            error.context(context).into_warnings().collect()
        }
    }
}

fn servers(tree: &Tree) -> Result<BTreeMap<String, Server>> {
    let Some((path, file)) = tree.find(SERVERS_FILE) else {
        return Ok(BTreeMap::new());
    };
    let mut servers = extension::servers(format::json(&file.bytes, path)?, "mcpServers")?;
    for (name, server) in &mut servers {
        translate(server).map_err(|error| error.context(format!("the server `{name}`")))?;
    }
    Ok(servers)
}

/// Puts `server` in Claude Code's terms. Its `settings` stay as they are written.
fn translate(server: &mut Server) -> Result<()> {
    server.is_of_agent_plugin = true;
    if server.transport.as_deref() == Some("streamable-http") {
        server.transport = Some("http".to_owned());
    }
    let Some(command) = &mut server.command else {
        return Ok(());
    };

    *command = rooted(command)?;
    for text in server.args.iter_mut().chain(server.env.values_mut()) {
        *text = with_claude_variables(text);
    }
    for (name, value) in [("PLUGIN_ROOT", ROOT), ("PLUGIN_DATA", DATA)] {
        server.env.insert(name.to_owned(), value.to_owned());
    }
    server.directory = match server.settings.get("cwd").and_then(Value::as_str) {
        Some(written) => Some(with_claude_variables(&rooted(written)?)),
        None => Some(ROOT.to_owned()),
    };
    Ok(())
}

/// Returns `written` from the plugin's root if it starts with `./`, and else as it is.
fn rooted(written: &str) -> Result<String> {
    let Some(relative) = written.strip_prefix("./") else {
        return Ok(written.to_owned());
    };
    let Some(path) = RelPath::default().follow(relative) else {
        bail!(Code::InvalidPath, "`{written}` leads out of the plugin");
    };
    Ok(format!("{ROOT}/{path}"))
}

fn with_claude_variables(text: &str) -> String {
    text.replace("${PLUGIN_ROOT}", ROOT)
        .replace("${PLUGIN_DATA}", DATA)
}

/// Returns the settings of `server`, which is an Agent Plugin's, for Claude Code's manifest.
pub(crate) fn claude_settings(server: &Server) -> Value {
    let mut settings = server.settings.clone();
    if let Some(transport) = &server.transport {
        settings.insert("type".into(), json!(transport));
    }
    if let Some(command) = &server.command {
        settings.insert("command".into(), json!(command));
        settings.insert("args".into(), json!(server.args));
        settings.insert("env".into(), json!(server.env));
        settings.insert("cwd".into(), json!(server.directory));
    }
    settings.into()
}

/// Whether `server`, of the package with the files `tree`, shows that it counts on where it starts.
pub(crate) fn needs_its_directory(server: &Server, tree: &Tree) -> bool {
    let mut paths = server
        .args
        .iter()
        .filter_map(|word| RelPath::default().follow(word));
    server.directory.is_some()
        && (server.settings.contains_key("cwd")
            || paths.any(|path| tree.get(path.as_str()).is_some()))
}
