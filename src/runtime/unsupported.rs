//! Naming what a plugin uses and this runtime does not support.

use super::hooks::EVENTS;
use super::permission::Rule;
use super::shared::Shared;
use super::tools;
use crate::base::code::Code;
use crate::base::diagnostic::Diagnostic;
use crate::base::path::RelPath;
use crate::formats::definition::{Definition, Kind};
use crate::formats::package::Package;

fn warning(who: &str, mut features: Vec<String>) -> Option<Diagnostic> {
    features.sort();
    features.dedup();
    (!features.is_empty()).then(|| {
        Diagnostic::warning(
            Code::Todo,
            format!(
                "`{who}` uses what `skillpm run` does not support: {}",
                features.join(", ")
            ),
        )
    })
}

pub(super) fn of_package(package: &Package) -> Option<Diagnostic> {
    let mut features = Vec::new();
    for hook in &package.extensions.hooks {
        features.extend(
            (!EVENTS.contains(&hook.event.as_str())).then(|| format!("`{}` hooks", hook.event)),
        );
        features.extend((hook.kind != "command").then(|| format!("hooks of type `{}`", hook.kind)));
        features.extend(hook.detached.then(|| {
            "`async` hooks (they are waited for, and their output is ignored)".to_owned()
        }));
    }
    features.extend(
        (!package.extensions.language_servers.is_empty()).then(|| "language servers".to_owned()),
    );
    let has = |folder: &&str| {
        package
            .tree
            .within(&RelPath::trusted(*folder))
            .next()
            .is_some()
    };
    features.extend(
        ["workflows", "output-styles", "monitors"]
            .into_iter()
            .filter(has)
            .map(|folder| format!("`{folder}/`")),
    );
    let sets = |key: &&str| {
        package
            .about
            .plugin
            .as_ref()
            .is_some_and(|plugin| plugin.fields.contains_key(*key))
    };
    features.extend(
        ["userConfig", "outputStyles", "channels", "settings"]
            .into_iter()
            .filter(sets)
            .map(|key| format!("`{key}`")),
    );
    warning(package.name.as_str(), features)
}

pub(super) fn of_definition(definition: &Definition, shared: &Shared) -> Option<Diagnostic> {
    let fields: &[&str] = match definition.kind {
        Kind::Agent => &[
            "hooks",
            "mcpServers",
            "permissionMode",
            "memory",
            "isolation",
            "effort",
            "allowed-tools",
        ],
        _ => &["hooks", "paths", "effort", "disallowedTools"],
    };
    let fields = fields
        .iter()
        .filter(|field| definition.document.get(field).is_some())
        .map(|field| format!("`{field}`"));
    let mcp = || {
        shared
            .servers
            .get()
            .into_iter()
            .flat_map(|servers| servers.tools.values())
            .map(|tool| tool.full_name.as_str())
    };
    let exists = |written: &String| {
        Rule::parse(written).is_ok_and(|rule| {
            tools::NAMES
                .into_iter()
                .chain(mcp())
                .chain(["Finish"])
                .any(|tool| rule.names(tool))
        })
    };
    let tools = definition
        .tools()
        .into_iter()
        .flatten()
        .filter(|tool| !exists(tool))
        .map(|tool| format!("the tool `{tool}`"));
    warning(&definition.qualified(), fields.chain(tools).collect())
}
