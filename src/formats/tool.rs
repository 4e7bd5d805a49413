//! Claude Code's tools, and the rules that name them, such as `Edit` or `Bash(git diff:*)`.
//!
//! The same syntax limits an agent, grants a permission and denies one. This module reads it. What
//! a pattern matches is for `runtime::permission` to say.

use std::fmt;

use strum::VariantArray;

use crate::base::code::Code;
use crate::base::diagnostic::{Result, bail};
use crate::base::text::wildcard;

/// What the name of every MCP tool starts with: `mcp__SERVER__TOOL`.
pub(crate) const MCP_PREFIX: &str = "mcp__";

/// A tool that Claude Code has, or once had, built in.
///
/// Installed files list tools in this order, so a new one goes last.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, VariantArray, strum::IntoStaticStr,
)]
pub(crate) enum BuiltinTool {
    Read,
    Glob,
    Grep,
    #[strum(serialize = "LS")]
    Ls,
    TodoWrite,
    Skill,
    Write,
    Edit,
    MultiEdit,
    Bash,
    WebFetch,
    WebSearch,
    AskUserQuestion,
    Agent,
    NotebookRead,
    SlashCommand,
    TaskStop,
}

impl BuiltinTool {
    /// Returns every tool.
    pub(crate) fn all() -> impl Iterator<Item = Self> {
        Self::VARIANTS.iter().copied()
    }

    /// Returns the tool that has `name` as its name or its alias, in any letter case.
    pub(crate) fn from_name(name: &str) -> Option<Self> {
        Self::all().find(|tool| tool.names().any(|own| own.eq_ignore_ascii_case(name)))
    }

    /// Returns the name that Claude Code gives the tool.
    pub(crate) fn name(self) -> &'static str {
        self.into()
    }

    /// Returns the tool's name, and then the former name that Claude Code still accepts, if any.
    pub(crate) fn names(self) -> impl Iterator<Item = &'static str> {
        const ALIASES: [(BuiltinTool, &str); 2] = [
            (BuiltinTool::Agent, "Task"),
            (BuiltinTool::TaskStop, "KillShell"),
        ];

        let aliases = ALIASES.into_iter().filter(move |(tool, _)| *tool == self);
        std::iter::once(self.name()).chain(aliases.map(|(_, alias)| alias))
    }

    /// Returns the tool that does this one's work today. That is itself, unless it was retired.
    pub(crate) fn current(self) -> Self {
        match self {
            Self::MultiEdit => Self::Edit,
            Self::Ls => Self::Glob,
            Self::NotebookRead => Self::Read,
            Self::SlashCommand => Self::Skill,
            Self::Read
            | Self::Write
            | Self::Edit
            | Self::Glob
            | Self::Grep
            | Self::Bash
            | Self::WebFetch
            | Self::TaskStop
            | Self::WebSearch
            | Self::TodoWrite
            | Self::AskUserQuestion
            | Self::Skill
            | Self::Agent => self,
        }
    }
}

/// Returns today's name of the built-in tool that `name` means. Any other name is returned as it is.
pub(crate) fn canonical_name(name: &str) -> &str {
    match BuiltinTool::from_name(name) {
        Some(tool) => tool.current().name(),
        None => name,
    }
}

/// A rule about one tool: all of its calls, or those that match a pattern.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct ToolRule {
    /// The tool's name as it was written. It may hold `*`, or name an MCP server.
    name: String,
    builtin: Option<BuiltinTool>,
    pattern: Option<String>,
}

impl ToolRule {
    /// Reads `TOOL` or `TOOL(PATTERN)`.
    pub(crate) fn parse(text: &str) -> Result<Self> {
        let text = text.trim();
        let (name, pattern) = match text.split_once('(') {
            Some((name, rest)) => (name.trim(), rest.strip_suffix(')').map(str::trim)),
            None => (text, Some("")),
        };
        if pattern.is_none() || name.is_empty() || name.contains([' ', ')']) {
            bail!(
                Code::InvalidArgument,
                "`{text}` is not a permission rule";
                "write it like `Edit`, `Read(./docs/**)` or `Bash(git diff:*)`"
            );
        }

        let narrowing = pattern.filter(|pattern| !matches!(*pattern, "" | "*" | ":*"));
        Ok(Self {
            name: name.to_owned(),
            builtin: BuiltinTool::from_name(name),
            pattern: narrowing.map(str::to_owned),
        })
    }

    /// Reads rules that give something. A malformed one gives nothing.
    pub(crate) fn grants(written: &[String]) -> Vec<Self> {
        written
            .iter()
            .filter_map(|text| Self::parse(text).ok())
            .collect()
    }

    /// Reads rules that take something away. A malformed one takes away its whole tool.
    pub(crate) fn denials(written: &[String]) -> Vec<Self> {
        written
            .iter()
            .filter_map(|text| Self::parse_widest(text))
            .collect()
    }

    /// Reads a rule, and takes a malformed one to be about every call of the tool that it starts with.
    pub(crate) fn parse_widest(text: &str) -> Option<Self> {
        let first_word = text.split(['(', ' ']).next()?;
        Self::parse(text).or_else(|_| Self::parse(first_word)).ok()
    }

    /// Returns the built-in tool that the rule spells. That may be a retired one.
    pub(crate) fn builtin(&self) -> Option<BuiltinTool> {
        self.builtin
    }

    /// Returns the name of the rule's tool, which for a built-in one is today's name.
    pub(crate) fn tool(&self) -> &str {
        match self.builtin {
            Some(tool) => tool.current().name(),
            None => &self.name,
        }
    }

    /// Returns the text in parentheses, or `None` if the rule is about every call of its tool.
    pub(crate) fn pattern(&self) -> Option<&str> {
        self.pattern.as_deref()
    }

    /// Whether the rule is about the tool called `tool`. `mcp__server` names all of that server's.
    pub(crate) fn names(&self, tool: &str) -> bool {
        let own = self.tool();
        let is_of_server = own.starts_with(MCP_PREFIX)
            && tool
                .strip_prefix(own)
                .is_some_and(|rest| rest.starts_with("__"));
        is_of_server || wildcard(own, tool)
    }

    /// Whether every client applies this rule to all the calls that it applies `other` to.
    ///
    /// This is stricter than [`names`](Self::names): Claude Code ignores a name in the wrong letter
    /// case, and does not pass a retired tool's rules on to its successor.
    pub(crate) fn covers(&self, other: &Self) -> bool {
        let is_same_tool = self.name == other.name
            || self.builtin.is_some_and(|tool| {
                tool.names().any(|name| name == self.name)
                    && tool.names().any(|name| name == other.name)
            });
        is_same_tool && (self.pattern.is_none() || self.pattern == other.pattern)
    }
}

impl fmt::Display for ToolRule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.pattern {
            Some(pattern) => write!(f, "{}({pattern})", self.tool()),
            None => f.write_str(self.tool()),
        }
    }
}

/// Splits a list of rules or names on the commas and spaces that are outside parentheses.
pub(crate) fn split_list(text: &str) -> Vec<String> {
    let mut items = vec![String::new()];
    let mut depth = 0_usize;
    for c in text.chars() {
        match c {
            '(' => depth += 1,
            ')' => depth = depth.saturating_sub(1),
            _ => {}
        }
        if depth == 0 && (c.is_whitespace() || ",、，".contains(c)) {
            items.push(String::new());
        } else if let Some(item) = items.last_mut() {
            item.push(c);
        }
    }

    // A list that was not valid YAML still has its quotes, brackets and dashes.
    items
        .iter()
        .map(|item| item.trim_matches(['"', '\'', '[', ']']))
        .filter(|item| !matches!(*item, "" | "-"))
        .map(str::to_owned)
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn rule(text: &str) -> ToolRule {
        ToolRule::parse(text).unwrap()
    }

    #[test]
    fn a_rule_is_shown_under_todays_name_of_its_tool() {
        for (written, shown) in [
            ("Task", "Agent"),
            (" bash ( git diff:* ) ", "Bash(git diff:*)"),
            ("Bash(*)", "Bash"),
            ("MultiEdit(./a)", "Edit(./a)"),
            ("LS", "Glob"),
            ("mcp__Server__tool", "mcp__Server__tool"),
        ] {
            assert_eq!(rule(written).to_string(), shown);
        }
    }

    #[test]
    fn a_malformed_rule_grants_nothing() {
        assert_eq!(ToolRule::grants(&["Bash(git diff".to_owned()]), []);
    }

    #[test]
    fn a_malformed_denial_takes_the_whole_tool() {
        let denials = ToolRule::denials(&["Bash(git push".to_owned()]);
        assert_eq!(denials, [rule("Bash")]);
    }

    #[test]
    fn a_server_names_its_own_tools_only() {
        assert!(rule("mcp__git").names("mcp__git__log"));
        assert!(!rule("mcp__git").names("mcp__github__log"));
    }

    #[test]
    fn a_list_is_split_outside_parentheses() {
        assert_eq!(
            split_list("[\"Read\", Bash(git log, git diff)、Edit - Grep]"),
            ["Read", "Bash(git log, git diff)", "Edit", "Grep"]
        );
    }
}
