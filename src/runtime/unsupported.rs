//! Naming what a plugin uses and this runtime does not support.

use super::hooks::EVENTS;
use super::permission::Rule;
use super::shared::Shared;
use super::tools;
use crate::base::code::Code;
use crate::base::diagnostic::Diagnostic;
use crate::base::path::RelPath;
use crate::formats::definition::{Definition, Field, Kind};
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
            .metadata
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

/// Whether `skillpm run` passes over `field` in a definition of `kind`, where its author expects an effect.
fn is_unsupported(field: Field, kind: Kind) -> bool {
    match field {
        Field::Hooks | Field::Effort => true,
        Field::McpServers
        | Field::PermissionMode
        | Field::Memory
        | Field::Isolation
        | Field::AllowedTools => kind == Kind::Agent,
        Field::Paths | Field::DisallowedTools => kind != Kind::Agent,
        Field::Name
        | Field::Description
        | Field::Model
        | Field::Tools
        | Field::Skills
        | Field::MaxTurns
        | Field::InitialPrompt
        | Field::Background
        | Field::Color
        | Field::Agent
        | Field::Context
        | Field::ArgumentHint
        | Field::Arguments
        | Field::UserInvocable
        | Field::DisableModelInvocation
        | Field::WhenToUse => false,
    }
}

pub(super) fn of_definition(definition: &Definition, shared: &Shared) -> Vec<Diagnostic> {
    let fields = Field::all()
        .filter(|field| is_unsupported(*field, definition.kind) && definition.document.has(*field))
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
            tools::names()
                .into_iter()
                .chain(mcp())
                .chain(["Finish"])
                .any(|tool| rule.names(tool))
        })
    };
    let tools = definition
        .agent()
        .tools
        .iter()
        .flatten()
        .filter(|tool| !exists(tool))
        .map(|tool| format!("the tool `{tool}`"));
    let mut warnings = definition.invalid_settings();
    warnings.extend(warning(
        &definition.qualified(),
        fields.chain(tools).collect(),
    ));
    warnings
}
