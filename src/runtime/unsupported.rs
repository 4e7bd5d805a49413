//! Naming what a plugin uses and this runtime does not support.

use super::hooks;
use super::permission::PermissionRule;
use super::tools::Toolbox;
use crate::base::code::Code;
use crate::base::diagnostic::Diagnostic;
use crate::base::path::RelPath;
use crate::formats::definition::{Definition, Field, Kind};
use crate::formats::package::Package;

/// The directories of a plugin that only Claude Code reads, each with the ending of the files that
/// it reads there. Some packages keep their commands in a directory of such a name.
const UNSUPPORTED_DIRS: [(&str, &str); 3] = [
    ("workflows", ".js"),
    ("output-styles", ".md"),
    ("monitors", ".json"),
];

/// The keys of `plugin.json` that only Claude Code reads.
const UNSUPPORTED_KEYS: [&str; 5] = [
    "userConfig",
    "outputStyles",
    "workflows",
    "channels",
    "settings",
];

/// The tools that Claude Code offers and a run does not.
const UNSUPPORTED_TOOLS: [&str; 13] = [
    "CronCreate",
    "CronDelete",
    "CronList",
    "EnterWorktree",
    "ExitWorktree",
    "ListAgents",
    "Monitor",
    "NotebookEdit",
    "ReportFindings",
    "ScheduleWakeup",
    "SendMessage",
    "WebSearch",
    "Workflow",
];

/// Returns a warning if `package` has parts that a run leaves out.
pub(crate) fn of_package(package: &Package) -> Option<Diagnostic> {
    let mut features = Vec::new();
    for hook in &package.extensions.hooks {
        features.extend(hooks::unsupported_features(hook));
    }
    if !package.extensions.language_servers.is_empty() {
        features.push("language servers".to_owned());
    }

    for (directory, ending) in UNSUPPORTED_DIRS {
        let path = RelPath::trusted(directory);
        let mut files = package.tree.within(&path);
        if files.any(|(file, _)| file.as_str().ends_with(ending)) {
            features.push(format!("`{directory}/`"));
        }
    }
    if let Some(plugin) = &package.metadata.plugin {
        for key in UNSUPPORTED_KEYS {
            if plugin.fields.contains_key(key) {
                features.push(format!("`{key}`"));
            }
        }
    }
    warning(package.name.as_str(), features)
}

/// Returns warnings for the fields of `definition` that will have no effect, and for the tools
/// that it expects and `toolbox` does not have.
pub(crate) fn of_definition(definition: &Definition, toolbox: &Toolbox) -> Vec<Diagnostic> {
    let mut features = hooks::unsupported_features_in(definition);
    for field in Field::all() {
        if is_unsupported(field, definition.kind) && definition.document.has(field) {
            features.push(format!("`{field}`"));
        }
    }
    for tool in definition.agent().tools.iter().flatten() {
        if !PermissionRule::parse(tool).is_ok_and(|rule| toolbox.has_tool_for(&rule)) {
            features.push(format!("the tool `{tool}`"));
        }
    }
    // A skill's grants are often a copied list, with tools that Claude Code no longer has either.
    for rule in PermissionRule::grants(&definition.skill().allowed_tools) {
        for tool in UNSUPPORTED_TOOLS {
            if rule.names(tool) && !toolbox.has_tool_for(&rule) {
                features.push(format!("the tool `{tool}`"));
            }
        }
    }

    let mut warnings = definition.invalid_settings();
    warnings.extend(warning(&definition.qualified(), features));
    warnings
}

/// Returns whether a run passes over `field` in a definition of `kind`, where its author expects an
/// effect.
fn is_unsupported(field: Field, kind: Kind) -> bool {
    match field {
        Field::McpServers
        | Field::PermissionMode
        | Field::Memory
        | Field::Isolation
        | Field::AllowedTools => kind == Kind::Agent,
        Field::Paths => kind != Kind::Agent,
        Field::Name
        | Field::Description
        | Field::Model
        | Field::Effort
        | Field::Tools
        | Field::DisallowedTools
        | Field::Skills
        | Field::MaxTurns
        | Field::InitialPrompt
        | Field::Background
        | Field::OmitClaudeMd
        | Field::Color
        | Field::Agent
        | Field::Context
        | Field::ArgumentHint
        | Field::Arguments
        | Field::UserInvocable
        | Field::DisableModelInvocation
        | Field::Hooks
        | Field::WhenToUse => false,
    }
}

fn warning(user: &str, mut features: Vec<String>) -> Option<Diagnostic> {
    if features.is_empty() {
        return None;
    }
    features.sort();
    features.dedup();
    let features = features.join(", ");
    let message = format!("`{user}` uses what `skillpm run` does not support: {features}");
    Some(Diagnostic::warning(Code::UnsupportedFeature, message))
}
