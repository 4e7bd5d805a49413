//! MCP servers, over stdio and HTTP. The only use of the rmcp crate.

use std::collections::BTreeMap;
use std::process::Stdio;
use std::time::Duration;

use rmcp::ServiceExt;
use rmcp::model::CallToolRequestParams;
use rmcp::service::{RoleClient, RunningService};
use rmcp::transport::streamable_http_client::StreamableHttpClientTransportConfig;
use rmcp::transport::{StreamableHttpClientTransport, TokioChildProcess};
use serde_json::{Value, json};

use super::process;
use super::server_policy::{self, Address};
use super::shared::Shared;
use super::variables::Variables;
use crate::base::code::Code;
use crate::base::diagnostic::{Diagnostic, Error, Result, bail};
use crate::base::digest::Digest;
use crate::formats::package::Package;
use crate::formats::package::extension::Server;
use crate::model::keys::Redactor;
use crate::model::message::ToolSpec;
use crate::project::client::ClientSettings;

const START_TIMEOUT: Duration = Duration::from_secs(60);
const CALL_TIMEOUT: Duration = Duration::from_secs(600);

type Service = RunningService<RoleClient, ()>;

#[derive(Default)]
pub(super) struct Servers {
    services: Vec<Service>,
    /// By the name that the model is given.
    pub(super) tools: BTreeMap<String, McpTool>,
}

pub(super) struct McpTool {
    pub(super) spec: ToolSpec,
    /// Claude Code's name for it, which rules and hooks use.
    pub(super) full_name: String,
    own_name: String,
    service: usize,
}

impl Servers {
    /// Connects them all before the first request, since the tools may not change after it.
    /// One that fails is left out, with a warning.
    pub(super) async fn connect(shared: &Shared, client: &ClientSettings) -> Self {
        let mut wanted: Vec<(String, Option<&Package>, &Server)> = Vec::new();
        for (name, server) in &client.servers {
            if !server_policy::is_disabled(name, client)
                && !shared.withheld.has_server(None, name, server)
            {
                wanted.push((name.clone(), None, server));
            }
        }
        for package in shared.linked.members().map(|member| &*member.package) {
            for (name, server) in &package.extensions.servers {
                if !shared
                    .withheld
                    .has_server(Some(&package.name), name, server)
                {
                    wanted.push((
                        format!("plugin:{}:{name}", package.name),
                        Some(package),
                        server,
                    ));
                }
            }
        }

        let attempts = wanted.iter().map(|(name, package, server)| {
            tokio::time::timeout(START_TIMEOUT, start(shared, client, name, *package, server))
        });
        let started = futures_util::future::join_all(attempts.collect::<Vec<_>>()).await;
        let mut servers = Self::default();
        for ((name, package, _), attempt) in wanted.iter().zip(started) {
            let name = &prefix_of(name, package.is_some());
            match attempt
                .unwrap_or_else(|_| Err(Error::new(Code::Todo, "it did not answer in time")))
            {
                Ok((service, tools)) => {
                    servers.add(name, service, tools, &shared.launcher.redactor)
                }
                Err(error) => shared.notice(Diagnostic::warning(
                    Code::Todo,
                    shared
                        .launcher
                        .redactor
                        .redact(&format!("the MCP server `{name}` is left out: {error}")),
                )),
            }
        }
        servers
    }

    fn add(
        &mut self,
        server: &str,
        service: Service,
        tools: Vec<rmcp::model::Tool>,
        redactor: &Redactor,
    ) {
        for tool in tools {
            let full_name = format!("mcp__{server}__{}", tool.name)
                .replace(|c: char| !c.is_ascii_alphanumeric() && c != '-', "_");
            // Providers allow 64 characters.
            let name = match full_name.len() > 64 || self.tools.contains_key(&full_name) {
                true => format!(
                    "{full_name:.55}_{:.8}",
                    Digest::of_parts([server, &tool.name]).hex()
                ),
                false => full_name.clone(),
            };
            let mut input_schema = Value::Object((*tool.input_schema).clone());
            input_schema["type"] = "object".into();
            redactor.redact_json(&mut input_schema);
            let spec = ToolSpec {
                name: name.clone(),
                description: redactor.redact(&tool.description.unwrap_or_default()),
                input_schema,
            };
            self.tools.insert(
                name,
                McpTool {
                    spec,
                    full_name,
                    own_name: tool.name.into_owned(),
                    service: self.services.len(),
                },
            );
        }
        self.services.push(service);
    }

    pub(super) async fn call(&self, tool: &McpTool, input: &Value) -> Result<String> {
        let request = CallToolRequestParams::new(tool.own_name.clone())
            .with_arguments(input.as_object().cloned().unwrap_or_default());
        let Ok(result) =
            tokio::time::timeout(CALL_TIMEOUT, self.services[tool.service].call_tool(request))
                .await
        else {
            bail!(Code::Todo, "the server did not answer in time")
        };
        let result = json!(result.map_err(|error| Error::new(Code::Todo, error.to_string()))?);
        let text = |block: &Value| {
            block["text"]
                .as_str()
                .or(block["resource"]["text"].as_str())
                .map_or_else(
                    || format!("[{} content left out]", block["type"]),
                    str::to_owned,
                )
        };
        let parts: Vec<_> = result["content"]
            .as_array()
            .into_iter()
            .flatten()
            .map(text)
            .collect();
        let text = result
            .get("structuredContent")
            .filter(|_| parts.is_empty())
            .map_or_else(|| parts.join("\n"), Value::to_string);
        if result["isError"] == true {
            Err(Error::new(Code::Todo, text))
        } else {
            Ok(text)
        }
    }
}

/// A server's name as it is in the names of its tools.
fn prefix_of(name: &str, is_of_package: bool) -> String {
    if is_of_package {
        name.replacen(':', "_", 2)
    } else {
        name.to_owned()
    }
}

async fn start(
    shared: &Shared,
    client: &ClientSettings,
    name: &str,
    package: Option<&Package>,
    server: &Server,
) -> Result<(Service, Vec<rmcp::model::Tool>)> {
    let variables = Variables::of(shared, package)?;
    let expand = |text: &String| variables.expand_all(text, &shared.project.settings);
    let failed = |error: &dyn std::error::Error| Error::new(Code::Todo, error.to_string());
    let require_allowed =
        |address: Address| match server_policy::forbidden_by(name, &address, client) {
            Some(setting) => Err(Error::new(
                Code::Todo,
                format!("Claude Code's `{setting}` forbids it"),
            )),
            None => Ok(()),
        };
    let service = match (server.transport.as_deref(), &server.command, &server.url) {
        (None | Some("stdio"), Some(program), _) => {
            let words = [program]
                .into_iter()
                .chain(&server.args)
                .map(expand)
                .collect::<Result<Vec<_>>>()?;
            require_allowed(Address::Command(words.clone()))?;
            let mut command = shared.launcher.command(&words[0]);
            command.args(&words[1..]).envs(variables.iter());
            command
                .envs(
                    server
                        .env
                        .iter()
                        .map(|(name, value)| Ok((name, expand(value)?)))
                        .collect::<Result<Vec<_>>>()?,
                )
                .kill_on_drop(true);
            let spawned = TokioChildProcess::builder(process::grouped(command))
                .stderr(Stdio::null())
                .spawn();
            ().serve(
                spawned
                    .map_err(|error| {
                        Error::caused(Code::Todo, format!("cannot run `{program}`"), &error)
                    })?
                    .0,
            )
            .await
        }
        (None | Some("http" | "streamable-http"), _, Some(url)) => {
            require_allowed(Address::Url(expand(url)?))?;
            let header = |(name, value): (&String, &String)| {
                Ok((
                    name.parse().map_err(|error| failed(&error))?,
                    expand(value)?.parse().map_err(|error| failed(&error))?,
                ))
            };
            let config = StreamableHttpClientTransportConfig::with_uri(expand(url)?)
                .custom_headers(server.headers.iter().map(header).collect::<Result<_>>()?);
            ().serve(StreamableHttpClientTransport::from_config(config))
                .await
        }
        (transport, ..) => bail!(
            Code::Todo,
            "its transport `{}` is not supported",
            transport.unwrap_or("unknown")
        ),
    };
    let service = service.map_err(|error| failed(&error))?;
    let tools = service
        .list_all_tools()
        .await
        .map_err(|error| failed(&error))?;
    Ok((service, tools))
}
