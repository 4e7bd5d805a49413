//! The servers that a session is connected to, and calling their tools.

use std::collections::BTreeMap;
use std::time::Duration;

use rmcp::model::CallToolRequestParams;
use rmcp::service::{RoleClient, RunningService};
use serde_json::Value;

use super::result;
use crate::base::code::Code;
use crate::base::diagnostic::{Result, bail};
use crate::base::digest::Digest;
use crate::formats::tool::MCP_PREFIX;
use crate::model::{Redactor, ToolSpec};
use crate::runtime::tools::output::ToolOutput;

const CALL_TIMEOUT: Duration = Duration::from_secs(600);

/// The longest name of a tool that providers accept.
const MAX_NAME_BYTES: usize = 64;

/// The connection to one server.
pub(super) type Service = RunningService<RoleClient, ()>;

/// The MCP servers of a session. The default has none.
#[derive(Default)]
pub(crate) struct McpServers {
    services: Vec<Service>,
    /// The tools by the names under which they are offered.
    tools: BTreeMap<String, McpTool>,
}

/// One tool of one server.
pub(crate) struct McpTool {
    spec: ToolSpec,
    full_name: String,
    /// The name by which its server knows it.
    own_name: String,
    /// The index of its server in `services`.
    service: usize,
}

impl McpTool {
    /// Returns how it is described to a model. The name in that may have been shortened.
    pub(crate) fn spec(&self) -> &ToolSpec {
        &self.spec
    }

    /// Returns Claude Code's name for it, which rules and hooks use.
    pub(crate) fn full_name(&self) -> &str {
        &self.full_name
    }
}

impl McpServers {
    /// Adds a server with its `tools`, whose names are to have `server` in them.
    pub(super) fn add(&mut self, server: &str, service: Service, tools: Vec<rmcp::model::Tool>) {
        for tool in tools {
            let full_name = format!("{MCP_PREFIX}{server}__{}", tool.name)
                .replace(|c: char| !c.is_ascii_alphanumeric() && c != '-', "_");
            let mut name = full_name.clone();
            if name.len() > MAX_NAME_BYTES || self.tools.contains_key(&name) {
                let digest = Digest::of_parts([server, &tool.name]);
                name = format!("{full_name:.55}_{:.8}", digest.hex());
            }

            let mut input_schema = Value::Object((*tool.input_schema).clone());
            input_schema["type"] = "object".into();
            let tool = McpTool {
                spec: ToolSpec {
                    name: name.clone(),
                    description: tool.description.unwrap_or_default().into_owned(),
                    input_schema,
                },
                full_name,
                own_name: tool.name.into_owned(),
                service: self.services.len(),
            };
            self.tools.insert(name, tool);
        }
        self.services.push(service);
    }

    /// Returns the tools of all the servers.
    pub(crate) fn tools(&self) -> impl Iterator<Item = &McpTool> {
        self.tools.values()
    }

    /// Returns the tool that is offered as `name`, if there is one.
    pub(crate) fn tool(&self, name: &str) -> Option<&McpTool> {
        self.tools.get(name)
    }

    /// Calls the tool that is offered as `name`, and returns its result.
    pub(crate) async fn call(
        &self,
        name: &str,
        input: &Value,
        redactor: &Redactor,
    ) -> Result<ToolOutput> {
        // A resumed agent still has the tools of a server that may be gone.
        let Some(tool) = self.tool(name) else {
            bail!(Code::ServerFailed, "Its server is not connected.");
        };
        let arguments = input.as_object().cloned().unwrap_or_default();
        let request = CallToolRequestParams::new(tool.own_name.clone()).with_arguments(arguments);

        let call = self.services[tool.service].call_tool(request);
        match tokio::time::timeout(CALL_TIMEOUT, call).await {
            Ok(Ok(result)) => result::to_output(result, redactor),
            Ok(Err(error)) => bail!(Code::ServerFailed, "{error}"),
            Err(_) => bail!(Code::ServerFailed, "the server did not answer in time"),
        }
    }
}
