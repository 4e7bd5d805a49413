//! Whether a tool call may go ahead. Denials come first, and nothing approves what they catch.

mod escape;
mod expansion;
mod glob;
mod paths;
mod rule;
mod shell;
mod subject;
#[cfg(test)]
mod tests;

use std::path::{Path, PathBuf};

use serde_json::Value;

use self::paths::Purpose;
pub(crate) use self::rule::Rule;
use self::shell::{Line, Word};
use self::subject::Subject;
use crate::base::path::expand_user_path;
use crate::sys::fs::canonicalize_lenient;

/// What happens to a call that no rule settles.
#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    strum::Display,
    strum::EnumMessage,
    strum::EnumString,
    strum::IntoStaticStr,
    strum::VariantArray,
)]
#[strum(serialize_all = "camelCase", ascii_case_insensitive)]
pub(crate) enum Mode {
    /// Ask; with no terminal, deny
    #[default]
    Default,
    /// Also allow edits in the project
    AcceptEdits,
    /// Deny every edit, and never ask
    Plan,
    /// Never ask
    DontAsk,
    /// Allow all that is not denied
    BypassPermissions,
}

/// What a call would do, as far as rules care.
#[derive(Clone, Debug)]
pub(super) enum Action {
    /// The path is absolute, but may hold links and `..`.
    Read(PathBuf),
    Write(PathBuf),
    Shell(String),
    /// The host.
    Fetch(String),
    /// An agent or skill, by every name that it has.
    Call(Vec<String>),
    /// A tool that touches nothing.
    Harmless,
    /// An MCP tool, of which we know only the name.
    Foreign,
}

#[derive(Debug, PartialEq)]
pub(super) enum Verdict {
    Allow,
    Ask,
    /// With the reason.
    Deny(String),
}

/// The folders that decide what needs approval. All have their links resolved.
#[derive(Clone, Default)]
pub(super) struct PathPolicy {
    pub(super) root: PathBuf,
    pub(super) home: PathBuf,
    /// Readable besides the root: installed packages and the like.
    pub(super) readable: Vec<PathBuf>,
    /// Free to read and write.
    pub(super) hand_over: PathBuf,
    /// Never changed unasked, in any mode.
    pub(super) protected: Vec<PathBuf>,
}

impl PathPolicy {
    /// The file that `path` names from the folder `base`.
    pub(super) fn place(&self, base: &Path, path: &str) -> PathBuf {
        expand_user_path(path, base, &self.home)
    }
}

/// All the rules that bind one agent.
#[derive(Clone, Default)]
pub(super) struct Rules {
    pub(super) mode: Mode,
    pub(super) allow: Vec<Rule>,
    pub(super) ask: Vec<Rule>,
    pub(super) deny: Vec<Rule>,
    /// The `tools:` of the agent and of each above it. A call must be within them all.
    pub(super) limits: Vec<Vec<Rule>>,
    /// Whether an administrator has fixed the allow rules, so that no skill or answer adds to them.
    pub(super) is_allow_fixed: bool,
}

impl Rules {
    /// Adds allow rules, if that may be done.
    pub(super) fn grant(&mut self, rules: impl IntoIterator<Item = Rule>) {
        if !self.is_allow_fixed {
            self.allow.extend(rules);
        }
    }

    /// Whether any call of `tool` could be allowed, and so whether to offer it.
    pub(super) fn offers(&self, tool: &str) -> bool {
        !self.deny.iter().any(|rule| rule.takes_all_of(tool))
            && self
                .limits
                .iter()
                .all(|limit| limit.iter().any(|rule| rule.names(tool)))
    }

    /// The verdict on a call of `tool` with `input`, which would do `action`.
    pub(super) fn judge(
        &self,
        tool: &str,
        action: &Action,
        input: &Value,
        path_policy: &PathPolicy,
    ) -> Verdict {
        let call = Subject::new(tool, action, path_policy);
        let catches = |rule: &Rule| call.is_caught_by(rule) || rule.catches_input(tool, input);
        if let Some(rule) = self
            .deny
            .iter()
            .find(|rule| catches(rule) || call.edits_what_is_hidden_by(rule))
        {
            return Verdict::Deny(format!("the rule `{rule}` denies it"));
        }
        if !self.limits.iter().all(|limit| call.is_approved_by(limit)) {
            return Verdict::Deny("it is outside this agent's `tools:`".to_owned());
        }
        let is_hand_over = matches!(action, Action::Read(path) | Action::Write(path) if canonicalize_lenient(path).starts_with(&path_policy.hand_over));
        if self.mode == Mode::Plan && matches!(action, Action::Write(_)) && !is_hand_over {
            return Verdict::Deny("plan mode makes no edits".to_owned());
        }
        let may_hide_from = |rules: &[Rule]| rules.iter().any(|rule| call.may_hide_from(rule));
        if may_hide_from(&self.deny) {
            return Verdict::Deny("it runs a command that cannot be checked against the deny rules; write the command out plainly".to_owned());
        }
        let must_ask = may_hide_from(&self.ask)
            || !is_hand_over && call.changes_protected()
            || self.ask.iter().any(catches);
        let is_free = match action {
            Action::Read(path) => [&path_policy.root]
                .into_iter()
                .chain(&path_policy.readable)
                .any(|folder| canonicalize_lenient(path).starts_with(folder)),
            Action::Write(path) => {
                self.mode == Mode::AcceptEdits
                    && canonicalize_lenient(path).starts_with(&path_policy.root)
            }
            Action::Call(_) | Action::Harmless => true,
            Action::Shell(_) | Action::Fetch(_) | Action::Foreign => false,
        };
        match self.mode {
            _ if !must_ask && (is_free || is_hand_over || call.is_approved_by(&self.allow)) => {
                Verdict::Allow
            }
            Mode::BypassPermissions if !must_ask => Verdict::Allow,
            Mode::Plan | Mode::DontAsk => {
                Verdict::Deny("it needs approval, and this mode never asks".to_owned())
            }
            _ => Verdict::Ask,
        }
    }

    /// The deny rule that plainly catches a call.
    pub(super) fn denial(
        &self,
        tool: &str,
        action: &Action,
        path_policy: &PathPolicy,
    ) -> Option<&Rule> {
        let call = Subject::new(tool, action, path_policy);
        self.deny.iter().find(|rule| call.is_caught_by(rule))
    }

    /// The same, of the rules that deny something by name and not a whole tool.
    pub(super) fn named_denial(
        &self,
        tool: &str,
        action: &Action,
        path_policy: &PathPolicy,
    ) -> Option<&Rule> {
        self.deny
            .iter()
            .find(|rule| rule.pattern().is_some() && catches(rule, tool, action, path_policy))
    }

    /// Whether a search may look into the file at `path`.
    pub(super) fn may_search(&self, path: &Path, path_policy: &PathPolicy) -> bool {
        let mut rules = self
            .deny
            .iter()
            .chain(&self.ask)
            .filter(|rule| rule.governs("Grep") && rule.pattern().is_some());
        !rules.any(|rule| {
            rule.matches_path(
                Purpose::Restrict,
                path,
                &path_policy.root,
                &path_policy.home,
            )
        })
    }
}

pub(super) fn catches(rule: &Rule, tool: &str, action: &Action, path_policy: &PathPolicy) -> bool {
    Subject::new(tool, action, path_policy).is_caught_by(rule)
}

/// The rules that an answer of "always" adds: calls like this one, and no others.
pub(super) fn rules_like(tool: &str, action: &Action, path_policy: &PathPolicy) -> Vec<Rule> {
    let patterns = match action {
        Action::Shell(source) => {
            let line = Line::parse(source);
            let exact = |words: &shell::Words| {
                shlex::try_join(words.iter().filter_map(Word::text))
                    .ok()
                    .filter(|text| !text.contains('*'))
            };
            line.commands
                .iter()
                .rev()
                .map(exact)
                .collect::<Option<Vec<_>>>()
                .filter(|_| !line.is_fancy)
                .unwrap_or_default()
        }
        Action::Write(path) if canonicalize_lenient(path).starts_with(&path_policy.root) => {
            vec!["./**".to_owned()]
        }
        Action::Read(path) | Action::Write(path) => {
            vec![format!(
                "/{}",
                globset::escape(&canonicalize_lenient(path).to_string_lossy())
            )]
        }
        Action::Fetch(host) => vec![format!("domain:{host}")],
        Action::Call(_) | Action::Harmless | Action::Foreign => vec![String::new()],
    };
    patterns
        .iter()
        .flat_map(|pattern| Rule::parse(&format!("{tool}({pattern})")))
        .collect()
}
