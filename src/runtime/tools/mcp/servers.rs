//! The servers that a session is connected to, and calling their tools.

use std::collections::BTreeMap;
use std::time::Duration;

use rmcp::model::{CallToolRequestParams, CallToolResult, ContentBlock, ResourceContents};
use rmcp::service::{RoleClient, RunningService};
use serde_json::Value;

use crate::base::code::Code;
use crate::base::diagnostic::{Error, Result, bail};
use crate::base::digest::Digest;
use crate::formats::tool::MCP_PREFIX;
use crate::model::ToolSpec;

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

    /// Calls the tool that is offered as `name`, and returns the text of its result.
    pub(crate) async fn call(&self, name: &str, input: &Value) -> Result<String> {
        // A resumed agent still has the tools of a server that may be gone.
        let Some(tool) = self.tool(name) else {
            bail!(Code::ServerFailed, "Its server is not connected.");
        };
        let arguments = input.as_object().cloned().unwrap_or_default();
        let request = CallToolRequestParams::new(tool.own_name.clone()).with_arguments(arguments);

        let call = self.services[tool.service].call_tool(request);
        match tokio::time::timeout(CALL_TIMEOUT, call).await {
            Ok(Ok(result)) if result.is_error == Some(true) => {
                Err(Error::new(Code::ToolFailed, result_text(&result)))
            }
            Ok(Ok(result)) => Ok(result_text(&result)),
            Ok(Err(error)) => bail!(Code::ServerFailed, "{error}"),
            Err(_) => bail!(Code::ServerFailed, "the server did not answer in time"),
        }
    }
}

fn result_text(result: &CallToolResult) -> String {
    if result.content.is_empty()
        && let Some(structured) = &result.structured_content
    {
        return structured.to_string();
    }
    let parts: Vec<_> = result.content.iter().map(block_text).collect();
    parts.join("\n")
}

fn block_text(block: &ContentBlock) -> String {
    let kind = match block {
        ContentBlock::Text(content) => return content.text.clone(),
        ContentBlock::Resource(embedded) => match &embedded.resource {
            ResourceContents::TextResourceContents { text, .. } => return text.clone(),
            _ => "resource",
        },
        ContentBlock::Image(_) => "image",
        ContentBlock::Audio(_) => "audio",
        ContentBlock::ResourceLink(_) => "resource_link",
        // rmcp's enums are open to more cases.
        _ => "unknown",
    };
    format!("[\"{kind}\" content left out]")
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_result_gives_its_text_and_names_what_is_not_text() {
        let text = json!({"type": "text", "text": "a"});
        let image = json!({"type": "image", "data": "", "mimeType": "image/png"});
        let resource = json!({"type": "resource", "resource": {"uri": "u", "text": "b"}});
        for (result, expected) in [
            (json!({"content": [text, resource]}), "a\nb"),
            (json!({"content": [image]}), "[\"image\" content left out]"),
            (
                json!({"content": [], "structuredContent": {"n": 1}}),
                "{\"n\":1}",
            ),
            (
                json!({"content": [text], "structuredContent": {"n": 1}}),
                "a",
            ),
        ] {
            assert_eq!(
                result_text(&serde_json::from_value(result).unwrap()),
                expected
            );
        }
    }
}
