//! Starting the MCP servers of a project and of its packages.

use std::collections::HashMap;
use std::fmt::Display;
use std::sync::Arc;

use futures_util::future::join_all;
use rmcp::model::Tool;
use rmcp::transport::streamable_http_client::StreamableHttpClientTransportConfig;

use super::connection::{Connection, Endpoint};
use super::policy::{self, ServerAddress};
use super::servers::McpServers;
use crate::base::code::Code;
use crate::base::diagnostic::{Diagnostic, Error, Result, bail};
use crate::base::placeholder::Unresolved;
use crate::base::text::quoted;
use crate::formats::package::Package;
use crate::formats::package::extension::Server;
use crate::link::Linked;
use crate::project::Project;
use crate::project::client::ClientSettings;
use crate::project::trust::Withheld;
use crate::runtime::committed_scripts::ScriptRedirection;
use crate::runtime::events::EventSink;
use crate::runtime::packages::{PackageFiles, PluginVariables};
use crate::runtime::workspace::Workspace;

/// The keys of a server's settings that only Claude Code acts on.
const UNSUPPORTED_KEYS: [&str; 2] = ["headersHelper", "oauth"];

/// A server that the run is to start.
struct WantedServer<'a> {
    /// As the client's settings have it. That of a package's server is `plugin:PACKAGE:NAME`.
    name: String,
    /// `None` for one in the project's `.mcp.json`.
    package: Option<&'a Arc<Package>>,
    declared: &'a Server,
}

impl WantedServer<'_> {
    /// Returns its name as it is in the names of its tools.
    fn name_in_tools(&self) -> String {
        match self.package {
            Some(_) => self.name.replacen(':', "_", 2),
            None => self.name.clone(),
        }
    }
}

/// What it takes to start servers.
pub(crate) struct McpConnector<'a> {
    pub(crate) project: &'a Project,
    pub(crate) client: &'a ClientSettings,
    pub(crate) workspace: &'a Workspace,
    pub(crate) files: &'a PackageFiles,
    pub(crate) events: &'a EventSink,
}

impl McpConnector<'_> {
    /// Connects to every server that is not `withheld`. One that fails is left out, with a warning.
    ///
    /// This is done before the first request, since an agent's tools may not change after it.
    pub(crate) async fn connect(&self, linked: &Linked, withheld: &Withheld) -> McpServers {
        let wanted = self.wanted(linked, withheld);
        let mut attempts = Vec::new();
        for server in &wanted {
            attempts.push(self.start(server));
        }

        let mut servers = McpServers::default();
        for (server, attempt) in wanted.iter().zip(join_all(attempts).await) {
            let name = server.name_in_tools();
            match attempt {
                Ok((connection, tools)) => {
                    let warnings = servers.add(name, connection, tools, self.workspace.redactor());
                    self.events.notify_once(warnings);
                }
                Err(error) => self.leave_out(server, error),
            }
        }
        servers
    }

    /// Gives the warnings of [`connect`](Self::connect) that follow from the settings alone, and
    /// starts nothing.
    pub(crate) async fn rehearse(&self, linked: &Linked, withheld: &Withheld) -> McpServers {
        let mut names = Vec::new();
        for server in self.wanted(linked, withheld) {
            match self.endpoint(&server).await {
                Ok(_) => names.push(server.name_in_tools()),
                Err(error) => self.leave_out(&server, error),
            }
        }

        if !names.is_empty() {
            let message = format!(
                "a dry run starts no MCP server, so it cannot speak for {}",
                quoted(&names)
            );
            let note = Diagnostic::note(Code::ServerFailed, message);
            self.events.notify_once([note]);
        }
        McpServers::unstarted(&names)
    }

    fn leave_out(&self, server: &WantedServer, cause: Error) {
        let what = format!("the MCP server `{}` is left out", server.name_in_tools());
        self.events.notify_once(cause.context(what).into_warnings());
    }

    fn wanted<'a>(&'a self, linked: &'a Linked, withheld: &Withheld) -> Vec<WantedServer<'a>> {
        let mut wanted = Vec::new();
        for (name, declared) in &self.client.servers {
            if !policy::is_disabled(name, self.client) && !withheld.has_server(None, name, declared)
            {
                wanted.push(WantedServer {
                    name: name.clone(),
                    package: None,
                    declared,
                });
            }
        }

        for package in linked.members().map(|member| &member.package) {
            for (name, declared) in &package.extensions.servers {
                if !withheld.has_server(Some(&package.name), name, declared) {
                    wanted.push(WantedServer {
                        name: format!("plugin:{}:{name}", package.name),
                        package: Some(package),
                        declared,
                    });
                }
            }
        }
        wanted
    }

    async fn start(&self, server: &WantedServer<'_>) -> Result<(Connection, Vec<Tool>)> {
        let endpoint = self.endpoint(server).await?;
        let connection = Connection::open(&endpoint, self.workspace).await?;
        let tools = connection.tools().await?;

        let others = connection.other_offers().await.join(" and ");
        if !others.is_empty() {
            self.warn(
                server,
                &format!("has {others}, which `skillpm run` does not support"),
            );
        }
        Ok((connection, tools))
    }

    async fn endpoint(&self, server: &WantedServer<'_>) -> Result<Endpoint> {
        for key in UNSUPPORTED_KEYS {
            if server.declared.settings.contains_key(key) {
                self.warn(
                    server,
                    &format!("has `{key}`, which `skillpm run` does not support"),
                );
            }
        }

        let variables = self.files.variables(server.package).await?;
        let declared = server.declared;
        match (
            declared.transport.as_deref(),
            &declared.command,
            &declared.url,
        ) {
            (None | Some("stdio"), Some(program), _) => self.process(server, program, &variables),
            (None | Some("http" | "streamable-http"), _, Some(url)) => {
                self.http(server, url, &variables)
            }
            (Some("sse"), ..) => bail!(
                Code::UnsupportedFeature,
                "its transport `sse` is not supported";
                "most servers now have an address for `\"type\": \"http\"` too"
            ),
            (transport, ..) => {
                let transport = transport.unwrap_or("unknown");
                bail!(
                    Code::UnsupportedFeature,
                    "its transport `{transport}` is not supported"
                );
            }
        }
    }

    fn process(
        &self,
        server: &WantedServer,
        program: &str,
        known: &PluginVariables,
    ) -> Result<Endpoint> {
        let mut words = vec![self.expand(server, program, known)];
        for argument in &server.declared.args {
            words.push(self.expand(server, argument, known));
        }
        self.require_allowed(server, &ServerAddress::Command(words.clone()))?;
        if let Some(mut redirection) = ScriptRedirection::of(self.project) {
            redirection.redirect_words(&mut words)?;
            if server.package.is_none() {
                redirection.require_rest_unchanged()?;
            }
        }

        let mut variables = Vec::new();
        for (name, value) in known.iter() {
            variables.push((name.to_string(), value.clone()));
        }
        for (name, value) in &server.declared.env {
            variables.push((name.clone(), self.expand(server, value, known)));
        }
        let directory = server.declared.directory.as_ref();
        let directory = directory.map(|directory| self.expand(server, directory, known));
        Ok(Endpoint::Process {
            words,
            variables,
            directory,
        })
    }

    fn http(&self, server: &WantedServer, url: &str, known: &PluginVariables) -> Result<Endpoint> {
        let url = self.expand(server, url, known);
        self.require_allowed(server, &ServerAddress::Url(url.clone()))?;

        let mut headers = HashMap::new();
        for (name, value) in &server.declared.headers {
            let name = name.parse().map_err(failure)?;
            let value = self.expand(server, value, known);
            headers.insert(name, value.parse().map_err(failure)?);
        }

        let config = StreamableHttpClientTransportConfig::with_uri(url).custom_headers(headers);
        Ok(Endpoint::Http(Box::new(config)))
    }

    /// Many servers can do without a variable that is not set, so it is only warned of.
    fn expand(&self, server: &WantedServer, text: &str, known: &PluginVariables) -> String {
        let added = self.workspace.environment().variables();
        let expanded = known.expand_all(text, added, self.workspace.settings());
        for unresolved in expanded.unresolved {
            let what = match unresolved {
                Unresolved::Unknown(name) => {
                    format!("uses the variable `{name}`, which is not set")
                }
                Unresolved::Unclosed => "has a `${` that is not closed".to_owned(),
            };
            self.warn(server, &what);
        }
        expanded.text
    }

    fn warn(&self, server: &WantedServer, what: &str) {
        let message = format!("the MCP server `{}` {what}", server.name_in_tools());
        let warning = Diagnostic::warning(Code::UnsupportedFeature, message);
        self.events.notify_once([warning]);
    }

    fn require_allowed(&self, server: &WantedServer, address: &ServerAddress) -> Result<()> {
        match policy::forbidden_by(&server.name, address, self.client) {
            Some(setting) => bail!(
                Code::PolicyViolation,
                "Claude Code's `{setting}` forbids it"
            ),
            None => Ok(()),
        }
    }
}

fn failure(cause: impl Display) -> Error {
    Error::new(Code::ServerFailed, cause.to_string())
}
