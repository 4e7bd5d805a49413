//! All the rules that bind one agent, and their verdict on a call.

use std::path::Path;

use super::action::ToolAction;
use super::call::JudgedCall;
use super::mode::PermissionMode;
use super::path_pattern::Purpose;
use super::path_policy::PathPolicy;
use super::rule::PermissionRule;

/// What the rules make of a call.
#[derive(Debug, PartialEq)]
pub(crate) enum RuleVerdict {
    Allow,
    /// The user must decide.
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

    /// Returns the verdict on `call`.
    pub(crate) fn judge(&self, call: &JudgedCall) -> RuleVerdict {
        if let Some(reason) = self.reason_to_deny(call) {
            return RuleVerdict::Deny(reason);
        }

        let is_approved = self.needs_no_approval(call) || call.is_approved_by(&self.allow);
        if is_approved && !self.must_ask(call) {
            return RuleVerdict::Allow;
        }

        match self.mode {
            PermissionMode::Plan | PermissionMode::DontAsk => {
                RuleVerdict::Deny("it needs approval, and this mode never asks".to_owned())
            }
            PermissionMode::Default
            | PermissionMode::AcceptEdits
            | PermissionMode::BypassPermissions => RuleVerdict::Ask,
        }
    }

    fn reason_to_deny(&self, call: &JudgedCall) -> Option<String> {
        for rule in &self.deny {
            if call.is_caught_by(rule) || call.edits_what_is_hidden_by(rule) {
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
        if self.deny.iter().any(|rule| call.may_hide_from(rule)) {
            let reason = "it runs a command that cannot be checked against the deny rules; \
                          write the command out plainly";
            return Some(reason.to_owned());
        }
        None
    }

    /// Returns whether only the user can approve `call`, whatever the mode and the allow rules.
    fn must_ask(&self, call: &JudgedCall) -> bool {
        let mut ask_rules = self.ask.iter();
        call.changes_protected_file()
            || ask_rules.any(|rule| call.may_hide_from(rule) || call.is_caught_by(rule))
    }

    fn needs_no_approval(&self, call: &JudgedCall) -> bool {
        if self.mode == PermissionMode::BypassPermissions {
            return true;
        }

        let policy = call.policy();
        match call.action() {
            ToolAction::Read(path) => policy.is_in_hand_over(path) || policy.is_readable(path),
            ToolAction::Write(path) => {
                policy.is_in_hand_over(path)
                    || (self.mode == PermissionMode::AcceptEdits && policy.is_in_root(path))
            }
            ToolAction::Start(_) | ToolAction::Harmless => true,
            ToolAction::Shell(_) | ToolAction::Fetch(_) | ToolAction::Unknown => false,
        }
    }

    /// Returns the allow rules that would settle `call` and calls like it, if any would.
    pub(crate) fn rules_to_allow(&self, call: &JudgedCall) -> Vec<PermissionRule> {
        let similar = call.similar_rules();
        let mut with_similar = Self {
            allow: Vec::new(),
            ..self.clone()
        };
        with_similar.grant(similar.clone());

        if with_similar.judge(call) == RuleVerdict::Allow {
            similar
        } else {
            Vec::new()
        }
    }

    /// Returns a deny rule that plainly catches `call`.
    pub(crate) fn denial(&self, call: &JudgedCall) -> Option<&PermissionRule> {
        self.deny.iter().find(|rule| call.is_caught_by(rule))
    }

    /// Returns a deny rule that catches `call` by its pattern, and does not deny the whole tool.
    pub(crate) fn denial_by_pattern(&self, call: &JudgedCall) -> Option<&PermissionRule> {
        self.deny
            .iter()
            .find(|rule| rule.pattern().is_some() && call.is_caught_by(rule))
    }

    /// Returns whether a search may look into the file at `path`.
    pub(crate) fn may_search(&self, path: &Path, policy: &PathPolicy) -> bool {
        !self.deny.iter().chain(&self.ask).any(|rule| {
            rule.governs("Grep")
                && rule.pattern().is_some()
                && rule.matches_path(Purpose::Restrict, path, policy)
        })
    }
}
