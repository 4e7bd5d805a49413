//! Finding the capabilities of each part of a package: hooks, servers, skills and flows.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Map, Value};

use super::inline_shell::{inline_shell, inline_shell_in_v1};
use super::{Capability, CapabilityKind};
use crate::formats::definition::document::Document;
use crate::formats::definition::{Definition, Field, Kind};
use crate::formats::manifest::flow::Flow;
use crate::formats::package::extension::{self, Extensions, Hook, OtherExtension, Server};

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

/// The keys of a server that its summary shows, or that cannot change what it runs.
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

/// Returns what a plugin's hooks, servers and other programs may do.
pub(crate) fn of_extensions(extensions: &Extensions) -> BTreeSet<Capability> {
    let mut capabilities: BTreeSet<_> = extensions.hooks.iter().flat_map(of_hook).collect();
    for (name, server) in &extensions.servers {
        capabilities.extend(of_server(CapabilityKind::McpServer, name, server));
    }
    for (name, server) in &extensions.language_servers {
        capabilities.extend(of_server(CapabilityKind::LanguageServer, name, server));
    }
    capabilities.extend(extensions.others.iter().map(of_other));
    capabilities
}

/// Returns what one hook may do.
pub(crate) fn of_hook(hook: &Hook) -> Vec<Capability> {
    let mut trigger = hook.event.clone();
    if !hook.matcher.is_empty() {
        trigger += &format!(" ({})", hook.matcher);
    }
    let mut command = hook.command.clone();
    for argument in hook.args.iter().flatten() {
        command += &format!(" {argument}");
    }
    let summary = match hook.kind.as_str() {
        "command" => format!("{trigger}: {command}"),
        other => format!("{trigger} of type {other}: {command}"),
    };

    let kind = CapabilityKind::Hook;
    let mut capabilities = of_other_keys(kind, &trigger, &hook.settings, &SUMMARISED_HOOK_KEYS);
    capabilities.push(Capability {
        kind,
        summary,
        settings: Value::from(hook.settings.clone()).to_string(),
        summary_in_v1: Some(format!("{trigger}: {command}")),
    });
    capabilities
}

/// Returns what one MCP server or language server may do.
pub(crate) fn of_server(kind: CapabilityKind, name: &str, server: &Server) -> Vec<Capability> {
    let mut capabilities = of_other_keys(kind, name, &server.settings, &SUMMARISED_SERVER_KEYS);
    capabilities.push(of_starting(kind, name, server));
    capabilities
}

/// Returns the capability to start or call a server, which covers all its settings.
pub(crate) fn of_starting(kind: CapabilityKind, name: &str, server: &Server) -> Capability {
    let capability = Capability {
        settings: Value::from(server.settings.clone()).to_string(),
        ..Capability::plain(kind, format!("{name}: {}", server.summary()))
    };
    if server.is_of_agent_plugin {
        capability.unseen_in_v1()
    } else {
        capability
    }
}

/// Returns one capability for each key of `settings` that is not `summarised`, so that none goes unseen.
fn of_other_keys(
    kind: CapabilityKind,
    owner: &str,
    settings: &Map<String, Value>,
    summarised: &[&str],
) -> Vec<Capability> {
    let mut capabilities = Vec::new();
    for (key, value) in settings {
        if summarised.contains(&key.as_str()) {
            continue;
        }
        let label = format!("{owner}: {key}");
        let mut capability = Capability::of_key(kind, &label, value);
        // Every value below these may be a secret.
        if key == "headers" || key == "env" {
            capability.summary = label;
        }
        capabilities.push(capability);
    }
    capabilities
}

fn of_other(other: &OtherExtension) -> Capability {
    match other {
        OtherExtension::Program { key, value } => {
            Capability::of_key(CapabilityKind::Program, key, value)
        }
        OtherExtension::Bundle(address) => Capability::of_file(CapabilityKind::McpServer, address),
        OtherExtension::OnPath(path) => Capability::of_file(CapabilityKind::OnPath, path.as_str()),
        OtherExtension::Unknown { key, value } => {
            Capability::of_key(CapabilityKind::UnknownKey, key, value)
        }
    }
}

/// Returns what one definition may do. A client ignores the hooks and servers of a plugin's agent.
pub(crate) fn of_definition(definition: &Definition) -> BTreeSet<Capability> {
    match definition.kind {
        Kind::Agent if definition.package().is_some() => BTreeSet::new(),
        Kind::Agent => {
            let written = definition.document.get(Field::Hooks);
            written.map(of_own_hooks).unwrap_or_default()
        }
        Kind::Skill | Kind::Command => of_skill(&definition.document),
    }
}

/// Returns what the `hooks` of a settings file or of an agent may do. skillpm 0.1 ran neither.
///
/// Hooks that cannot be read are not run, and so need no approval.
pub(crate) fn of_own_hooks(written: &Value) -> BTreeSet<Capability> {
    let hooks = extension::own_hooks(written).unwrap_or_default();
    let capabilities = hooks.iter().flat_map(of_hook);
    capabilities.map(Capability::unseen_in_v1).collect()
}

/// Returns what a skill or a command may do: its grants, its inline shell and its hooks.
pub(crate) fn of_skill(document: &Document) -> BTreeSet<Capability> {
    let mut capabilities = BTreeSet::new();
    for rule in &document.settings().skill.allowed_tools {
        capabilities.insert(Capability::plain(CapabilityKind::AllowedTool, rule));
    }
    capabilities.extend(of_inline_shell(document.body()));

    if let Some(written) = document.get(Field::Hooks)
        && !written.is_null()
    {
        let hooks = extension::hooks(written).unwrap_or_default();
        // A client may run hooks that we cannot read, so those count as they are written.
        if hooks.is_empty() {
            capabilities.insert(Capability::plain(CapabilityKind::Hook, written.to_string()));
        }
        capabilities.extend(hooks.iter().flat_map(of_hook));
    }
    capabilities
}

/// Returns a capability for each inline command in `body`, and for each that skillpm 0.1 saw there.
fn of_inline_shell(body: &str) -> Vec<Capability> {
    let mut capabilities = Vec::new();
    let mut seen_in_v1 = BTreeSet::new();
    for command in inline_shell_in_v1(body) {
        seen_in_v1.insert(command.trim());
        capabilities.push(Capability::plain(CapabilityKind::InlineShell, command));
    }
    for (_, command) in inline_shell(body) {
        if !seen_in_v1.contains(command) {
            let capability = Capability::plain(CapabilityKind::InlineShell, command);
            capabilities.push(capability.unseen_in_v1());
        }
    }
    capabilities
}

/// Returns a capability for each `verify` command of `flows`.
pub(crate) fn of_flows(flows: &BTreeMap<String, Flow>) -> BTreeSet<Capability> {
    let steps = flows.values().flat_map(|flow| flow.steps.values());
    steps
        .filter_map(|step| step.verify.as_ref())
        .map(|command| Capability::plain(CapabilityKind::Verify, command))
        .collect()
}
