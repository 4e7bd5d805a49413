//! The parts of Claude Code's own settings that `run` honours. They are only ever read.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::Deserialize;

use super::Project;
use crate::base::diagnostic::Result;
use crate::base::name::Scope;
use crate::base::{format, text};
use crate::bundle::extension::{self, Server};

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
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct SettingsFile {
    pub(crate) permissions: Permissions,
    pub(crate) hooks: serde_json::Map<String, serde_json::Value>,
    pub(crate) disable_all_hooks: bool,
    pub(crate) disable_skill_shell_execution: bool,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct ClientSettings {
    /// Strongest first.
    pub(crate) files: Vec<(Scope, SettingsFile)>,
    /// From the project's `.mcp.json`.
    pub(crate) servers: BTreeMap<String, Server>,
}

impl Project {
    /// A file that does not parse is an error: to pass over it would drop its deny rules.
    pub(crate) fn client_settings(&self) -> Result<ClientSettings> {
        let mut paths: Vec<(Scope, PathBuf)> = Vec::new();
        for folder in self.settings.managed_dirs() {
            let mut parts: Vec<_> = std::fs::read_dir(folder.join("managed-settings.d"))
                .into_iter()
                .flatten()
                .flatten()
                .map(|entry| entry.path())
                .collect();
            parts.retain(|path| path.extension().is_some_and(|extension| extension == "json"));
            parts.sort();
            paths.extend(
                parts
                    .into_iter()
                    .rev()
                    .chain([folder.join("managed-settings.json")])
                    .map(|path| (Scope::Managed, path)),
            );
        }
        if !self.is_user_in_disguise() {
            paths.extend(
                ["settings.local.json", "settings.json"]
                    .map(|name| (Scope::Project, self.claude_dir().join(name))),
            );
        }
        paths.push((Scope::User, self.settings.claude_dir.join("settings.json")));

        let read = |path: &PathBuf| {
            Ok::<_, crate::Error>(text::read_bytes(path)?.filter(|bytes| !bytes.trim_ascii().is_empty()))
        };
        let mut settings = ClientSettings::default();
        for (scope, path) in paths {
            settings.files.extend(
                read(&path)?
                    .map(|bytes| format::json(&bytes, &self.show(&path)))
                    .transpose()?
                    .map(|file| (scope, file)),
            );
        }
        if let Some(bytes) = read(&self.root.join(".mcp.json"))? {
            settings.servers = extension::servers(format::json(&bytes, &".mcp.json")?, "mcpServers")
                .map_err(|error| error.context("`.mcp.json`"))?;
        }
        Ok(settings)
    }
}
