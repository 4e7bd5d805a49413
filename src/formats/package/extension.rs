//! The parts of a plugin that run programs: hooks, servers, and whatever else a client may start.

use std::collections::{BTreeMap, BTreeSet};

use serde::Deserialize;
use serde_json::{Map, Value};

use super::plugin::Plugin;
use crate::base::code::Code;
use crate::base::diagnostic::{Error, Result, bail};
use crate::base::digest::Digest;
use crate::base::format;
use crate::base::path::RelPath;
use crate::base::tree::Tree;
use crate::formats::address::without_credentials;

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

/// The files of a plugin from which it does the same.
const PROGRAM_FILES: [&str; 2] = ["monitors/monitors.json", "settings.json"];

/// All of a plugin that runs programs.
#[derive(Clone, Debug, Default)]
pub(crate) struct Extensions {
    pub(crate) hooks: Vec<Hook>,
    pub(crate) servers: BTreeMap<String, Server>,
    pub(crate) language_servers: BTreeMap<String, Server>,
    pub(crate) others: Vec<Other>,
}

/// A part of a plugin that skillpm does not run itself, and that a client may.
#[derive(Clone, Debug)]
pub(crate) enum Other {
    /// Settings that start a program, under their key or file name.
    Program { key: String, value: Value },
    /// The address of a packed MCP server, or of any other settings that are not in the package.
    Bundle(String),
    /// A file in `bin/`.
    OnPath(RelPath),
    /// A key of the manifest that we do not know, and that shows no sign of a program.
    Unknown { key: String, value: Value },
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
        let url = self.url.as_deref().map(without_credentials);
        let given = self
            .env
            .keys()
            .chain(self.headers.keys())
            .map(|key| format!("[{key}]"));
        self.command
            .iter()
            .chain(&self.args)
            .cloned()
            .chain(url)
            .chain(given)
            .collect::<Vec<_>>()
            .join(" ")
    }
}

impl Extensions {
    pub(super) fn read(tree: &Tree, plugin: &Plugin) -> Result<Self> {
        let mut extensions = Self::default();
        for (value, from) in extensions.sections(tree, plugin, "hooks", "hooks/hooks.json")? {
            extensions
                .hooks
                .extend(hooks(&value).map_err(|error| error.context(from))?);
            extensions.others.extend(beside_hooks(&value));
        }
        for (value, from) in extensions.sections(tree, plugin, "mcpServers", ".mcp.json")? {
            extensions
                .servers
                .extend(servers(value, "mcpServers").map_err(|error| error.context(from))?);
        }
        for (value, from) in extensions.sections(tree, plugin, "lspServers", ".lsp.json")? {
            extensions
                .language_servers
                .extend(servers(value, "lspServers").map_err(|error| error.context(from))?);
        }
        extensions.others.extend(in_manifest(plugin));
        extensions.others.extend(in_files(tree));
        Ok(extensions)
    }

    /// The default file, and each file or inline value that the manifest gives under `key`, with its name.
    /// An address that is no JSON file of the package is noted as a bundle.
    fn sections(
        &mut self,
        tree: &Tree,
        plugin: &Plugin,
        key: &str,
        default: &str,
    ) -> Result<Vec<(Value, String)>> {
        let mut sections = Vec::new();
        let mut paths = BTreeSet::from([RelPath::trusted(default)]);
        for item in plugin.items(key) {
            match item.as_str() {
                Some(address) if is_bundle(address) => {
                    self.others.push(Other::Bundle(address.to_owned()))
                }
                Some(path) => drop(paths.insert(RelPath::new(path)?)),
                None => sections.push((item.clone(), format!("`{key}` in its manifest"))),
            }
        }
        for path in paths {
            if let Some((path, file)) = tree.find(path.as_str()) {
                sections.push((format::json(&file.bytes, path)?, format!("`{path}`")));
            }
        }
        Ok(sections)
    }
}

fn is_bundle(address: &str) -> bool {
    let address = address.to_lowercase();
    address.contains("://") || address.ends_with(".mcpb") || address.ends_with(".dxt")
}

/// What a file of hooks holds besides hooks in the shape that we know.
fn beside_hooks(file: &Value) -> Vec<Other> {
    let beside = file
        .get("hooks")
        .and(file.as_object())
        .into_iter()
        .flatten();
    let events = file
        .get("hooks")
        .unwrap_or(file)
        .as_object()
        .into_iter()
        .flatten();
    let odd_events = events.filter(|(_, groups)| !groups.is_array());
    beside
        .chain(odd_events)
        .filter(|(key, _)| !["hooks", "description", "$schema", "version"].contains(&key.as_str()))
        .map(|(key, value)| Other::Program {
            key: format!("hooks.{key}"),
            value: value.clone(),
        })
        .collect()
}

fn in_manifest(plugin: &Plugin) -> Vec<Other> {
    let mut others = Vec::new();
    for (key, value) in plugin.fields.clone() {
        if KNOWN_KEYS.contains(&key.as_str()) {
            continue;
        }
        if PROGRAM_KEYS.contains(&key.as_str()) || names_a_program(&key, &value) {
            others.push(Other::Program { key, value });
        } else {
            others.push(Other::Unknown { key, value });
        }
    }
    others
}

/// Whether `key`, or any key below it, is one that settings usually give a program under.
fn names_a_program(key: &str, value: &Value) -> bool {
    let key = key.to_lowercase();
    if ["command", "script", "exec", "helper", "hook", "server"]
        .iter()
        .any(|word| key.contains(word))
        && !key.contains("description")
    {
        return true;
    }
    match value {
        Value::Object(fields) => fields
            .iter()
            .any(|(key, value)| names_a_program(key, value)),
        Value::Array(items) => items.iter().any(|item| names_a_program("", item)),
        Value::Null | Value::Bool(_) | Value::Number(_) | Value::String(_) => false,
    }
}

fn in_files(tree: &Tree) -> Vec<Other> {
    let mut others = Vec::new();
    for (path, file) in PROGRAM_FILES.iter().filter_map(|path| tree.find(path)) {
        // A client may read what we cannot, so a file that does not parse still counts.
        let value = format::json(&file.bytes, path)
            .unwrap_or_else(|_| Digest::of(&file.bytes).to_string().into());
        others.push(Other::Program {
            key: path.to_string(),
            value,
        });
    }
    let bin = RelPath::trusted("bin");
    for (path, file) in tree.within(&bin) {
        if file.executable && path.parent() == bin {
            others.push(Other::OnPath(path.clone()));
        }
    }
    others
}

/// Hooks by event, under a `hooks` key or not.
pub(crate) fn hooks(value: &Value) -> Result<Vec<Hook>> {
    let mut all = Vec::new();
    for (event, groups) in value
        .get("hooks")
        .unwrap_or(value)
        .as_object()
        .into_iter()
        .flatten()
    {
        for group in groups.as_array().into_iter().flatten() {
            let Some(handlers) = group["hooks"].as_array() else {
                bail!(Code::Todo, "a `{event}` entry has no list of `hooks`")
            };
            for handler in handlers {
                all.push(hook(event, group, handler)?);
            }
        }
    }
    Ok(all)
}

fn hook(event: &str, group: &Value, handler: &Value) -> Result<Hook> {
    let mut settings = handler.as_object().cloned().unwrap_or_default();
    for (key, value) in group.as_object().into_iter().flatten() {
        if !["hooks", "matcher", "description"].contains(&key.as_str()) {
            settings.insert(format!("group.{key}"), value.clone());
        }
    }

    // Both spellings mean "do not wait", and serde refuses a field that is given twice.
    let mut handler = handler.clone();
    if let Some(fields) = handler.as_object_mut()
        && fields.contains_key("asyncRewake")
    {
        fields.remove("async");
    }
    let hook = Hook::deserialize(handler).map_err(|error| {
        Error::caused(Code::Todo, format!("a `{event}` hook is not valid"), &error)
    })?;
    let matcher = group["matcher"].as_str().unwrap_or_default().to_owned();
    Ok(Hook {
        event: event.to_owned(),
        matcher,
        settings,
        ..hook
    })
}

/// Servers by name, under `key` or not.
pub(crate) fn servers(value: Value, key: &str) -> Result<BTreeMap<String, Server>> {
    let Some(by_name) = value.get(key).unwrap_or(&value).as_object() else {
        bail!(Code::Todo, "`{key}` is not a map of servers");
    };
    let mut servers = BTreeMap::new();
    for (name, written) in by_name {
        let Some(settings) = written.as_object() else {
            continue;
        };
        let server = Server::deserialize(written)
            .map_err(|error| Error::caused(Code::Todo, "a server is not valid", &error))?;
        servers.insert(
            name.clone(),
            Server {
                settings: settings.clone(),
                ..server
            },
        );
    }
    Ok(servers)
}
