//! What a package says of itself, in its `skillpm.toml` and its `plugin.json`.

use semver::Version;

use super::agent_plugin::AgentPlugin;
use super::plugin::{Fields, Plugin};
use crate::base::diagnostic::{Diagnostic, Result};
use crate::base::text;
use crate::base::tree::Tree;
use crate::formats::manifest::{self, Manifest, PackageTable};

/// A package's manifests, read without opening its definitions.
///
/// Where both give a value, that of `skillpm.toml` counts.
pub(crate) struct PackageMetadata {
    pub(crate) plugin: Option<Plugin>,
    pub(crate) agent_plugin: Option<AgentPlugin>,
    /// Its `skillpm.toml`, with the dependencies of its `plugin.json` added.
    pub(crate) manifest: Manifest,
    /// A warning for each key of its manifests that was passed over.
    pub(super) unknown_keys: Vec<Diagnostic>,
}

impl PackageMetadata {
    /// Reads the manifests in `tree`. `entry` is what a marketplace adds to its `plugin.json`.
    pub(crate) fn read(tree: &Tree, entry: Option<&Fields>) -> Result<Self> {
        let plugin = Plugin::read(tree, entry)?;
        let (mut manifest, mut unknown_keys) = match tree.find(manifest::FILE) {
            Some((path, file)) => {
                manifest::packaged::parse(&text::decode(&file.bytes, path)?, path)?
            }
            None => Default::default(),
        };

        if let Some(plugin) = &plugin {
            for (name, dependency) in plugin.dependencies()? {
                manifest.dependencies.entry(name).or_insert(dependency);
            }
        }

        let agent_plugin = AgentPlugin::read(tree);
        if let Some(agent_plugin) = &agent_plugin {
            unknown_keys.extend(agent_plugin.unknown_keys());
        }
        Ok(Self {
            plugin,
            agent_plugin,
            manifest,
            unknown_keys,
        })
    }

    /// Returns the name that the package gives itself. That of a `plugin.json` may be any text.
    pub(crate) fn name(&self) -> Option<&str> {
        match self.package_table().and_then(|table| table.name.as_ref()) {
            Some(name) => Some(name.as_str()),
            None => self.plugin_text("name"),
        }
    }

    /// Returns the version that the package gives itself, if that can be read as one.
    pub(crate) fn version(&self) -> Option<Version> {
        let own = self.package_table().and_then(|table| table.version.clone());
        own.or_else(|| self.plugin_version())
    }

    /// Returns the version in its `plugin.json`, which is the one that Claude Code goes by.
    pub(crate) fn plugin_version(&self) -> Option<Version> {
        parse_version(self.plugin_text("version")?)
    }

    /// Returns the package's description, which may be empty.
    pub(crate) fn description(&self) -> &str {
        let table = self.package_table();
        let own = table.and_then(|table| table.description.as_deref());
        own.or(self.plugin_text("description")).unwrap_or_default()
    }

    fn package_table(&self) -> Option<&PackageTable> {
        self.manifest.package.as_ref()
    }

    fn plugin_text(&self, key: &str) -> Option<&str> {
        let in_plugin = self.plugin.as_ref().and_then(|plugin| plugin.text(key));
        in_plugin.or_else(|| self.agent_plugin.as_ref()?.text(key))
    }
}

/// Reads a version, also in the forms `v1.2.3` and `1.2`, which manifests and tags often have.
pub(crate) fn parse_version(written: &str) -> Option<Version> {
    let written = written.trim().trim_start_matches('v');
    Version::parse(written)
        .or_else(|_| Version::parse(&format!("{written}.0")))
        .ok()
}
