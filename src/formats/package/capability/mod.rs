//! What a package may do besides give a model text, and that a user must therefore approve.

mod detect;
mod inline_shell;

use std::collections::BTreeSet;
use std::fmt;

use serde_json::{Map, Value};

pub(crate) use self::detect::{
    of_definition, of_extensions, of_flows, of_hook, of_own_hooks, of_server, of_skill, of_starting,
};
pub(crate) use self::inline_shell::inline_shell;
use crate::base::digest::Digest;
use crate::base::text::one_line;
use crate::formats::address::without_credentials;

/// What sort of thing a capability is.
///
/// Locks and approvals hold both the words and the order, so neither may change.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, strum::Display)]
pub(crate) enum CapabilityKind {
    #[strum(to_string = "hook")]
    Hook,
    #[strum(to_string = "MCP server")]
    McpServer,
    #[strum(to_string = "language server")]
    LanguageServer,
    #[strum(to_string = "inline shell")]
    InlineShell,
    #[strum(to_string = "verify")]
    Verify,
    #[strum(to_string = "allowed-tools")]
    AllowedTool,
    /// A repository's allow rule or permission mode.
    #[strum(to_string = "setting")]
    Setting,
    /// Any other part of a plugin from which a client starts a program, such as a monitor.
    #[strum(to_string = "program")]
    Program,
    /// A file in a plugin's `bin/`, which a client puts on the shell's `PATH`.
    #[strum(to_string = "on PATH")]
    OnPath,
    /// A key of a plugin's manifest that we do not know.
    #[strum(to_string = "unknown key")]
    UnknownKey,
}

/// One thing that a package or a project may do, such as run a hook or start a server.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Capability {
    pub(crate) kind: CapabilityKind,
    /// What it does, for a person to read. Values that could be secrets are left out.
    summary: String,
    /// All that it was read from, so that any change makes it another capability.
    settings: String,
    /// The summary that the locks and approvals of skillpm 0.1 hold. `None` if 0.1 did not see it.
    summary_in_v1: Option<String>,
}

impl Capability {
    /// Makes a capability that has no settings beyond its summary.
    pub(crate) fn plain(kind: CapabilityKind, summary: impl Into<String>) -> Self {
        let summary = summary.into();
        Self {
            kind,
            settings: String::new(),
            summary_in_v1: Some(summary.clone()),
            summary,
        }
    }

    /// Makes the capability that one key of some settings stands for.
    pub(crate) fn of_key(kind: CapabilityKind, key: &str, value: &Value) -> Self {
        Self {
            kind,
            summary: format!("{key} = {}", without_secrets(value)),
            settings: value.to_string(),
            summary_in_v1: None,
        }
    }

    /// Makes the capability that a variable in the `env` of some settings stands for. Its value is
    /// shown, since one such as `NODE_OPTIONS` can run a program, unless it looks like a secret.
    pub(crate) fn of_variable(name: &str, value: &Value) -> Self {
        let key = format!("env.{name}");
        let mut capability = Self::of_key(CapabilityKind::Setting, &key, value);
        let endings = ["KEY", "PASSWORD", "SECRET", "TOKEN"];
        if endings.iter().any(|ending| name.ends_with(ending)) {
            capability.summary = format!("{key} = …");
        }
        capability
    }

    /// Makes the capability that one of the `additionalDirectories` of some settings stands for.
    pub(crate) fn of_directory(path: &str) -> Self {
        Self::plain(
            CapabilityKind::Setting,
            format!("additionalDirectories {path}"),
        )
        .unseen_in_v1()
    }

    /// Makes the capability that a file or a URL stands for, whatever it holds.
    pub(crate) fn of_file(kind: CapabilityKind, path: &str) -> Self {
        Self {
            kind,
            summary: without_credentials(path),
            settings: path.to_owned(),
            summary_in_v1: None,
        }
    }

    /// Whether it starts a program with no skill being called.
    pub(crate) fn runs_by_itself(&self) -> bool {
        match self.kind {
            CapabilityKind::Hook
            | CapabilityKind::McpServer
            | CapabilityKind::LanguageServer
            | CapabilityKind::Program => true,
            CapabilityKind::InlineShell
            | CapabilityKind::Verify
            | CapabilityKind::AllowedTool
            | CapabilityKind::Setting
            | CapabilityKind::OnPath
            | CapabilityKind::UnknownKey => false,
        }
    }

    /// Whether it can run code from the files of its package.
    pub(crate) fn runs_code(&self) -> bool {
        match self.kind {
            CapabilityKind::Hook
            | CapabilityKind::McpServer
            | CapabilityKind::LanguageServer
            | CapabilityKind::Program => true,
            CapabilityKind::InlineShell | CapabilityKind::Verify | CapabilityKind::OnPath => true,
            CapabilityKind::AllowedTool => {
                let rule = self.summary.to_lowercase();
                ["bash", "powershell", "*"]
                    .iter()
                    .any(|tool| rule.starts_with(tool))
            }
            CapabilityKind::Setting | CapabilityKind::UnknownKey => false,
        }
    }

    /// Returns what it does, with its line breaks and without values that could be secrets.
    pub(crate) fn summary(&self) -> &str {
        &self.summary
    }

    /// Returns all that it was read from, which is JSON for a hook, a server or a program.
    pub(crate) fn settings(&self) -> &str {
        &self.settings
    }

    /// Whether `text` occurs anywhere in its settings.
    pub(crate) fn mentions(&self, text: &str) -> bool {
        self.summary.contains(text) || self.settings.contains(text)
    }

    /// Returns the words of its settings, any of which may name a file that it runs.
    pub(crate) fn words(&self) -> impl Iterator<Item = &str> {
        words_of(&self.settings)
    }

    /// Returns the capability with `code` among its settings, so that a change to the code is seen.
    pub(crate) fn covering(mut self, code: &Digest) -> Self {
        self.settings.push_str(code.hex());
        self
    }

    /// Returns the digest that an approval of it holds.
    pub(crate) fn digest(&self) -> Digest {
        Digest::of_parts([&self.kind.to_string(), &self.summary, &self.settings])
    }

    /// Returns the capability as found in a place where skillpm 0.1 did not look.
    pub(crate) fn unseen_in_v1(self) -> Self {
        Self {
            summary_in_v1: None,
            ..self
        }
    }

    /// Whether skillpm 0.1 saw it, and so whether an approval given there covers it.
    pub(crate) fn is_in_v1(&self) -> bool {
        self.summary_in_v1.is_some()
    }
}

/// Locks hold this form, so it must not change.
impl fmt::Display for Capability {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&lock_line(self.kind, &self.summary))
    }
}

/// Returns the words of a command or of its settings, any of which may name a file that it runs.
pub(crate) fn words_of(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| c.is_whitespace() || "\"'`\\,;=&|()[]<>".contains(c))
}

fn lock_line(kind: CapabilityKind, summary: &str) -> String {
    let summary = summary.trim().replace('\n', " ⏎ ");
    format!("{kind} {}", one_line(&summary, usize::MAX))
}

/// Returns the lines that skillpm 0.1 wrote for `capabilities`, in its order.
pub(crate) fn lines_in_v1(capabilities: &BTreeSet<Capability>) -> Vec<String> {
    let mut seen = BTreeSet::new();
    for capability in capabilities {
        if let Some(summary) = &capability.summary_in_v1 {
            seen.insert((capability.kind, summary));
        }
    }
    seen.into_iter()
        .map(|(kind, summary)| lock_line(kind, summary))
        .collect()
}

/// Returns `value` with `…` in place of all that is under a key whose values are often secrets.
fn without_secrets(value: &Value) -> Value {
    match value {
        Value::Array(items) => items.iter().map(without_secrets).collect(),
        Value::Object(fields) => {
            let mut shown = Map::new();
            for (key, value) in fields {
                let value = if may_hold_secret(key) {
                    "…".into()
                } else {
                    without_secrets(value)
                };
                shown.insert(key.clone(), value);
            }
            shown.into()
        }
        Value::Null | Value::Bool(_) | Value::Number(_) | Value::String(_) => value.clone(),
    }
}

fn may_hold_secret(key: &str) -> bool {
    let key = key.to_lowercase();
    ["env", "headers", "secret", "token", "password"]
        .iter()
        .any(|word| key.ends_with(word))
}
