//! One tool call, held against one rule at a time.

use std::path::{Path, PathBuf};
use std::slice;

use serde_json::Value;

use super::action::ToolAction;
use super::path_pattern::Purpose;
use super::path_policy::PathPolicy;
use super::rule::PermissionRule;
use super::shell::{CommandPattern, Expansion, ShellLine};
use crate::sys::fs::canonicalize_lenient;

/// A tool call with all that rules need to know of it.
///
/// A shell line's wildcards are expanded when this is made, so make another after a wait.
pub(crate) struct JudgedCall<'a> {
    tool: &'a str,
    action: &'a ToolAction,
    input: &'a Value,
    policy: &'a PathPolicy,
    /// Empty, unless the action is a shell line.
    line: ShellLine,
    expansion: Expansion<'a>,
}

impl<'a> JudgedCall<'a> {
    /// Describes a call of `tool` with `input`, which would do `action`.
    pub(crate) fn new(
        tool: &'a str,
        action: &'a ToolAction,
        input: &'a Value,
        policy: &'a PathPolicy,
    ) -> Self {
        let mut line = ShellLine::default();
        if let ToolAction::Shell(source) = action {
            line = ShellLine::parse(source);
        }
        Self {
            tool,
            action,
            input,
            policy,
            expansion: Expansion::of(&line, policy),
            line,
        }
    }

    /// Returns the paths that it plainly names, if it is a shell line.
    pub(crate) fn named_paths(&self) -> Vec<PathBuf> {
        self.expansion.named_paths().to_vec()
    }

    /// Returns the name of its tool.
    pub(super) fn tool(&self) -> &str {
        self.tool
    }

    /// Returns its shell line, which is empty unless it runs one.
    pub(super) fn line(&self) -> &ShellLine {
        &self.line
    }

    /// Returns what the call would do.
    pub(super) fn action(&self) -> &ToolAction {
        self.action
    }

    /// Returns the policy under which its paths are judged.
    pub(super) fn policy(&self) -> &PathPolicy {
        self.policy
    }

    /// Returns whether `rule`, as a rule that restricts, is about this call.
    pub(crate) fn is_caught_by(&self, rule: &PermissionRule) -> bool {
        self.is_action_caught_by(rule) || rule.matches_parameter(self.tool, self.input)
    }

    fn is_action_caught_by(&self, rule: &PermissionRule) -> bool {
        let is_governed = rule.governs(self.tool);
        match self.action {
            ToolAction::Shell(_) if is_governed => self.has_command_caught_by(rule),
            ToolAction::Shell(_) => self.names_file_caught_by(rule),
            ToolAction::Read(path) | ToolAction::Write(path) => {
                is_governed && self.is_path_caught_by(path, rule)
            }
            ToolAction::Fetch(host) => is_governed && rule.matches_name(slice::from_ref(host)),
            ToolAction::Start(names) => is_governed && rule.matches_name(names),
            ToolAction::Harmless | ToolAction::Unknown => is_governed,
        }
    }

    fn has_command_caught_by(&self, rule: &PermissionRule) -> bool {
        let Some(pattern) = rule.pattern() else {
            return true;
        };
        let written = self.line.commands.iter().chain(&self.line.inner_commands);
        let mut commands = written.chain(self.expansion.commands());
        commands.any(|words| CommandPattern(pattern).catches(words))
    }

    /// A rule with a path also holds for the files that a shell line plainly names.
    fn names_file_caught_by(&self, rule: &PermissionRule) -> bool {
        if rule.pattern().is_none() {
            return false;
        }
        let paths = if rule.governs("Write") {
            self.expansion.written_paths()
        } else if rule.governs("Read") {
            self.expansion.named_paths()
        } else {
            return false;
        };
        paths.iter().any(|path| self.is_path_caught_by(path, rule))
    }

    /// The path counts both as written and as resolved, so that neither a link to a file nor the
    /// file's being a link gets round a rule.
    fn is_path_caught_by(&self, path: &Path, rule: &PermissionRule) -> bool {
        rule.matches_path(Purpose::Restrict, path, self.policy)
            || rule.matches_path(Purpose::Restrict, &canonicalize_lenient(path), self.policy)
    }

    /// Returns whether it changes a file that `rule` is about reading. The errors of an edit would
    /// tell what the file holds.
    pub(super) fn edits_what_is_hidden_by(&self, rule: &PermissionRule) -> bool {
        let ToolAction::Write(path) = self.action else {
            return false;
        };
        rule.pattern().is_some() && rule.governs("Read") && self.is_path_caught_by(path, rule)
    }

    /// Returns whether it is a shell line that may do what `rule` is about without showing it.
    pub(super) fn may_hide_from(&self, rule: &PermissionRule) -> bool {
        let is_about_files =
            rule.pattern().is_some() && (rule.governs("Read") || rule.governs("Write"));
        (self.line.is_opaque && rule.governs(self.tool))
            || (self.expansion.is_partial() && is_about_files)
    }

    /// Returns whether `rules`, as rules that approve, cover all that the call does.
    pub(super) fn is_approved_by(&self, rules: &[PermissionRule]) -> bool {
        let rules: Vec<_> = rules
            .iter()
            .filter(|rule| rule.governs(self.tool))
            .collect();
        if rules.iter().any(|rule| rule.pattern().is_none()) {
            return true;
        }

        let mut rules = rules.into_iter();
        match self.action {
            ToolAction::Shell(_) => {
                let patterns: Vec<_> = rules.filter_map(PermissionRule::pattern).collect();
                self.is_line_approved_by(&patterns)
            }
            ToolAction::Read(path) | ToolAction::Write(path) => {
                let real = canonicalize_lenient(path);
                rules.any(|rule| rule.matches_path(Purpose::Approve, &real, self.policy))
            }
            ToolAction::Fetch(host) => rules.any(|rule| rule.matches_name(slice::from_ref(host))),
            ToolAction::Start(names) => rules.any(|rule| rule.matches_name(names)),
            ToolAction::Harmless | ToolAction::Unknown => false,
        }
    }

    fn is_line_approved_by(&self, patterns: &[&str]) -> bool {
        let line = &self.line;
        if line.has_complex_syntax || !line.redirects.is_empty() || line.commands.is_empty() {
            return false;
        }
        line.commands.iter().all(|words| {
            let mut patterns = patterns.iter();
            patterns.any(|pattern| CommandPattern(pattern).approves(words))
        })
    }

    /// Returns the files that it would change, as far as can be seen.
    pub(super) fn changed_files(&self) -> Vec<PathBuf> {
        if let ToolAction::Write(path) = self.action {
            return vec![path.clone()];
        }
        self.expansion.written_paths()
    }
}
