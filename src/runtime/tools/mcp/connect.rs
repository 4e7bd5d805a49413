//! Starting the MCP servers of a project and of its packages.

use std::collections::HashMap;
use std::fmt::Display;
use std::process::Stdio;
use std::sync::Arc;
use std::time::Duration;

use futures_util::future::join_all;
use rmcp::ServiceExt;
use rmcp::transport::streamable_http_client::StreamableHttpClientTransportConfig;
use rmcp::transport::{StreamableHttpClientTransport, TokioChildProcess};

use super::policy::{self, ServerAddress};
use super::servers::{McpServers, Service};
use crate::base::code::Code;
use crate::base::diagnostic::{Diagnostic, Error, Result, bail};
use crate::formats::package::Package;
use crate::formats::package::extension::Server;
use crate::link::Linked;
use crate::project::client::ClientSettings;
use crate::project::trust::Withheld;
use crate::runtime::events::EventSink;
use crate::runtime::packages::{PackageFiles, PluginVariables};
use crate::runtime::workspace::{Workspace, in_own_group};

const START_TIMEOUT: Duration = Duration::from_secs(60);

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
            attempts.push(tokio::time::timeout(START_TIMEOUT, self.start(server)));
        }

        let mut servers = McpServers::default();
        for (server, attempt) in wanted.iter().zip(join_all(attempts).await) {
            let name = server.name_in_tools();
            match attempt.unwrap_or_else(|_| Err(failure("it did not answer in time"))) {
                Ok((service, tools)) => servers.add(&name, service, tools),
                Err(error) => {
                    let message = format!("the MCP server `{name}` is left out: {error}");
                    let warning = Diagnostic::warning(Code::ServerFailed, message);
                    self.events.notify_once([warning]);
                }
            }
        }
        servers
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

    async fn start(&self, server: &WantedServer<'_>) -> Result<(Service, Vec<rmcp::model::Tool>)> {
        let variables = self.files.variables(server.package).await?;
        let declared = server.declared;
        let service = match (
            declared.transport.as_deref(),
            &declared.command,
            &declared.url,
        ) {
            (None | Some("stdio"), Some(program), _) => {
                self.start_process(server, program, &variables).await?
            }
            (None | Some("http" | "streamable-http"), _, Some(url)) => {
                self.start_http(server, url, &variables).await?
            }
            (transport, ..) => {
                let transport = transport.unwrap_or("unknown");
                bail!(
                    Code::UnsupportedFeature,
                    "its transport `{transport}` is not supported"
                );
            }
        };

        let tools = service.list_all_tools().await.map_err(failure)?;
        Ok((service, tools))
    }

    async fn start_process(
        &self,
        server: &WantedServer<'_>,
        program: &str,
        variables: &PluginVariables,
    ) -> Result<Service> {
        let settings = self.workspace.settings();
        let mut words = vec![variables.expand_all(program, settings)?];
        for argument in &server.declared.args {
            words.push(variables.expand_all(argument, settings)?);
        }
        self.require_allowed(server, &ServerAddress::Command(words.clone()))?;

        let mut command = self.workspace.command(&words[0]);
        command.args(&words[1..]).envs(variables.iter());
        for (name, value) in &server.declared.env {
            command.env(name, variables.expand_all(value, settings)?);
        }
        command.kill_on_drop(true);

        let (transport, _stderr) = TokioChildProcess::builder(in_own_group(command))
            .stderr(Stdio::null())
            .spawn()
            .map_err(|error| Error::caused(Code::Io, format!("cannot run `{program}`"), &error))?;
        ().serve(transport).await.map_err(failure)
    }

    async fn start_http(
        &self,
        server: &WantedServer<'_>,
        url: &str,
        variables: &PluginVariables,
    ) -> Result<Service> {
        let settings = self.workspace.settings();
        let url = variables.expand_all(url, settings)?;
        self.require_allowed(server, &ServerAddress::Url(url.clone()))?;

        let mut headers = HashMap::new();
        for (name, value) in &server.declared.headers {
            let name = name.parse().map_err(failure)?;
            let value = variables.expand_all(value, settings)?;
            headers.insert(name, value.parse().map_err(failure)?);
        }

        let config = StreamableHttpClientTransportConfig::with_uri(url).custom_headers(headers);
        let transport = StreamableHttpClientTransport::from_config(config);
        ().serve(transport).await.map_err(failure)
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
