//! The `also` arms that cannot hold, or not everywhere.

use super::explain::explain;
use crate::base::code::Code;
use crate::base::diagnostic::Diagnostic;
use crate::base::name::Scope;
use crate::base::text::{quoted, shell_word};
use crate::formats::definition::{Definition, Kind, Namespace};
use crate::formats::manifest::Host;
use crate::link::linked::Linked;
use crate::link::resolution::{BindingOutcome, Resolution};

/// The problems of the `also` arms of `scope`, besides those that any arm can have.
pub(super) fn problems(linked: &Linked, scope: Scope) -> Vec<Diagnostic> {
    let layer = linked.layer(scope);
    let mut problems = Vec::new();
    for (name, arms) in &layer.manifest.overrides {
        for arm in arms.additions() {
            let mut problem = misplaced_also(linked, name, &arm.target);
            if problem.is_none() && layer.installs_for(Host::Claude) {
                problem = unreachable_in_claude_code(linked, name, &arm.target);
            }
            if let Some(problem) = problem {
                problems.push(problem.at(layer.source.override_target(name, &arm.target)));
            }
        }
    }
    problems
}

/// An error for each `also` arm that the project has written for `skill`.
pub(super) fn on_skill(linked: &Linked, skill: &Definition) -> Vec<Diagnostic> {
    let mut errors = Vec::new();
    if skill.kind == Kind::Agent {
        return errors;
    }

    let layer = linked.layer(Scope::Project);
    for key in [&skill.qualified(), &skill.name] {
        if let Some((key, arms)) = layer.manifest.overrides.by_name(key)
            && is_only_a_skill(linked, key)
            && let Some(arm) = arms.additions().next()
        {
            errors.push(not_an_agent(key, key).at(layer.source.override_target(key, &arm.target)));
        }
    }
    Diagnostic::distinct(errors)
}

/// An error if `target` cannot run beside `name`, because one of them is a skill.
pub(crate) fn misplaced_also(linked: &Linked, name: &str, target: &str) -> Option<Diagnostic> {
    if is_only_a_skill(linked, name) {
        return Some(not_an_agent(name, name));
    }
    let is_skill = linked.find(Namespace::Agents, target).is_none()
        && linked.find(Namespace::Skills, target).is_some();
    if is_skill {
        return Some(not_an_agent(name, target));
    }
    None
}

fn is_only_a_skill(linked: &Linked, name: &str) -> bool {
    if linked.find(Namespace::Skills, name).is_none() {
        return false;
    }
    // An override binds any name, so only what would be there without one shows its kind.
    linked.find(Namespace::Agents, name).is_none()
        && !linked.resolve(Namespace::Agents, name, None).is_slot
}

fn not_an_agent(name: &str, skill: &str) -> Diagnostic {
    let message = format!("`also` runs one agent beside another, and `{skill}` is a skill");
    let hint = format!(
        "name two agents; `skillpm graph {}` shows those in use",
        shell_word(name)
    );
    Diagnostic::error(Code::BrokenOverride, message).hint(hint)
}

/// A warning if `target` has lost its own name to another agent. Claude Code has no other way to it.
fn unreachable_in_claude_code(linked: &Linked, name: &str, target: &str) -> Option<Diagnostic> {
    let BindingOutcome::Bound(agent) = linked.find(Namespace::Agents, target)? else {
        return None;
    };
    let own = linked.resolve(Namespace::Agents, &agent.qualified(), None);
    if !agent.is_readable() || (own.is_won_by(&agent) && !own.depends_on_branch) {
        return None;
    }

    let message = format!(
        "`{target}` is itself overridden, so only `skillpm run` can start it beside `{name}`"
    );
    let hint = "for Claude Code, copy it to an agent with a name of its own, and add that";
    Some(Diagnostic::warning(Code::HostLimitation, message).hint(hint))
}

/// An error for each agent that should run beside the winner of `resolution`, and cannot.
pub(crate) fn broken_beside(linked: &Linked, resolution: &Resolution) -> Vec<Diagnostic> {
    let subject = format!("an agent is to run beside `{}`", resolution.name);
    let broken = resolution
        .beside
        .iter()
        .filter(|added| added.is_unresolved());
    broken
        .map(|added| explain(linked, added, &subject))
        .collect()
}

/// A warning if `resolution` has agents beside its winner, which are not started because of `cause`.
pub(crate) fn not_started_beside(resolution: &Resolution, cause: &str) -> Option<Diagnostic> {
    let agents = resolution.beside.iter().filter_map(Resolution::winner);
    let names: Vec<_> = agents.map(|agent| agent.qualified()).collect();
    if names.is_empty() {
        return None;
    }

    let message = format!(
        "{} will not run beside `{}`, since {cause}",
        quoted(names),
        resolution.name
    );
    Some(Diagnostic::warning(Code::UnusedRule, message))
}
