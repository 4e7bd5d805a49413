//! Which tools a session has.

use super::input::{FINISH, STRUCTURED_OUTPUT, ToolKind};
use super::mcp::McpServers;
use crate::model::ToolSpec;
use crate::runtime::options::RunOptions;
use crate::runtime::permission::{PermissionRule, PermissionRules};

/// The built-in tools and those of a session's MCP servers.
pub(crate) struct Toolbox {
    builtin: Vec<ToolSpec>,
    servers: McpServers,
}

impl Toolbox {
    /// Returns the tools of a run with `options` that is connected to `servers`.
    pub(crate) fn new(options: &RunOptions, servers: McpServers) -> Self {
        // With nobody to answer, asking could only fail. But `--tools` means exactly what it lists.
        let may_ask = options.interactive || options.tools.is_some();
        let mut builtin = Vec::new();
        for kind in ToolKind::builtin() {
            if may_ask || kind != ToolKind::AskUserQuestion {
                builtin.extend(kind.spec());
            }
        }
        Self { builtin, servers }
    }

    /// Returns its MCP servers.
    pub(crate) fn servers(&self) -> &McpServers {
        &self.servers
    }

    /// Returns the tools that `rules` leave an agent.
    pub(crate) fn offered(&self, rules: &PermissionRules) -> Vec<ToolSpec> {
        let mut offered = self.builtin.clone();
        offered.retain(|spec| rules.offers(&spec.name));
        for tool in self.servers.tools() {
            if rules.offers(tool.full_name()) {
                offered.push(tool.spec().clone());
            }
        }
        offered
    }

    /// Returns the name that rules and hooks use for the tool that is offered as `offered`.
    pub(crate) fn full_name<'a>(&'a self, offered: &'a str) -> &'a str {
        match self.servers.tool(offered) {
            Some(tool) => tool.full_name(),
            None => offered,
        }
    }

    /// Returns whether `rule` names any tool that an agent of this session could have.
    pub(crate) fn has_tool_for(&self, rule: &PermissionRule) -> bool {
        rule.names(FINISH)
            || rule.names(STRUCTURED_OUTPUT)
            || ToolKind::builtin().any(|kind| rule.names(kind.name()))
            || self.servers.may_have_tool_for(rule)
    }
}
