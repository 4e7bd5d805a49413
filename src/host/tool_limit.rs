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

    /// A host's names for the kept tools that a rule such as `Bash(git diff:*)` narrows.
    pub(super) fn narrowed_names(&self, names: ToolNames) -> BTreeSet<&'static str> {
        BuiltinTool::all()
            .filter(|tool| self.keeps(*tool) && self.is_narrowed(*tool))
            .filter_map(names)
            .collect()
    }

    fn is_narrowed(&self, tool: BuiltinTool) -> bool {
        let mut grants = self.allowed.iter();
        let mut denials = self.denied.iter();
        grants.any(|rule| rule.builtin() == Some(tool) && rule.pattern().is_some())
            || denials.any(|rule| is_about(rule, tool))
    }

    /// Whether it keeps only one of writing and editing, which are one tool in some hosts.
    pub(super) fn splits_editing(&self) -> bool {
        let may_edit = self.keeps(BuiltinTool::Edit) || self.keeps(BuiltinTool::MultiEdit);
        self.keeps(BuiltinTool::Write) != may_edit
    }

    /// Whether it keeps no tool that can change files.
    pub(super) fn is_read_only(&self) -> bool {
        !BuiltinTool::all().any(|tool| can_write(tool) && self.keeps(tool))
    }

    /// A phrase for each kept tool that the host cannot give. All MCP tools count as one.
    pub(super) fn lost_tools(&self, names: ToolNames) -> BTreeSet<String> {
        let mut lost = BTreeSet::new();
        if !self.is_allow_list() {
            lost.insert("the MCP tools of an agent with `disallowedTools`".to_owned());
        }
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

/// Whether `denial` takes away all of `tool`.
fn takes_away(denial: &ToolRule, tool: BuiltinTool) -> bool {
    is_about(denial, tool) && denial.pattern().is_none()
}

/// Whether `denial` names `tool`, perhaps by a wildcard. The hosts have one tool for `Edit` and
/// `MultiEdit`.
fn is_about(denial: &ToolRule, tool: BuiltinTool) -> bool {
    let is_edit = tool == BuiltinTool::MultiEdit && is_about(denial, BuiltinTool::Edit);
    match denial.builtin() {
        Some(denied) => denied == tool || is_edit,
        None => denial.names(tool.name()) || is_edit,
    }
}

/// Whether `tool` can change files.
fn can_write(tool: BuiltinTool) -> bool {
    match tool {
        BuiltinTool::Write | BuiltinTool::Edit | BuiltinTool::MultiEdit | BuiltinTool::Bash => true,
        BuiltinTool::Read
        | BuiltinTool::Glob
        | BuiltinTool::Grep
        | BuiltinTool::Ls
        | BuiltinTool::TodoWrite
        | BuiltinTool::Skill
        | BuiltinTool::WebFetch
        | BuiltinTool::TaskStop
        | BuiltinTool::WebSearch
        | BuiltinTool::AskUserQuestion
        | BuiltinTool::Agent
        | BuiltinTool::NotebookRead
        | BuiltinTool::SlashCommand => false,
    }
}
