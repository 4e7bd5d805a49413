//! One permission rule, such as `Edit`, `Read(./.env)` or `Bash(git diff:*)`, and what it matches.

use std::fmt;
use std::path::Path;
use std::sync::{Arc, OnceLock};

use serde_json::Value;

use super::path_pattern::{PathPattern, Purpose};
use super::path_policy::PathPolicy;
use crate::base::diagnostic::Result;
use crate::base::name::NameKey;
use crate::base::text::wildcard;
use crate::formats::tool::{BuiltinTool, ToolRule};

/// A [`ToolRule`], ready to be held against calls.
#[derive(Clone, Debug)]
pub(crate) struct PermissionRule {
    rule: ToolRule,
    compiled: Arc<CompiledPaths>,
}

/// A rule's pattern as one for files. Each is compiled when it is first needed.
#[derive(Debug, Default)]
struct CompiledPaths {
    to_approve: OnceLock<PathPattern>,
    to_restrict: OnceLock<PathPattern>,
}

impl From<ToolRule> for PermissionRule {
    fn from(rule: ToolRule) -> Self {
        Self {
            rule,
            compiled: Arc::default(),
        }
    }
}

impl PermissionRule {
    /// Reads `TOOL` or `TOOL(PATTERN)`.
    pub(crate) fn parse(text: &str) -> Result<Self> {
        ToolRule::parse(text).map(Self::from)
    }

    /// Reads rules that give something. A malformed one gives nothing.
    pub(crate) fn grants(written: &[String]) -> Vec<Self> {
        let rules = ToolRule::grants(written);
        rules.into_iter().map(Self::from).collect()
    }

    /// Reads rules that take something away. A malformed one takes away its whole tool.
    pub(crate) fn denials(written: &[String]) -> Vec<Self> {
        let rules = ToolRule::denials(written);
        rules.into_iter().map(Self::from).collect()
    }

    /// Returns the text in parentheses, or `None` if the rule is about every call of its tool.
    pub(super) fn pattern(&self) -> Option<&str> {
        self.rule.pattern()
    }

    /// Returns whether it names `tool`. `mcp__server` names every tool of that server.
    pub(crate) fn names(&self, tool: &str) -> bool {
        self.rule.names(tool)
    }

    /// Returns whether it could name a tool of `server`, which is given as `mcp__NAME`.
    pub(crate) fn is_about_server(&self, server: &str) -> bool {
        let prefix = format!("{server}__");
        self.names(&prefix) || self.rule.tool().starts_with(&prefix)
    }

    /// Returns whether it is about every call of `tool`.
    pub(crate) fn covers_all_of(&self, tool: &str) -> bool {
        self.pattern().is_none() && self.names(tool)
    }

    /// Returns whether it has a say in a call of `tool`. A path in a rule for one file tool also
    /// binds the other tools that read, or that write.
    pub(super) fn governs(&self, tool: &str) -> bool {
        let is_related = matches!(
            (self.rule.tool(), tool),
            ("Edit" | "Write", "Edit" | "Write") | ("Read", "Glob" | "Grep")
        );
        self.names(tool) || (self.pattern().is_some() && is_related)
    }

    /// Returns whether its pattern, read for `purpose`, matches the absolute `path`.
    pub(super) fn matches_path(&self, purpose: Purpose, path: &Path, policy: &PathPolicy) -> bool {
        let Some(pattern) = self.pattern() else {
            return true;
        };
        let compiled = match purpose {
            Purpose::Approve => &self.compiled.to_approve,
            Purpose::Restrict => &self.compiled.to_restrict,
        };
        compiled
            .get_or_init(|| PathPattern::new(pattern, purpose))
            .matches(path, policy)
    }

    /// Returns whether it is a rule on a parameter, such as `Agent(model:opus)`, and `input` gives
    /// that parameter that value.
    pub(super) fn matches_parameter(&self, tool: &str, input: &Value) -> bool {
        let Some((parameter, wanted)) = self.pattern().and_then(|text| text.split_once(':')) else {
            return false;
        };
        let parameter = parameter.trim();
        // `Bash(command:*)` is about the shell's builtin `command`, and not about the parameter.
        if !self.names(tool) || (tool == "Bash" && parameter == "command") {
            return false;
        }

        match &input[parameter] {
            Value::String(given) => wildcard(wanted.trim(), given.trim()),
            given @ (Value::Bool(_) | Value::Number(_)) => {
                wildcard(wanted.trim(), &given.to_string())
            }
            Value::Null | Value::Array(_) | Value::Object(_) => false,
        }
    }

    /// Returns whether it lists any of `names`, as in `Agent(a, b)` or `WebFetch(domain:a)`.
    pub(super) fn matches_name(&self, names: &[String]) -> bool {
        let Some(pattern) = self.pattern() else {
            return true;
        };

        let names: Vec<_> = names.iter().map(|name| self.name_key(name)).collect();
        for listed in pattern.split(',') {
            let listed = listed.trim().trim_start_matches("domain:");
            let listed = listed.trim_end_matches(" *");
            // `a:*` is either each name in the package `a`, or `a` with any arguments.
            for reading in [listed, listed.trim_end_matches(":*")] {
                let key = self.name_key(reading);
                if names.iter().any(|name| wildcard(&key, name)) {
                    return true;
                }
            }
        }
        false
    }

    /// Returns the form in which a host's name, or a definition's, is compared.
    fn name_key(&self, name: &str) -> String {
        if self.rule.builtin() == Some(BuiltinTool::WebFetch) {
            name.to_lowercase()
        } else {
            NameKey::new(name).as_str().to_owned()
        }
    }
}

impl fmt::Display for PermissionRule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.rule.fmt(f)
    }
}
