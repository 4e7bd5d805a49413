//! The parts of an agent's prompts that come from the project.

use std::collections::BTreeMap;

use serde_json::Value;

use super::parts::SessionParts;
use crate::base::name::{QualifiedName, Scope};
use crate::base::text::one_line;
use crate::formats::definition::{Definition, MAX_LISTED_CHARS, Namespace};
use crate::link::{Linked, Resolution};
use crate::model::ToolSpec;
use crate::runtime::permission::{CallToJudge, PermissionRules, ToolAction};
use crate::runtime::tools::ToolKind;

/// The message that tells an agent to go on, when there is nothing new to say to it.
pub(crate) const CONTINUE: &str = include_str!("prompts/continue.md");

/// Returns an agent's first message: its `initialPrompt`, and then what it is `asked`.
pub(crate) fn first_prompt(agent: &Definition, asked: &str) -> String {
    let initial = agent.agent().initial_prompt.as_deref();
    let is_asked = !asked.trim().is_empty();
    match initial {
        Some(initial) if is_asked => format!("{initial}\n\n{asked}"),
        Some(initial) => initial.to_owned(),
        None if is_asked => asked.to_owned(),
        None => include_str!("prompts/begin.md").to_owned(),
    }
}

/// Returns the system prompt of an agent that has `tools`. It opens with `sections`, which are the
/// agent's own text and then its instructions.
pub(super) fn system_prompt(
    mut sections: Vec<String>,
    tools: &[ToolSpec],
    rules: &PermissionRules,
    parts: &SessionParts,
) -> String {
    sections.push(format!(
        "# Environment\n\nWorking folder: {}\nIn UTC, the date is {}",
        parts.workspace.root().display(),
        parts.clock.now().strftime("%F")
    ));
    sections.extend(parts.tools.servers().instructions_for(tools));

    for (tool, namespace, title) in [
        (ToolKind::Skill, Namespace::Skills, "Skills"),
        (ToolKind::Agent, Namespace::Agents, "Agents"),
    ] {
        if !tools.iter().any(|spec| spec.name == tool.name()) {
            continue;
        }
        let lines = listing(parts, namespace, rules);
        if !lines.is_empty() {
            sections.push(format!("# {title}\n\n{}", lines.join("\n")));
        }
    }
    sections.join("\n\n")
}

/// Returns a line for each name that a model may call. The name is as skills spell it, and the
/// description is that of the definition which it is bound to.
fn listing(parts: &SessionParts, namespace: Namespace, rules: &PermissionRules) -> Vec<String> {
    let linked = &parts.linked;
    let mut descriptions = BTreeMap::new();
    for resolution in callable_names(linked, namespace) {
        let Some(winner) = resolution.winner().filter(|winner| winner.is_listed()) else {
            continue;
        };
        if namespace == Namespace::Agents && is_denied(&resolution, rules, parts) {
            continue;
        }

        let bare = linked.resolve(namespace, &resolution.name, None);
        let name = if bare.winner() == Some(winner) {
            resolution.name.clone()
        } else {
            resolution.qualified()
        };
        descriptions
            .entry(name)
            .or_insert_with(|| one_line(&winner.description(), MAX_LISTED_CHARS));
    }

    let lines = descriptions.into_iter();
    lines
        .map(|(name, description)| format!("- {name}: {description}"))
        .collect()
}

fn is_denied(agent: &Resolution, rules: &PermissionRules, parts: &SessionParts) -> bool {
    let action = ToolAction::Start(vec![agent.name.clone(), agent.qualified()]);
    let policy = parts.workspace.paths();
    let call = CallToJudge::new(ToolKind::Agent.name(), &action, &Value::Null, policy);
    rules.denial(&call).is_some()
}

/// Resolves the names of packages, of definitions in no package, and of the project's overrides.
fn callable_names(linked: &Linked, namespace: Namespace) -> Vec<Resolution> {
    let mut resolutions: Vec<_> = linked
        .bindings()
        .filter(|binding| binding.resolution.namespace == namespace)
        .map(|binding| binding.resolution.clone())
        .collect();

    let unpackaged = linked
        .unpackaged()
        .filter(|definition| definition.kind.namespace() == namespace)
        .map(|definition| &definition.name);
    let overridden = linked.layer(Scope::Project).manifest.overrides.keys();
    for name in unpackaged.chain(overridden) {
        if namespace == Namespace::Skills || QualifiedName::parse(name).is_bare() {
            resolutions.push(linked.resolve(namespace, name, None));
        }
    }
    resolutions
}
