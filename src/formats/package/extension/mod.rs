//! The parts of a plugin that run programs: hooks, servers, and whatever else a client may start.

mod hook;
mod other;
mod quoting;
mod server;

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;

pub(crate) use self::hook::{Hook, LINK_HOOK_COMMAND, hooks, own_hooks};
pub(crate) use self::other::OtherExtension;
pub(crate) use self::quoting::quote_directories;
pub(crate) use self::server::{Server, servers};
use super::plugin::Plugin;
use crate::base::diagnostic::Result;
use crate::base::format;
use crate::base::path::RelPath;
use crate::base::tree::Tree;

/// All the parts of one plugin that run programs.
#[derive(Clone, Debug, Default)]
pub(crate) struct Extensions {
    pub(crate) hooks: Vec<Hook>,
    /// The MCP servers, by name.
    pub(crate) servers: BTreeMap<String, Server>,
    /// The names of the servers that are left out until the package is updated.
    pub(crate) ignored_servers: BTreeSet<String>,
    pub(crate) language_servers: BTreeMap<String, Server>,
    pub(crate) others: Vec<OtherExtension>,
}

/// JSON that declares hooks or servers: a file, or a value in the manifest.
struct Declarations {
    json: Value,
    /// Where it is, as an error names it.
    place: String,
}

impl Extensions {
    /// Reads the extensions in `tree`, from their default files and from wherever `plugin` lists more.
    pub(super) fn read(tree: &Tree, plugin: &Plugin) -> Result<Self> {
        let mut extensions = Self::default();
        extensions.read_hooks(tree, plugin)?;
        extensions.servers = extensions.read_servers(tree, plugin, "mcpServers", ".mcp.json")?;
        extensions.language_servers =
            extensions.read_servers(tree, plugin, "lspServers", ".lsp.json")?;

        extensions.others.extend(other::in_manifest(plugin));
        extensions.others.extend(other::in_files(tree));
        Ok(extensions)
    }

    /// Leaves out the servers of an Agent Plugin, as skillpm 0.1 did.
    pub(crate) fn ignore_agent_plugin(&mut self) {
        for (name, server) in &self.servers {
            if server.is_of_agent_plugin {
                self.ignored_servers.insert(name.clone());
            }
        }
        self.servers.retain(|_, server| !server.is_of_agent_plugin);
    }

    fn read_hooks(&mut self, tree: &Tree, plugin: &Plugin) -> Result<()> {
        for Declarations { json, place } in
            self.collect(tree, plugin, "hooks", "hooks/hooks.json")?
        {
            let declared = hooks(&json).map_err(|error| error.context(place))?;
            self.hooks.extend(declared);

            for (key, value) in hook::unread_keys(&json) {
                self.others.push(OtherExtension::Program {
                    key: format!("hooks.{key}"),
                    value: value.clone(),
                });
            }
        }
        Ok(())
    }

    fn read_servers(
        &mut self,
        tree: &Tree,
        plugin: &Plugin,
        key: &str,
        default_file: &str,
    ) -> Result<BTreeMap<String, Server>> {
        let mut all = BTreeMap::new();
        for Declarations { json, place } in self.collect(tree, plugin, key, default_file)? {
            all.extend(servers(json, key).map_err(|error| error.context(place))?);
        }
        Ok(all)
    }

    /// Returns each value and file that the manifest gives under `key`, and `default_file`.
    ///
    /// An address that is no JSON file of the package is recorded as a bundle.
    fn collect(
        &mut self,
        tree: &Tree,
        plugin: &Plugin,
        key: &str,
        default_file: &str,
    ) -> Result<Vec<Declarations>> {
        let mut all = Vec::new();
        let mut paths = BTreeSet::from([RelPath::trusted(default_file)]);
        for item in plugin.items(key) {
            match item.as_str() {
                Some(address) if is_bundle(address) => {
                    self.others.push(OtherExtension::Bundle(address.to_owned()));
                }
                Some(path) => {
                    paths.insert(RelPath::new(path)?);
                }
                None => all.push(Declarations {
                    json: item.clone(),
                    place: format!("`{key}` in its manifest"),
                }),
            }
        }

        for path in paths {
            if let Some((path, file)) = tree.find(path.as_str()) {
                all.push(Declarations {
                    json: format::json(&file.bytes, path)?,
                    place: format!("`{path}`"),
                });
            }
        }
        Ok(all)
    }
}

/// Whether `address` is a URL or a packed MCP server.
fn is_bundle(address: &str) -> bool {
    let address = address.to_lowercase();
    address.contains("://") || address.ends_with(".mcpb") || address.ends_with(".dxt")
}
