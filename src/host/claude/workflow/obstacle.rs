//! What in a skill or its package a script cannot do. Each answer completes "it stays prose, since".

use std::sync::LazyLock;

use regex::Regex;

use super::names::ScriptName;
use super::team::is_delegation;
use crate::flow::FlowPlan;
use crate::formats::definition::reference::Via;
use crate::formats::definition::{Definition, Field, Namespace, steps};
use crate::formats::package::capability::inline_shell;
use crate::host::rewrite::{PLUGIN_ROOT, SKILL_DIR};
use crate::link::{Linked, Member};

/// The fields that would hold for the agent that starts the script, and not for the steps.
const FIELDS_LEFT_BEHIND: [Field; 6] = [
    Field::Context,
    Field::Model,
    Field::Effort,
    Field::Hooks,
    Field::DisallowedTools,
    Field::Arguments,
];

/// A placeholder that the client fills in a skill, other than a plain `$ARGUMENTS`.
static PLACEHOLDER: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r"\\\$ARGUMENTS|\$ARGUMENTS\[\d+\]|\$\d\b|\$\{CLAUDE_\w+\}";
    Regex::new(pattern).expect("the pattern is valid")
});

/// Why `skill` of `member`, which has the steps `plan`, cannot be compiled, if it cannot.
pub(super) fn find(
    linked: &Linked,
    member: &Member,
    skill: &Definition,
    plan: &FlowPlan,
) -> Option<String> {
    in_package(linked, member, skill)
        .or_else(|| in_text(skill))
        .or_else(|| undeclared_agent(linked, member, skill, plan))
}

fn in_package(linked: &Linked, member: &Member, skill: &Definition) -> Option<String> {
    let package = &member.package;
    if let Some(plugin) = &package.metadata.plugin
        && plugin.fields.contains_key("workflows")
    {
        return Some("its `plugin.json` says which scripts the client loads".to_owned());
    }

    let name = ScriptName::of(member.name(), skill);
    let mut flows = member
        .definitions()
        .filter(|other| linked.flow_of(other).is_some());
    let is_taken = member.provides(Namespace::Skills, &name.name)
        || package.tree.find(name.path().as_str()).is_some()
        || flows
            .any(|other| other.name != skill.name && ScriptName::of(member.name(), other) == name);
    if is_taken {
        return Some(format!("its script's name, `{name}`, is taken"));
    }
    None
}

fn in_text(skill: &Definition) -> Option<String> {
    for field in FIELDS_LEFT_BEHIND {
        if skill.document.has(field) {
            return Some(format!("its `{field}` would not reach the steps"));
        }
    }

    let body = skill.document.body();
    if !inline_shell(body).is_empty() {
        return Some("it has inline shell, and a script can run no command".to_owned());
    }
    if skill.document.text().contains("AskUserQuestion") {
        return Some("it uses `AskUserQuestion`, and a script can ask nothing".to_owned());
    }
    for found in PLACEHOLDER.find_iter(body) {
        if ![PLUGIN_ROOT, SKILL_DIR].contains(&found.as_str()) {
            return Some(format!("a script has no value for `{}`", found.as_str()));
        }
    }
    None
}

/// A step may name its own agents, for the clients that read it as prose, and no other.
fn undeclared_agent(
    linked: &Linked,
    member: &Member,
    skill: &Definition,
    plan: &FlowPlan,
) -> Option<String> {
    let sections = steps::split(skill.document.body()).ok()?.sections;
    for used in linked.uses(skill) {
        if !is_delegation(&used) {
            continue;
        }

        // Only a literal call is sure to be meant for the step in which it stands.
        let mut candidates = &plan.steps[..];
        if used.reference.via == Via::Literal {
            let start = used.reference.span.start;
            let offset = start.saturating_sub(skill.document.body_offset());
            if let Some(index) = sections.iter().position(|step| step.span.contains(&offset)) {
                candidates = &plan.steps[index..=index];
            }
        }

        let mut declared = candidates
            .iter()
            .flat_map(|step| step.declared.all_agents());
        let is_declared = declared.any(|name| {
            let resolution = linked.resolve(Namespace::Agents, name, Some(member));
            resolution.qualified() == used.resolution.qualified()
        });
        if !is_declared {
            return Some(format!(
                "a step hands work to `{}`, and a script's agents can start no other",
                used.reference.name
            ));
        }
    }
    None
}
