//! The parts of Claude Code's own settings that `run` honours. They are only ever read.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde_json::{Map, Value};

use super::Project;
use crate::base::diagnostic::Result;
use crate::base::format;
use crate::base::name::Scope;
use crate::formats::package::extension::{self, Server};
use crate::sys::fs;

/// The `permissions` table of a settings file. Its lists hold tool rules, as they are written.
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

/// One of Claude Code's `settings.json` files.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct SettingsFile {
    pub(crate) permissions: Permissions,
    pub(crate) hooks: Value,
    /// Variables for commands, hooks and servers.
    pub(crate) env: Map<String, Value>,
    pub(crate) disable_all_hooks: bool,
    pub(crate) disable_skill_shell_execution: bool,
    /// Patterns for the instruction files that are not to be loaded.
    pub(crate) claude_md_excludes: Vec<String>,
    /// Servers of the project's `.mcp.json` that are turned off.
    pub(crate) disabled_mcpjson_servers: Vec<String>,
    /// If this is given, no other server is started.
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

/// All of Claude Code's settings that apply in one project.
#[derive(Clone, Debug, Default)]
pub(crate) struct ClientSettings {
    /// Each file with the scope that it belongs to, strongest first.
    pub(crate) files: Vec<(Scope, SettingsFile)>,
    /// The servers of the project's `.mcp.json`, by name.
    pub(crate) servers: BTreeMap<String, Server>,
    /// Whether an administrator lists the only servers that may run, in `managed-mcp.json`.
    pub(crate) has_managed_servers: bool,
}

impl ClientSettings {
    /// Reads the settings.
    ///
    /// A file that does not parse is an error: to skip it would drop its denials.
    pub(crate) fn read(project: &Project) -> Result<Self> {
        let mut files = Vec::new();
        for (scope, path) in settings_paths(project) {
            if let Some(bytes) = read_unless_blank(&path)? {
                files.push((scope, format::json(&bytes, &project.show(&path))?));
            }
        }

        let mut managed_dirs = project.settings.managed_dirs.iter();
        Ok(Self {
            files,
            servers: read_servers(project)?,
            has_managed_servers: managed_dirs.any(|dir| dir.join("managed-mcp.json").exists()),
        })
    }

    /// Returns the administrator's files.
    pub(crate) fn managed(&self) -> impl Iterator<Item = &SettingsFile> {
        self.of_scope(Scope::Managed)
    }

    /// Returns the files of one scope, strongest first.
    pub(crate) fn of_scope(&self, wanted: Scope) -> impl Iterator<Item = &SettingsFile> {
        self.files
            .iter()
            .filter(move |(scope, _)| *scope == wanted)
            .map(|(_, file)| file)
    }
}

/// Returns where each settings file may be, strongest first.
pub(crate) fn settings_paths(project: &Project) -> Vec<(Scope, PathBuf)> {
    let mut paths = Vec::new();
    for dir in &project.settings.managed_dirs {
        // Of the drop-in files, a later name wins, and all of them win over the main file.
        let mut drop_ins = fs::children(&dir.join("managed-settings.d"));
        drop_ins.retain(|path| {
            path.extension()
                .is_some_and(|extension| extension == "json")
        });
        drop_ins.sort();
        for path in drop_ins.into_iter().rev() {
            paths.push((Scope::Managed, path));
        }
        paths.push((Scope::Managed, dir.join("managed-settings.json")));
    }

    if !project.overlaps_user_scope() {
        for name in ["settings.local.json", "settings.json"] {
            paths.push((Scope::Project, project.claude_dir().join(name)));
        }
    }
    paths.push((
        Scope::User,
        project.settings.claude_dir.join("settings.json"),
    ));
    paths
}

fn read_servers(project: &Project) -> Result<BTreeMap<String, Server>> {
    let path = project.root.join(".mcp.json");
    // While another run's sandbox is at work, an empty directory stands in for an absent file.
    if path.is_dir() {
        return Ok(BTreeMap::new());
    }
    let Some(bytes) = read_unless_blank(&path)? else {
        return Ok(BTreeMap::new());
    };
    extension::servers(format::json(&bytes, &".mcp.json")?, "mcpServers")
        .map_err(|error| error.context("`.mcp.json`"))
}

fn read_unless_blank(path: &Path) -> Result<Option<Vec<u8>>> {
    let bytes = fs::read_bytes(path)?;
    Ok(bytes.filter(|bytes| !bytes.trim_ascii().is_empty()))
}
