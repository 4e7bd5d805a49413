//! Matching one tool call against permission rules. `rules.rs` turns the matches into a verdict.
//!
//! A deny or ask rule *catches* a call if it matches any part of it. Allow rules *approve* a call
//! only if they match all of it. So `Bash(rm:*)` catches `make && rm a`, but does not approve it.

use std::path::{Path, PathBuf};
use std::slice;

use serde_json::Value;

use super::action::ToolAction;
use super::path_pattern::Purpose;
use super::path_policy::PathPolicy;
use super::rule::PermissionRule;
use super::shell::{CommandPattern, Expansion, ShellLine};
use crate::sys::fs::canonicalize_lenient;

/// A tool call that has not run yet, in the form that rules are matched against.
///
/// It lists the files that a shell line's wildcards match at the moment it is made. Files come and
/// go, so do not keep one while waiting for the user or a hook: make a new one afterwards.
pub(crate) struct CallToJudge<'a> {
    tool: &'a str,
    action: &'a ToolAction,
    input: &'a Value,
    policy: &'a PathPolicy,
    /// The parsed command line of a `Bash` call. For another tool it is empty.
    line: ShellLine,
    /// The same line, with each wildcard replaced by the files that it matches.
    expansion: Expansion<'a>,
}

impl<'a> CallToJudge<'a> {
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

    /// Returns the paths among the words of its shell line, such as `a.txt` in `cat a.txt`.
    pub(crate) fn named_paths(&self) -> Vec<PathBuf> {
        self.expansion.named_paths().to_vec()
    }

    /// Returns the name of its tool.
    pub(super) fn tool(&self) -> &str {
        self.tool
    }

    /// Returns its parsed shell line. For another tool than `Bash` it is empty.
    pub(super) fn line(&self) -> &ShellLine {
        &self.line
    }

    /// Returns what the call would do.
    pub(super) fn action(&self) -> &ToolAction {
        self.action
    }

    /// Returns the policy that says where the project is, and which files are protected.
    pub(super) fn policy(&self) -> &PathPolicy {
        self.policy
    }

    /// Returns whether this call of a file tool goes where an isolated session may not. For a
    /// shell line, the sandbox sees to that.
    pub(super) fn leaves_isolation(&self) -> bool {
        match self.action {
            ToolAction::Read(path) => self.policy.is_out_of_sight(path),
            ToolAction::Write(path) => self.policy.is_out_of_reach(path),
            ToolAction::Shell(_)
            | ToolAction::Fetch(_)
            | ToolAction::Start(_)
            | ToolAction::Harmless
            | ToolAction::Unknown => false,
        }
    }

    /// Returns whether the deny or ask rule `rule` matches any part of this call.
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

    /// Returns whether a `Bash` rule matches a command of the line, as written or as expanded. The
    /// commands that others start count too, such as `rm a` in `sh -c 'rm a'`.
    fn has_command_caught_by(&self, rule: &PermissionRule) -> bool {
        let Some(pattern) = rule.pattern() else {
            return true;
        };
        let written = self.line.commands.iter().chain(&self.line.inner_commands);
        let mut commands = written.chain(self.expansion.commands());
        commands.any(|words| CommandPattern(pattern).catches(words))
    }

    /// Returns whether a rule for a file tool matches a file in the shell line, as `Read(./.env)`
    /// does in `cat .env`. A rule with no path is about its own tool alone.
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

    /// Returns whether `rule` matches `path`, or the file that `path` leads to through links. Both
    /// are tried because a rule may name either the link or its target.
    fn is_path_caught_by(&self, path: &Path, rule: &PermissionRule) -> bool {
        rule.matches_path(Purpose::Restrict, path, self.policy)
            || rule.matches_path(Purpose::Restrict, &canonicalize_lenient(path), self.policy)
    }

    /// Returns whether this call edits a file that `rule` forbids reading. Such an edit is denied
    /// too, because an error like "text not found" would tell the model what is in the file.
    pub(super) fn edits_file_hidden_by(&self, rule: &PermissionRule) -> bool {
        let ToolAction::Write(path) = self.action else {
            return false;
        };
        rule.pattern().is_some() && rule.governs("Read") && self.is_path_caught_by(path, rule)
    }

    /// Returns whether the shell line could break `rule` in a way that we cannot see: it runs a
    /// command that is only known later, as `$X` does, or has a wildcard whose files we could not
    /// all list.
    pub(super) fn may_evade(&self, rule: &PermissionRule) -> bool {
        let is_about_files =
            rule.pattern().is_some() && (rule.governs("Read") || rule.governs("Write"));
        (self.line.is_opaque && rule.governs(self.tool))
            || (self.expansion.is_partial() && is_about_files)
    }

    /// Returns whether `rules` match all that the call does. They are allow rules, or the `tools:`
    /// of an agent.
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

    /// Returns whether each command of the line matches one of `patterns`. A line with a redirection
    /// or a substitution never does, since a pattern says nothing about those.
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

    /// Returns the files that the call would change. For a shell line these are only the ones that
    /// it spells out, as `rm a` and `echo > a` do.
    pub(super) fn changed_files(&self) -> Vec<PathBuf> {
        if let ToolAction::Write(path) = self.action {
            return vec![path.clone()];
        }
        self.expansion.written_paths()
    }
}
