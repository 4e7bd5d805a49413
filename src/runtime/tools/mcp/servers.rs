//! The servers that a session is connected to, and calling their tools.

use std::collections::{BTreeMap, BTreeSet};

use rmcp::model::{CallToolRequestParams, Tool};
use serde_json::Value;

use super::connection::Connection;
use super::{result, schema};
use crate::base::code::Code;
use crate::base::diagnostic::{Diagnostic, Result, bail};
use crate::base::digest::Digest;
use crate::formats::tool::MCP_PREFIX;
use crate::model::{Redactor, ToolSpec};
use crate::runtime::events::EventSink;
use crate::runtime::permission::PermissionRule;
use crate::runtime::tools::output::ToolOutput;
use crate::runtime::truncate::truncate_middle;

/// The longest name of a tool that providers accept.
const MAX_NAME_BYTES: usize = 64;

/// The most that every request carries of a tool's description, or of a server's instructions.
const MAX_TEXT_BYTES: usize = 4 << 10;

/// The MCP servers of a session. The default has none.
#[derive(Default)]
pub(crate) struct McpServers {
    servers: Vec<ConnectedServer>,
    /// The tools by the names under which they are offered.
    tools: BTreeMap<String, McpTool>,
    /// In a dry run, `mcp__NAME` for each server that a run would start.
    unstarted: Vec<String>,
}

/// One server of a session.
struct ConnectedServer {
    /// Its name as it is in the names of its tools.
    name: String,
    connection: Connection,
    instructions: Option<String>,
}

/// One tool of one server.
pub(crate) struct McpTool {
    spec: ToolSpec,
    full_name: String,
    /// The name by which its server knows it.
    own_name: String,
    /// The index of its server in `servers`.
    server: usize,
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
    /// Returns the servers `names` as a dry run knows them, which is without their tools.
    pub(super) fn unstarted(names: &[String]) -> Self {
        let unstarted = names.iter().map(|name| plain_name(name));
        Self {
            unstarted: unstarted.collect(),
            ..Self::default()
        }
    }

    /// Returns whether `rule` names one of their tools, or might if they were started.
    pub(crate) fn may_have_tool_for(&self, rule: &PermissionRule) -> bool {
        self.tools().any(|tool| rule.names(tool.full_name()))
            || self
                .unstarted
                .iter()
                .any(|server| rule.is_about_server(server))
    }

    /// Adds the server `name` with its `tools`. Returns a warning for each that is left out.
    pub(super) fn add(
        &mut self,
        name: String,
        connection: Connection,
        tools: Vec<Tool>,
        redactor: &Redactor,
    ) -> Vec<Diagnostic> {
        let mut warnings = Vec::new();
        for tool in &tools {
            if let Err(error) = self.add_tool(&name, tool, redactor) {
                let what = format!(
                    "the tool `{}` of the MCP server `{name}` is left out",
                    tool.name
                );
                warnings.extend(error.context(what).into_warnings());
            }
        }

        self.servers.push(ConnectedServer {
            instructions: connection
                .instructions()
                .map(|text| bounded(text, redactor)),
            name,
            connection,
        });
        warnings
    }

    /// Adds a tool of `server`, which is the next to be added.
    fn add_tool(&mut self, server: &str, tool: &Tool, redactor: &Redactor) -> Result<()> {
        let offered = schema::offered((*tool.input_schema).clone())?;
        let mut paragraphs = offered.notes;
        paragraphs.extend(tool.description.as_deref().map(str::to_owned));

        let full_name = plain_name(&format!("{server}__{}", tool.name));
        let mut name = full_name.clone();
        if name.len() > MAX_NAME_BYTES || self.tools.contains_key(&name) {
            let digest = Digest::of_parts([server, &tool.name]);
            name = format!("{full_name:.55}_{:.8}", digest.hex());
        }

        let tool = McpTool {
            spec: ToolSpec {
                name: name.clone(),
                description: bounded(paragraphs.join("\n\n"), redactor),
                input_schema: offered.schema,
            },
            full_name,
            own_name: tool.name.to_string(),
            server: self.servers.len(),
        };
        self.tools.insert(name, tool);
        Ok(())
    }

    /// Returns a section of a system prompt for each server that has instructions, and a tool
    /// among those `offered`.
    pub(crate) fn instructions_for(&self, offered: &[ToolSpec]) -> Vec<String> {
        let tools = offered.iter().filter_map(|spec| self.tool(&spec.name));
        let in_use: BTreeSet<_> = tools.map(|tool| tool.server).collect();

        let mut sections = Vec::new();
        for server in in_use.into_iter().map(|index| &self.servers[index]) {
            if let Some(text) = &server.instructions {
                sections.push(format!("# From the MCP server `{}`\n\n{text}", server.name));
            }
        }
        sections
    }

    /// Returns the tools of all the servers.
    pub(crate) fn tools(&self) -> impl Iterator<Item = &McpTool> {
        self.tools.values()
    }

    /// Returns the tool that is offered as `name`, if there is one.
    pub(crate) fn tool(&self, name: &str) -> Option<&McpTool> {
        self.tools.get(name)
    }

    /// Calls the tool that is offered as `name`, and returns its result. The user is told if its
    /// server has failed.
    pub(crate) async fn call(
        &self,
        name: &str,
        input: &Value,
        redactor: &Redactor,
        events: &EventSink,
    ) -> Result<ToolOutput> {
        // A resumed agent still has the tools of a server that may be gone.
        let Some(tool) = self.tool(name) else {
            bail!(Code::ServerFailed, "Its server is not connected.");
        };
        let arguments = input.as_object().cloned().unwrap_or_default();
        let request = CallToolRequestParams::new(tool.own_name.clone()).with_arguments(arguments);

        let server = &self.servers[tool.server];
        match server.connection.call(request).await {
            Ok(result) => result::to_output(result, redactor),
            Err(error) if error.first().code == Code::ServerFailed => {
                let error = error.context(format!("the MCP server `{}` failed", server.name));
                events.notify_once(error.clone().into_warnings());
                Err(error)
            }
            Err(error) => Err(error),
        }
    }
}

/// Returns `name` after the prefix of servers' tools, in the characters that providers take.
fn plain_name(name: &str) -> String {
    format!("{MCP_PREFIX}{name}").replace(|c: char| !c.is_ascii_alphanumeric() && c != '-', "_")
}

fn bounded(text: String, redactor: &Redactor) -> String {
    truncate_middle(&redactor.redact_text(text), MAX_TEXT_BYTES)
}
