//! MCP servers and language servers, as a plugin or a project declares them.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::{Map, Value};

use crate::base::code::Code;
use crate::base::diagnostic::{Error, Result, bail};
use crate::formats::address::without_credentials;

/// How to start or reach one server. A local one has a `command`, and a remote one a `url`.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub(crate) struct Server {
    /// `stdio`, `http` or another, as written.
    #[serde(rename = "type")]
    pub(crate) transport: Option<String>,
    pub(crate) command: Option<String>,
    pub(crate) args: Vec<String>,
    pub(crate) env: BTreeMap<String, String>,
    pub(crate) url: Option<String>,
    pub(crate) headers: BTreeMap<String, String>,
    /// Whether it is from the `mcp.json` of an Agent Plugin, which skillpm 0.1 did not read.
    #[serde(skip)]
    pub(crate) is_of_agent_plugin: bool,
    /// Where it starts, if not in the project.
    #[serde(skip)]
    pub(crate) directory: Option<String>,
    /// All its keys as they are written, known to us or not.
    #[serde(skip)]
    pub(crate) settings: Map<String, Value>,
}

impl Server {
    /// Returns what it runs or calls, and the names of its variables and headers.
    ///
    /// Their values could be secrets, so they are left out.
    pub(crate) fn summary(&self) -> String {
        let mut words = Vec::new();
        words.extend(self.command.clone());
        words.extend(self.args.iter().cloned());
        words.extend(self.url.as_deref().map(without_credentials));
        for name in self.env.keys().chain(self.headers.keys()) {
            words.push(format!("[{name}]"));
        }
        words.join(" ")
    }
}

/// Reads a map of servers by name, which may be under `key`.
pub(crate) fn servers(value: Value, key: &str) -> Result<BTreeMap<String, Server>> {
    let Some(by_name) = value.get(key).unwrap_or(&value).as_object() else {
        bail!(Code::InvalidDefinition, "`{key}` is not a map of servers");
    };

    let mut servers = BTreeMap::new();
    for (name, written) in by_name {
        // A key such as `$schema` is no server.
        let Some(settings) = written.as_object() else {
            continue;
        };
        let mut server = Server::deserialize(written).map_err(|error| {
            Error::caused(Code::InvalidDefinition, "a server is not valid", &error)
        })?;
        server.settings = settings.clone();
        servers.insert(name.clone(), server);
    }
    Ok(servers)
}
