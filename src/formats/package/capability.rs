//! What a package may do besides give a model text.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;
use serde_json::{Map, Value};

use super::extension::{self, Extensions, Hook, Server};
use crate::base::digest::Digest;
use crate::base::text::one_line;
use crate::formats::address::without_credentials;
use crate::formats::definition::document::Document;
use crate::formats::definition::{self, Definition, Field};
use crate::formats::manifest::flow::Flow;

/// The keys of a hook that its summary shows, or that cannot change what it runs.
const SUMMARISED_HOOK_KEYS: [&str; 14] = [
    "type",
    "command",
    "prompt",
    "url",
    "args",
    "timeout",
    "if",
    "async",
    "asyncRewake",
    "onFailure",
    "statusMessage",
    "description",
    "rewakeMessage",
    "rewakeSummary",
];

/// The same for a server.
const SUMMARISED_SERVER_KEYS: [&str; 9] = [
    "type",
    "command",
    "args",
    "env",
    "url",
    "headers",
    "timeout",
    "description",
    "extensionToLanguage",
];

/// The kinds of capability. The order is that of the lockfile and of a project's approval key.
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

/// One thing that a package or a project may do, and that a user must therefore approve.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Capability {
    pub(crate) kind: CapabilityKind,
    /// What it does, for a person to read. Values that could be secrets are left out.
    summary: String,
    /// All that it was read from, so that any change makes it another capability.
    settings: String,
    /// Its summary in skillpm 0.1, whose locks and approvals hold that. `None` if 0.1 did not see it.
    summary_in_v1: Option<String>,
}

impl Capability {
    /// A capability that its summary says all of.
    pub(crate) fn plain(kind: CapabilityKind, summary: impl Into<String>) -> Self {
        let summary = summary.into();
        Self {
            kind,
            settings: String::new(),
            summary_in_v1: Some(summary.clone()),
            summary,
        }
    }

    /// The capability that one key of some settings stands for.
    pub(crate) fn of_key(kind: CapabilityKind, key: &str, value: &Value) -> Self {
        let summary = format!("{key} = {}", without_secrets(value));
        Self {
            kind,
            summary,
            settings: value.to_string(),
            summary_in_v1: None,
        }
    }

    /// The capability that a file is, whatever it holds.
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

    /// Whether `text` occurs anywhere in its settings.
    pub(crate) fn mentions(&self, text: &str) -> bool {
        self.summary.contains(text) || self.settings.contains(text)
    }

    /// The words of its settings, any of which may name a file that it runs.
    pub(crate) fn words(&self) -> impl Iterator<Item = &str> {
        self.settings
            .split(|c: char| c.is_whitespace() || "\"'`\\,;=&|()[]<>".contains(c))
    }

    /// The same capability, which also covers `code`.
    pub(crate) fn covering(mut self, code: &Digest) -> Self {
        self.settings.push_str(code.hex());
        self
    }

    /// What an approval of it holds.
    pub(crate) fn digest(&self) -> Digest {
        Digest::of_parts([&self.kind.to_string(), &self.summary, &self.settings])
    }

    /// The same capability, where skillpm 0.1 did not look.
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

/// The lockfile holds this form.
impl fmt::Display for Capability {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&line(self.kind, &self.summary))
    }
}

fn line(kind: CapabilityKind, summary: &str) -> String {
    format!(
        "{kind} {}",
        one_line(&summary.trim().replace('\n', " ⏎ "), usize::MAX)
    )
}

/// The lines that skillpm 0.1 wrote for `capabilities`, in its order.
pub(crate) fn lines_in_v1(capabilities: &BTreeSet<Capability>) -> Vec<String> {
    let mut seen = BTreeSet::new();
    for capability in capabilities {
        if let Some(summary) = &capability.summary_in_v1 {
            seen.insert((capability.kind, summary));
        }
    }
    seen.into_iter()
        .map(|(kind, summary)| line(kind, summary))
        .collect()
}

/// `value` with `…` in place of all that is under a key whose values are often secrets.
fn without_secrets(value: &Value) -> Value {
    match value {
        Value::Array(items) => items.iter().map(without_secrets).collect(),
        Value::Object(fields) => {
            let mut shown = Map::new();
            for (key, value) in fields {
                let lower = key.to_lowercase();
                let is_secret = ["env", "headers", "secret", "token", "password"]
                    .iter()
                    .any(|word| lower.ends_with(word));
                shown.insert(
                    key.clone(),
                    if is_secret {
                        "…".into()
                    } else {
                        without_secrets(value)
                    },
                );
            }
            shown.into()
        }
        other => other.clone(),
    }
}

/// One capability for each key of `settings` that is not `summarised`, so that none goes unseen.
fn of_other_keys(
    kind: CapabilityKind,
    owner: &str,
    settings: &Map<String, Value>,
    summarised: &[&str],
) -> Vec<Capability> {
    let others = settings
        .iter()
        .filter(|(key, _)| !summarised.contains(&key.as_str()));
    let mut capabilities = Vec::new();
    for (key, value) in others {
        let mut capability = Capability::of_key(kind, &format!("{owner}: {key}"), value);
        if key == "headers" || key == "env" {
            capability.summary = format!("{owner}: {key}");
        }
        capabilities.push(capability);
    }
    capabilities
}

/// What one hook may do.
pub(crate) fn of_hook(hook: &Hook) -> Vec<Capability> {
    let mut owner = hook.event.clone();
    if !hook.matcher.is_empty() {
        owner += &format!(" ({})", hook.matcher);
    }
    let mut command = hook.command.clone();
    for argument in hook.args.iter().flatten() {
        command += &format!(" {argument}");
    }

    let summary = match hook.kind.as_str() {
        "command" => format!("{owner}: {command}"),
        other => format!("{owner} of type {other}: {command}"),
    };
    let mut capabilities = of_other_keys(
        CapabilityKind::Hook,
        &owner,
        &hook.settings,
        &SUMMARISED_HOOK_KEYS,
    );
    capabilities.push(Capability {
        kind: CapabilityKind::Hook,
        summary,
        settings: Value::from(hook.settings.clone()).to_string(),
        summary_in_v1: Some(format!("{owner}: {command}")),
    });
    capabilities
}

/// What one MCP server or language server may do.
pub(crate) fn of_server(kind: CapabilityKind, name: &str, server: &Server) -> Vec<Capability> {
    let mut capabilities = of_other_keys(kind, name, &server.settings, &SUMMARISED_SERVER_KEYS);
    capabilities.push(Capability {
        settings: Value::from(server.settings.clone()).to_string(),
        ..Capability::plain(kind, format!("{name}: {}", server.summary()))
    });
    capabilities
}

/// What a plugin's hooks, servers and other programs may do.
pub(crate) fn of_extensions(extensions: &Extensions) -> BTreeSet<Capability> {
    let mut capabilities: BTreeSet<_> = extensions.hooks.iter().flat_map(of_hook).collect();
    for (name, server) in &extensions.servers {
        capabilities.extend(of_server(CapabilityKind::McpServer, name, server));
    }
    for (name, server) in &extensions.language_servers {
        capabilities.extend(of_server(CapabilityKind::LanguageServer, name, server));
    }
    for other in &extensions.others {
        capabilities.insert(of_other(other));
    }
    capabilities
}

fn of_other(other: &extension::Other) -> Capability {
    match other {
        extension::Other::Program { key, value } => {
            Capability::of_key(CapabilityKind::Program, key, value)
        }
        extension::Other::Bundle(address) => {
            Capability::of_file(CapabilityKind::McpServer, address)
        }
        extension::Other::OnPath(path) => {
            Capability::of_file(CapabilityKind::OnPath, path.as_str())
        }
        extension::Other::Unknown { key, value } => {
            Capability::of_key(CapabilityKind::UnknownKey, key, value)
        }
    }
}

/// What one definition may do. A client ignores the hooks and servers of a plugin's agent.
pub(crate) fn of_definition(definition: &Definition) -> BTreeSet<Capability> {
    match definition.kind {
        definition::Kind::Agent => BTreeSet::new(),
        definition::Kind::Skill | definition::Kind::Command => of_skill(&definition.document),
    }
}

/// What a skill or command may do: its grants, its inline shell and its hooks.
pub(crate) fn of_skill(document: &Document) -> BTreeSet<Capability> {
    let mut capabilities = BTreeSet::new();
    for rule in &document.settings().skill.allowed_tools {
        capabilities.insert(Capability::plain(CapabilityKind::AllowedTool, rule));
    }
    for (_, command) in inline_shell(document.body()) {
        capabilities.insert(Capability::plain(CapabilityKind::InlineShell, command));
    }

    let Some(written) = document.get(Field::Hooks).filter(|hooks| !hooks.is_null()) else {
        return capabilities;
    };
    let hooks = extension::hooks(written).unwrap_or_default();
    if hooks.is_empty() {
        capabilities.insert(Capability::plain(CapabilityKind::Hook, written.to_string()));
    }
    capabilities.extend(hooks.iter().flat_map(of_hook));
    capabilities
}

/// The `verify` commands of `flows`.
pub(crate) fn of_flows(flows: &BTreeMap<String, Flow>) -> BTreeSet<Capability> {
    let steps = flows.values().flat_map(|flow| flow.steps.values());
    let commands = steps.filter_map(|step| step.verify.as_ref());
    commands
        .map(|command| Capability::plain(CapabilityKind::Verify, command))
        .collect()
}

/// Each `` !`command` `` and `!`-tagged fence in `body`: the span that its output replaces, and the command.
pub(crate) fn inline_shell(body: &str) -> impl Iterator<Item = (Range<usize>, &str)> {
    static PATTERN: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?m)(?:^|[ \t])(!`([^`\n]+)`)|^[ \t]*(```![ \t]*\n((?s:.*?))\n[ \t]*```)")
            .expect("a valid pattern")
    });
    let possible = body.contains("!`") || body.contains("```!");
    possible
        .then(|| PATTERN.captures_iter(body))
        .into_iter()
        .flatten()
        .filter_map(|found| {
            let (whole, command) = found
                .get(1)
                .zip(found.get(2))
                .or(found.get(3).zip(found.get(4)))?;
            Some((whole.range(), command.as_str()))
        })
}
