//! The parts of Claude Code's own settings that `run` honours. They are only ever read.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::Deserialize;
use serde_json::{Map, Value};

use super::Project;
use crate::base::diagnostic::Result;
use crate::base::format;
use crate::base::name::Scope;
use crate::formats::package::extension::{self, Server};
use crate::sys::fs;

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct Permissions {
    pub(crate) allow: Vec<String>,
    pub(crate) ask: Vec<String>,
    pub(crate) deny: Vec<String>,
    pub(crate) additional_directories: Vec<String>,
    pub(crate) default_mode: Option<String>,
    /// `disable` forbids the mode that approves everything.
    pub(crate) disable_bypass_permissions_mode: Option<String>,
    /// The keys that `run` does not act on.
    #[serde(flatten)]
    pub(crate) others: Map<String, Value>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct SettingsFile {
    pub(crate) permissions: Permissions,
    pub(crate) hooks: Map<String, Value>,
    pub(crate) disable_all_hooks: bool,
    pub(crate) disable_skill_shell_execution: bool,
    /// Servers of the project's `.mcp.json` that are turned off.
    pub(crate) disabled_mcpjson_servers: Vec<String>,
    /// Given, no other server is started.
    pub(crate) allowed_mcp_servers: Option<Vec<ServerPattern>>,
    pub(crate) denied_mcp_servers: Vec<ServerPattern>,
    /// This and the next two count only in managed settings.
    pub(crate) allow_managed_permission_rules_only: bool,
    pub(crate) allow_managed_hooks_only: bool,
    pub(crate) allow_managed_mcp_servers_only: bool,
    /// Whether each plugin is on, by `NAME@MARKETPLACE`.
    pub(crate) enabled_plugins: Map<String, Value>,
    /// The keys that `run` does not act on.
    #[serde(flatten)]
    pub(crate) others: Map<String, Value>,
}

/// An entry of a list of allowed or denied MCP servers. It has one of these fields.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct ServerPattern {
    pub(crate) server_name: Option<String>,
    /// The program and all its arguments.
    pub(crate) server_command: Option<Vec<String>>,
    /// `*` stands for any text.
    pub(crate) server_url: Option<String>,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct ClientSettings {
    /// Strongest first.
    pub(crate) files: Vec<(Scope, SettingsFile)>,
    /// From the project's `.mcp.json`.
    pub(crate) servers: BTreeMap<String, Server>,
    /// Whether an administrator lists the only servers that may run, in `managed-mcp.json`.
    pub(crate) has_managed_servers: bool,
}

impl ClientSettings {
    /// Reads them.
    pub(crate) fn read(project: &Project) -> Result<Self> {
        read_settings(project)
    }

    /// The administrator's files.
    pub(crate) fn managed(&self) -> impl Iterator<Item = &SettingsFile> {
        self.files
            .iter()
            .filter(|(scope, _)| *scope == Scope::Managed)
            .map(|(_, file)| file)
    }
}

/// A file that does not parse is an error: to pass over it would drop its deny rules.
fn read_settings(project: &Project) -> Result<ClientSettings> {
    let mut paths: Vec<(Scope, PathBuf)> = Vec::new();
    for folder in &project.settings.managed_dirs {
        let mut parts: Vec<_> = std::fs::read_dir(folder.join("managed-settings.d"))
            .into_iter()
            .flatten()
            .flatten()
            .map(|entry| entry.path())
            .collect();
        parts.retain(|path| {
            path.extension()
                .is_some_and(|extension| extension == "json")
        });
        parts.sort();
        paths.extend(
            parts
                .into_iter()
                .rev()
                .chain([folder.join("managed-settings.json")])
                .map(|path| (Scope::Managed, path)),
        );
    }
    if !project.overlaps_user_scope() {
        paths.extend(
            ["settings.local.json", "settings.json"]
                .map(|name| (Scope::Project, project.claude_dir().join(name))),
        );
    }
    paths.push((
        Scope::User,
        project.settings.claude_dir.join("settings.json"),
    ));

    let read = |path: &PathBuf| {
        Ok::<_, crate::Error>(fs::read_bytes(path)?.filter(|bytes| !bytes.trim_ascii().is_empty()))
    };
    let has_managed_servers = project
        .settings
        .managed_dirs
        .iter()
        .any(|folder| folder.join("managed-mcp.json").exists());
    let mut settings = ClientSettings {
        has_managed_servers,
        ..ClientSettings::default()
    };
    for (scope, path) in paths {
        settings.files.extend(
            read(&path)?
                .map(|bytes| format::json(&bytes, &project.show(&path)))
                .transpose()?
                .map(|file| (scope, file)),
        );
    }
    // While another run's sandbox is at work, an empty folder stands in for a file that is absent.
    let servers = project.root.join(".mcp.json");
    if !servers.is_dir()
        && let Some(bytes) = read(&servers)?
    {
        settings.servers = extension::servers(format::json(&bytes, &".mcp.json")?, "mcpServers")
            .map_err(|error| error.context("`.mcp.json`"))?;
    }
    Ok(settings)
}
