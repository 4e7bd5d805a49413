//! All the rules that bind one agent, and their verdict on a call.

use std::path::Path;

use serde_json::Value;

use super::action::ToolAction;
use super::call::CallToJudge;
use super::mode::PermissionMode;
use super::path_pattern::Purpose;
use super::path_policy::PathPolicy;
use super::rule::PermissionRule;
use super::shell::{CommandPattern, LineGrants, Obstacle};
use crate::formats::tool::MCP_PREFIX;

/// What the rules make of a call.
#[derive(Debug, PartialEq)]
pub(crate) enum RuleVerdict {
    Allow,
    /// The user must decide, if the mode asks and there is one.
    Ask,
    /// It may not go ahead, for this reason.
    Deny(String),
}

/// The permissions of one agent. A subagent starts from a copy of its caller's.
#[derive(Clone, Default)]
pub(crate) struct PermissionRules {
    pub(crate) mode: PermissionMode,
    pub(crate) allow: Vec<PermissionRule>,
    pub(crate) ask: Vec<PermissionRule>,
    pub(crate) deny: Vec<PermissionRule>,
    /// The `tools:` of the agent and of each above it. A call must be within them all.
    pub(crate) limits: Vec<Vec<PermissionRule>>,
    /// Whether an administrator has fixed the allow rules, so that no skill or answer adds to them.
    pub(crate) is_allow_fixed: bool,
    /// Whether a settings file denies all of `Read`. That is about the files themselves, whereas
    /// the same rule in a flag or a definition only takes the tool away.
    pub(crate) settings_deny_reading: bool,
}

impl PermissionRules {
    /// Adds allow rules, unless an administrator has fixed them.
    pub(crate) fn grant(&mut self, rules: impl IntoIterator<Item = PermissionRule>) {
        if !self.is_allow_fixed {
            self.allow.extend(rules);
        }
    }

    /// Returns whether any call of `tool` could be allowed, and so whether to offer it.
    pub(crate) fn offers(&self, tool: &str) -> bool {
        let is_denied = self.deny.iter().any(|rule| rule.covers_all_of(tool));
        let mut limits = self.limits.iter();
        !is_denied && limits.all(|limit| limit.iter().any(|rule| rule.names(tool)))
    }

    /// Returns whether some call of `tool` could go ahead. `can_ask` is whether anybody would answer
    /// a question about it.
    pub(crate) fn could_approve(&self, tool: &str, can_ask: bool) -> bool {
        let is_edit = matches!(tool, "Edit" | "Write");
        if !self.offers(tool) || (is_edit && self.mode == PermissionMode::Plan) {
            return false;
        }

        let needs_approval =
            is_edit || matches!(tool, "Bash" | "WebFetch") || tool.starts_with(MCP_PREFIX);
        !needs_approval
            || self.mode == PermissionMode::BypassPermissions
            || (is_edit && self.mode == PermissionMode::AcceptEdits)
            || (can_ask && self.mode.asks())
            || self.allow.iter().any(|rule| rule.governs(tool))
    }

    /// Returns the verdict on `call`.
    pub(crate) fn judge(&self, call: &CallToJudge) -> RuleVerdict {
        if let Some(reason) = self.reason_to_deny(call) {
            return RuleVerdict::Deny(reason);
        }

        let obstacles = self.obstacles(call);
        if let Some(reason) = self.reason_to_hide(&obstacles, call.policy()) {
            return RuleVerdict::Deny(reason);
        }

        let is_approved = match call.action() {
            ToolAction::Shell(_) => obstacles.is_empty(),
            ToolAction::Read(_)
            | ToolAction::Write(_)
            | ToolAction::Fetch(_)
            | ToolAction::Start(_)
            | ToolAction::Harmless
            | ToolAction::Unknown => {
                self.needs_no_approval(call) || call.is_approved_by(&self.allow)
            }
        };
        if is_approved && self.reason_to_ask(call).is_none() {
            RuleVerdict::Allow
        } else {
            RuleVerdict::Ask
        }
    }

    /// Returns what keeps the shell line of `call` from running without approval. Another kind of
    /// call has no obstacles.
    pub(super) fn obstacles(&self, call: &CallToJudge) -> Vec<Obstacle> {
        let ToolAction::Shell(source) = call.action() else {
            return Vec::new();
        };
        if self.allows_any_command() {
            return Vec::new();
        }

        let policy = call.policy();
        let mut grants = LineGrants {
            policy,
            patterns: self.allowed_commands().map(CommandPattern).collect(),
            allows_reading: self.allows_reading_commands(),
            allows_edits: self.mode == PermissionMode::AcceptEdits,
            may_write: &|path| self.lets_shell_write(path, policy),
            is_restricted: None,
        };
        let is_restricted = &|path: &Path| !self.may_search(path, policy);
        if self.restrictions().any(is_about_reading_files) {
            grants.is_restricted = Some(is_restricted);
        }
        grants.obstacles(call.line(), source)
    }

    /// Returns whether what a line may do depends on the allow rules alone: not all of `Bash` is
    /// allowed, and no `tools:` narrows it.
    pub(crate) fn weighs_each_command(&self) -> bool {
        let mut limits = self.limits.iter();
        !self.allows_any_command()
            && limits.all(|limit| limit.iter().any(|rule| rule.covers_all_of("Bash")))
    }

    fn allows_any_command(&self) -> bool {
        self.mode == PermissionMode::BypassPermissions
            || self.allow.iter().any(|rule| rule.covers_all_of("Bash"))
    }

    /// Returns whether a command that only reads needs no rule.
    pub(crate) fn allows_reading_commands(&self) -> bool {
        !self.restrictions().any(|rule| rule.covers_all_of("Read"))
    }

    /// Returns the patterns of the allow rules for `Bash`.
    pub(crate) fn allowed_commands(&self) -> impl Iterator<Item = &str> {
        let rules = self.allow.iter().filter(|rule| rule.names("Bash"));
        rules.filter_map(PermissionRule::pattern)
    }

    /// A shell may write where `Write` may, but not by a rule that names only that tool.
    fn lets_shell_write(&self, path: &Path, policy: &PathPolicy) -> bool {
        let mut rules = self.clone();
        rules.allow.retain(|rule| rule.pattern().is_some());
        let action = ToolAction::Write(path.to_owned());
        rules.judge(&CallToJudge::new("Write", &action, &Value::Null, policy)) == RuleVerdict::Allow
    }

    /// Returns why a line is denied that would show a file without naming it.
    fn reason_to_hide(&self, obstacles: &[Obstacle], policy: &PathPolicy) -> Option<String> {
        for obstacle in obstacles {
            if let Obstacle::Restricted(path) = obstacle
                && let Some(rule) = self.deny.iter().find(|rule| hides(rule, path, policy))
            {
                let path = policy.show(path);
                return Some(format!(
                    "it could show `{path}`, which the rule `{rule}` denies; name the paths that \
                     you need, or search with `Grep`, which leaves that file out"
                ));
            }
        }
        None
    }

    fn reason_to_deny(&self, call: &CallToJudge) -> Option<String> {
        if call.leaves_isolation() {
            return Some("it is outside the working folder".to_owned());
        }
        for rule in &self.deny {
            if call.is_caught_by(rule) || call.edits_file_hidden_by(rule) {
                return Some(format!("the rule `{rule}` denies it"));
            }
        }
        if !self.limits.iter().all(|limit| call.is_approved_by(limit)) {
            return Some("it is outside this agent's `tools:`".to_owned());
        }
        if self.mode == PermissionMode::Plan
            && let ToolAction::Write(path) = call.action()
            && !call.policy().is_in_hand_over(path)
        {
            return Some("plan mode makes no edits".to_owned());
        }
        if self.deny.iter().any(|rule| call.may_evade(rule)) {
            let reason = "it runs a command that cannot be checked against the deny rules; \
                          write the command out plainly";
            return Some(reason.to_owned());
        }
        None
    }

    /// Returns why only the user can approve `call`, whatever the mode and the allow rules.
    pub(super) fn reason_to_ask(&self, call: &CallToJudge) -> Option<String> {
        let policy = call.policy();
        for path in call.changed_files() {
            if policy.is_guarded(&path) {
                return Some("it changes a protected file, which no flag allows".to_owned());
            }
            if self.mode != PermissionMode::BypassPermissions && policy.is_sensitive(&path) {
                let path = policy.show(&path);
                return Some(format!(
                    "other programs run what `{path}` says, so no rule allows changing it"
                ));
            }
        }

        let mut rules = self.ask.iter();
        let rule = rules.find(|rule| call.may_evade(rule) || call.is_caught_by(rule))?;
        Some(format!("the rule `{rule}` says to ask"))
    }

    fn needs_no_approval(&self, call: &CallToJudge) -> bool {
        if self.mode == PermissionMode::BypassPermissions {
            return true;
        }

        let policy = call.policy();
        match call.action() {
            ToolAction::Read(path) => policy.is_readable(path),
            ToolAction::Write(path) => {
                policy.is_in_hand_over(path)
                    || (self.mode == PermissionMode::AcceptEdits && policy.is_in_project(path))
            }
            ToolAction::Start(_) | ToolAction::Harmless => true,
            ToolAction::Shell(_) | ToolAction::Fetch(_) | ToolAction::Unknown => false,
        }
    }

    /// Returns a deny rule that plainly catches `call`.
    pub(crate) fn denial(&self, call: &CallToJudge) -> Option<&PermissionRule> {
        self.deny.iter().find(|rule| call.is_caught_by(rule))
    }

    /// Returns a deny rule that catches `call` by its pattern, and does not deny the whole tool.
    pub(crate) fn denial_by_pattern(&self, call: &CallToJudge) -> Option<&PermissionRule> {
        self.deny
            .iter()
            .find(|rule| rule.pattern().is_some() && call.is_caught_by(rule))
    }

    /// Returns whether a search may look into the file at `path`.
    pub(crate) fn may_search(&self, path: &Path, policy: &PathPolicy) -> bool {
        !self.restrictions().any(|rule| hides(rule, path, policy))
    }

    fn restrictions(&self) -> impl Iterator<Item = &PermissionRule> {
        self.deny.iter().chain(&self.ask)
    }
}

fn is_about_reading_files(rule: &PermissionRule) -> bool {
    rule.governs("Grep") && rule.pattern().is_some()
}

/// Returns whether `rule`, as one that restricts, keeps the file at `path` out of a search.
fn hides(rule: &PermissionRule, path: &Path, policy: &PathPolicy) -> bool {
    is_about_reading_files(rule) && rule.matches_path(Purpose::Restrict, path, policy)
}
