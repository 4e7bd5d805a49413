//! What to say of a call that needs approval: why it does, and which rules would allow it.

use std::path::Path;

use super::action::ToolAction;
use super::call::CallToJudge;
use super::rule::PermissionRule;
use super::rules::{PermissionRules, RuleVerdict};
use super::shell::{Obstacle, Word};
use crate::base::text::{one_line, shell_word};
use crate::formats::tool::split_list;
use crate::sys::fs::canonicalize_lenient;

/// How long a command may be where a message shows it.
const MAX_SHOWN: usize = 80;
/// How long the rules may be that a message offers as a flag.
const MAX_FLAG: usize = 400;

/// Which calls a suggested rule for a command covers.
#[derive(Clone, Copy)]
enum Breadth {
    /// That command alone.
    Exact,
    /// Its program and subcommand, with any arguments.
    Prefix,
}

/// A call that its agent's rules do not allow.
pub(crate) struct Advice<'a> {
    rules: &'a PermissionRules,
    call: &'a CallToJudge<'a>,
    obstacles: Vec<Obstacle>,
}

impl<'a> Advice<'a> {
    /// Finds what keeps `call` from going ahead under `rules`.
    pub(crate) fn new(rules: &'a PermissionRules, call: &'a CallToJudge<'a>) -> Self {
        Self {
            rules,
            call,
            obstacles: rules.obstacles(call),
        }
    }

    /// Returns why the call needs approval, if there is more to say than that no rule allows it.
    pub(crate) fn cause(&self) -> Option<String> {
        if let Some(reason) = self.rules.reason_to_ask(self.call) {
            return Some(reason);
        }
        let policy = self.call.policy();
        Some(match self.obstacles.first()? {
            Obstacle::Syntax => {
                "no rule can be held against a line with a variable, a substitution, a loop or a \
                 subshell"
                    .to_owned()
            }
            Obstacle::Command { words, reason } => {
                let texts: Vec<_> = words.iter().filter_map(Word::text).collect();
                let command = one_line(&texts.join(" "), MAX_SHOWN);
                format!(
                    "no rule allows `{command}`, and {}",
                    one_line(reason, MAX_FLAG)
                )
            }
            Obstacle::Input(path) => format!("it reads `{}`", policy.show(path)),
            Obstacle::Output(path) => format!("it writes `{}`", policy.show(path)),
            Obstacle::Restricted(path) => {
                format!(
                    "it could show `{}`, which a rule restricts",
                    policy.show(path)
                )
            }
        })
    }

    /// Returns the allow rules that would settle the call and calls just like it, if any would.
    pub(crate) fn similar_rules(&self) -> Vec<PermissionRule> {
        let similar = self.suggested(Breadth::Exact).unwrap_or_default();
        if self.is_allowed_with(&similar) {
            PermissionRule::grants(&similar)
        } else {
            Vec::new()
        }
    }

    /// Returns the narrowest flag that would allow the call, ready to paste, if any would.
    pub(crate) fn flag(&self) -> Option<String> {
        // An isolated session is a trial, whose rules come from its case.
        if self.call.policy().isolation.is_some() {
            return None;
        }
        let mut obstacles = self.obstacles.iter();
        if obstacles.any(|obstacle| matches!(obstacle, Obstacle::Restricted(_))) {
            return None;
        }

        let whole_tool = Some(vec![self.call.tool().to_owned()]);
        let candidates = [
            self.suggested(Breadth::Exact),
            self.suggested(Breadth::Prefix),
            whole_tool,
        ];
        for rules in candidates.into_iter().flatten() {
            let list = rules.join(",");
            // The list is read back as the command line would read it.
            let is_legible = list.len() <= MAX_FLAG && !list.contains(char::is_control);
            if is_legible && self.is_allowed_with(&split_list(&list)) {
                return Some(format!("--allowed-tools {}", shell_word(&list)));
            }
        }
        None
    }

    fn is_allowed_with(&self, written: &[String]) -> bool {
        let granted = PermissionRule::grants(written);
        if granted.is_empty() || granted.len() < written.len() {
            return false;
        }
        let mut rules = self.rules.clone();
        rules.grant(granted);
        rules.judge(self.call) == RuleVerdict::Allow
    }

    fn suggested(&self, breadth: Breadth) -> Option<Vec<String>> {
        let tool = self.call.tool();
        let rule = match self.call.action() {
            ToolAction::Shell(_) => return self.suggested_for_line(breadth),
            ToolAction::Write(path) if self.call.policy().is_in_root(path) => {
                format!("{tool}(./**)")
            }
            ToolAction::Read(path) | ToolAction::Write(path) => rule_for_file(tool, path),
            ToolAction::Fetch(host) => format!("{tool}(domain:{host})"),
            ToolAction::Start(_) | ToolAction::Harmless | ToolAction::Unknown => tool.to_owned(),
        };
        Some(vec![rule])
    }

    fn suggested_for_line(&self, breadth: Breadth) -> Option<Vec<String>> {
        let mut rules = Vec::new();
        for obstacle in &self.obstacles {
            let rule = match obstacle {
                Obstacle::Command { words, .. } => {
                    format!("{}({})", self.call.tool(), command_pattern(words, breadth)?)
                }
                Obstacle::Output(path) => rule_for_file("Edit", path),
                Obstacle::Syntax | Obstacle::Input(_) | Obstacle::Restricted(_) => return None,
            };
            if !rules.contains(&rule) {
                rules.push(rule);
            }
        }
        Some(rules)
    }
}

fn rule_for_file(tool: &str, path: &Path) -> String {
    let real = canonicalize_lenient(path);
    format!("{tool}(/{})", globset::escape(&real.to_string_lossy()))
}

/// Returns a pattern for the command `words`, or `None` if it cannot be spelled.
fn command_pattern(words: &[Word], breadth: Breadth) -> Option<String> {
    let mut texts: Vec<_> = words.iter().filter_map(Word::text).collect();
    let mut suffix = "";
    match breadth {
        Breadth::Exact => {}
        Breadth::Prefix => {
            let has_subcommand = texts
                .get(1)
                .is_some_and(|text| text.chars().all(char::is_alphabetic));
            texts.truncate(1 + usize::from(has_subcommand));
            suffix = ":*";
        }
    }

    let pattern = shlex::try_join(texts).ok()?;
    // In a rule, a `*` would stand for any text.
    if pattern.is_empty() || pattern.contains('*') {
        return None;
    }
    Some(pattern + suffix)
}
