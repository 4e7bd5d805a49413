//! The parts of a plugin that run programs: hooks, MCP servers and language servers.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::{Map, Value};

use super::plugin::Plugin;
use crate::base::diagnostic::{Error, Result, bail};
use crate::base::format;
use crate::base::path::RelPath;
use crate::base::tree::Tree;

#[derive(Clone, Debug, Default)]
pub(crate) struct Extensions {
    pub(crate) hooks: Vec<Hook>,
    pub(crate) servers: BTreeMap<String, Server>,
    pub(crate) language_servers: BTreeMap<String, Server>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub(crate) struct Hook {
    #[serde(skip)]
    pub(crate) event: String,
    #[serde(skip)]
    pub(crate) matcher: String,
    /// `command`, or a kind that only Claude Code runs, such as `prompt`.
    #[serde(rename = "type")]
    pub(crate) kind: String,
    #[serde(alias = "prompt", alias = "url")]
    pub(crate) command: String,
    /// Given, `command` is a program to run with these and no shell.
    pub(crate) args: Option<Vec<String>>,
    /// Seconds.
    pub(crate) timeout: Option<f64>,
    /// A permission rule that the tool call must match.
    #[serde(rename = "if")]
    pub(crate) condition: Option<String>,
    #[serde(rename = "async", alias = "asyncRewake")]
    pub(crate) detached: bool,
    /// `block` makes a failure of the hook block the action.
    #[serde(rename = "onFailure")]
    pub(crate) on_failure: Option<String>,
    /// All its keys as they are written, known to us or not.
    #[serde(skip)]
    pub(crate) settings: Map<String, Value>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub(crate) struct Server {
    #[serde(rename = "type")]
    pub(crate) transport: Option<String>,
    pub(crate) command: Option<String>,
    pub(crate) args: Vec<String>,
    pub(crate) env: BTreeMap<String, String>,
    pub(crate) url: Option<String>,
    pub(crate) headers: BTreeMap<String, String>,
    /// All its keys as they are written, known to us or not.
    #[serde(skip)]
    pub(crate) settings: Map<String, Value>,
}

impl Server {
    /// What it runs or calls, and the variables that it is given. Values could be secrets, so they are left out.
    pub(super) fn summary(&self) -> String {
        let url = self.url.as_deref().map(crate::manifest::origin::without_credentials);
        let given = self.env.keys().chain(self.headers.keys()).map(|key| format!("[{key}]"));
        self.command.iter().chain(&self.args).cloned().chain(url).chain(given).collect::<Vec<_>>().join(" ")
    }
}

impl Extensions {
    pub(super) fn read(tree: &Tree, plugin: &Plugin) -> Result<Self> {
        let mut extensions = Self::default();
        for (value, from) in sections(tree, plugin, "hooks", "hooks/hooks.json")? {
            extensions.hooks.extend(hooks(&value).map_err(|error| error.context(from))?);
        }
        for (value, from) in sections(tree, plugin, "mcpServers", ".mcp.json")? {
            extensions.servers.extend(servers(value, "mcpServers").map_err(|error| error.context(from))?);
        }
        for (value, from) in sections(tree, plugin, "lspServers", ".lsp.json")? {
            extensions
                .language_servers
                .extend(servers(value, "lspServers").map_err(|error| error.context(from))?);
        }
        Ok(extensions)
    }
}

/// The default file, and each file or inline value that the manifest gives under `key`.
fn sections(tree: &Tree, plugin: &Plugin, key: &str, default: &str) -> Result<Vec<(Value, String)>> {
    let (paths, inline): (Vec<_>, Vec<_>) = plugin.items(key).iter().partition(|item| item.is_string());
    let mut sections: Vec<_> =
        inline.into_iter().map(|value| (value.clone(), format!("`{key}` in its manifest"))).collect();
    let paths = paths.iter().filter_map(|path| path.as_str()).chain([default]);
    for path in paths.map(RelPath::new).collect::<Result<std::collections::BTreeSet<_>>>()? {
        if let Some((path, file)) = tree.find(path.as_str()) {
            sections.push((format::json(&file.bytes, path)?, format!("`{path}`")));
        }
    }
    Ok(sections)
}

/// Hooks by event, under a `hooks` key or not.
pub(crate) fn hooks(value: &Value) -> Result<Vec<Hook>> {
    let mut all = Vec::new();
    for (event, groups) in value.get("hooks").unwrap_or(value).as_object().into_iter().flatten() {
        for group in groups.as_array().into_iter().flatten() {
            let Some(handlers) = group["hooks"].as_array() else {
                bail!("a `{event}` entry has no list of `hooks`")
            };
            for handler in handlers {
                let settings = handler.as_object().cloned().unwrap_or_default();
                let mut handler = handler.clone();
                // Both spellings mean "do not wait", and serde refuses a field that is given twice.
                if let Some(fields) =
                    handler.as_object_mut().filter(|fields| fields.contains_key("asyncRewake"))
                {
                    fields.remove("async");
                }
                let hook = Hook::deserialize(handler)
                    .map_err(|error| Error::caused(format!("a `{event}` hook is not valid"), &error))?;
                all.push(Hook {
                    event: event.clone(),
                    matcher: group["matcher"].as_str().unwrap_or_default().to_owned(),
                    settings,
                    ..hook
                });
            }
        }
    }
    Ok(all)
}

/// Servers by name, under `key` or not.
pub(crate) fn servers(value: Value, key: &str) -> Result<BTreeMap<String, Server>> {
    let Some(by_name) = value.get(key).unwrap_or(&value).as_object() else {
        bail!("`{key}` is not a map of servers");
    };
    let mut servers = BTreeMap::new();
    for (name, written) in by_name {
        let Some(settings) = written.as_object() else { continue };
        let server =
            Server::deserialize(written).map_err(|error| Error::caused("a server is not valid", &error))?;
        servers.insert(name.clone(), Server { settings: settings.clone(), ..server });
    }
    Ok(servers)
}
