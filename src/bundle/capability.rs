//! What a package may do besides give a model text.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

use super::definition::{Definition, Kind};
use super::document::Document;
use super::extension::{self, Extensions, Hook};
use crate::base::text::one_line;
use crate::manifest::flow::Flow;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Capability {
    Hook(String),
    McpServer(String),
    LanguageServer(String),
    InlineShell(String),
    Verify(String),
    AllowedTool(String),
    /// A repository's allow rule or permission mode.
    Setting(String),
}

impl Capability {
    /// Whether it starts a program with no skill being called.
    pub(crate) fn runs_by_itself(&self) -> bool {
        matches!(self, Self::Hook(_) | Self::McpServer(_) | Self::LanguageServer(_))
    }

    fn hook(hook: &Hook) -> Self {
        let matcher = if hook.matcher.is_empty() { String::new() } else { format!(" ({})", hook.matcher) };
        let words: Vec<_> =
            std::iter::once(&hook.command).chain(hook.args.iter().flatten()).map(String::as_str).collect();
        Self::Hook(format!("{}{matcher}: {}", hook.event, words.join(" ")))
    }
}

/// The lockfile holds this form.
impl fmt::Display for Capability {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (kind, what) = match self {
            Self::Hook(what) => ("hook", what),
            Self::McpServer(what) => ("MCP server", what),
            Self::LanguageServer(what) => ("language server", what),
            Self::InlineShell(what) => ("inline shell", what),
            Self::Verify(what) => ("verify", what),
            Self::AllowedTool(what) => ("allowed-tools", what),
            Self::Setting(what) => ("setting", what),
        };
        write!(f, "{kind} {}", one_line(&what.trim().replace('\n', " ⏎ "), usize::MAX))
    }
}

pub(crate) fn of_extensions(extensions: &Extensions) -> BTreeSet<Capability> {
    let named = |(name, server): (&String, &extension::Server)| format!("{name}: {}", server.summary());
    let servers = extensions.servers.iter().map(named).map(Capability::McpServer);
    let language_servers = extensions.language_servers.iter().map(named).map(Capability::LanguageServer);
    extensions.hooks.iter().map(Capability::hook).chain(servers).chain(language_servers).collect()
}

pub(crate) fn of_definition(definition: &Definition) -> BTreeSet<Capability> {
    if definition.kind == Kind::Agent { BTreeSet::new() } else { of_skill(&definition.document) }
}

pub(crate) fn of_skill(document: &Document) -> BTreeSet<Capability> {
    let hooks =
        document.get("hooks").filter(|hooks| !hooks.is_null()).map(|written| {
            match extension::hooks(written) {
                Ok(hooks) if !hooks.is_empty() => hooks.iter().map(Capability::hook).collect(),
                _ => vec![Capability::Hook(written.to_string())],
            }
        });
    let shell = inline_shell(document.body()).map(|(_, command)| Capability::InlineShell(command.to_owned()));
    document
        .list("allowed-tools")
        .into_iter()
        .flatten()
        .map(Capability::AllowedTool)
        .chain(shell)
        .chain(hooks.into_iter().flatten())
        .collect()
}

pub(crate) fn of_flows(flows: &BTreeMap<String, Flow>) -> BTreeSet<Capability> {
    flows
        .values()
        .flat_map(|flow| flow.steps.values())
        .filter_map(|step| step.verify.clone())
        .map(Capability::Verify)
        .collect()
}

/// Each `` !`command` `` and `!`-tagged fence in `body`: the span that its output replaces, and the command.
pub(crate) fn inline_shell(body: &str) -> impl Iterator<Item = (Range<usize>, &str)> {
    static PATTERN: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?m)(?:^|[ \t])(!`([^`\n]+)`)|^[ \t]*(```![ \t]*\n((?s:.*?))\n[ \t]*```)")
            .expect("a valid pattern")
    });
    let possible = body.contains("!`") || body.contains("```!");
    possible.then(|| PATTERN.captures_iter(body)).into_iter().flatten().filter_map(|found| {
        let (whole, command) = found.get(1).zip(found.get(2)).or(found.get(3).zip(found.get(4)))?;
        Some((whole.range(), command.as_str()))
    })
}
