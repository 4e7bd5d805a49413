//! An agent's `tools:` and `disallowedTools:`, as a host with other tools must read them.

use std::collections::BTreeSet;

use crate::formats::tool::{BuiltinTool, ToolRule};

/// Gives a host's name for one of Claude Code's tools, or `None` if a limit cannot keep it there.
pub(super) type ToolNames = fn(BuiltinTool) -> Option<&'static str>;

/// The limit on an agent's tools.
pub(super) struct ToolLimit<'a> {
    /// The rules of `tools:` as written. `None` if the agent only has `disallowedTools:`.
    allow_list: Option<&'a [String]>,
    allowed: Vec<ToolRule>,
    denied: Vec<ToolRule>,
}

impl<'a> ToolLimit<'a> {
    /// The limit that the two fields set, or `None` if they set none.
    pub(super) fn new(tools: Option<&'a [String]>, disallowed_tools: &[String]) -> Option<Self> {
        if tools.is_none() && disallowed_tools.is_empty() {
            return None;
        }
        Some(Self {
            allow_list: tools,
            allowed: ToolRule::grants(tools.unwrap_or_default()),
            denied: ToolRule::denials(disallowed_tools),
        })
    }

    /// Whether it withholds every tool that it does not list.
    pub(super) fn is_allow_list(&self) -> bool {
        self.allow_list.is_some()
    }

    /// Whether the agent may use `tool`, for at least some calls.
    pub(super) fn keeps(&self, tool: BuiltinTool) -> bool {
        let is_listed = self.allowed.iter().any(|rule| rule.builtin() == Some(tool));
        let is_denied = self.denied.iter().any(|rule| takes_away(rule, tool));
        (is_listed || !self.is_allow_list()) && !is_denied
    }

    /// A host's names for the tools that the agent keeps.
    pub(super) fn kept_names(&self, names: ToolNames) -> BTreeSet<&'static str> {
        BuiltinTool::all()
            .filter(|tool| self.keeps(*tool))
            .filter_map(names)
            .collect()
    }

    /// Whether a rule such as `Bash(git diff:*)` narrows a tool that the host would give whole.
    pub(super) fn has_patterns(&self, names: ToolNames) -> bool {
        self.allowed
            .iter()
            .chain(&self.denied)
            .filter(|rule| rule.pattern().is_some())
            .filter_map(ToolRule::builtin)
            .any(|tool| self.keeps(tool) && names(tool).is_some())
    }

    /// A phrase for each listed tool that the host cannot give. All MCP tools count as one.
    pub(super) fn lost_tools(&self, names: ToolNames) -> BTreeSet<String> {
        let mut lost = BTreeSet::new();
        for written in self.allow_list.unwrap_or_default() {
            let tool = ToolRule::parse(written)
                .ok()
                .and_then(|rule| rule.builtin());
            if tool.and_then(names).is_none() {
                let name = written.split("__").next().unwrap_or(written);
                lost.insert(format!("the tool `{name}`"));
            }
        }
        lost
    }
}

/// Whether `denial` takes away all of `tool`. The hosts have one tool for `Edit` and `MultiEdit`.
fn takes_away(denial: &ToolRule, tool: BuiltinTool) -> bool {
    let denied = denial.builtin();
    let is_named = denied == Some(tool)
        || (denied == Some(BuiltinTool::Edit) && tool == BuiltinTool::MultiEdit);
    is_named && denial.pattern().is_none()
}
