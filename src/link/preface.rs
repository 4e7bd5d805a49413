//! What a model is told, above a skill's text, about the agents that the skill calls.

use super::linked::Linked;
use super::resolution::BindingOutcome;
use super::resolve;
use super::uses::Use;
use crate::base::text::fill;
use crate::formats::definition::reference::Via;
use crate::formats::definition::{Definition, Kind};

const STOP: &str = include_str!("prompts/guard.md");
const STOP_IF_NEEDED: &str = include_str!("prompts/likely.md");
const DO_IT_YOURSELF: &str = include_str!("prompts/fallback.md");
const SEARCH_IS_DONE: &str = include_str!("prompts/discovered.md");

/// The notes that go above `skill` about those of its agents that nothing fills, if there are any.
pub(crate) fn preface(linked: &Linked, skill: &Definition) -> Option<String> {
    if skill.kind == Kind::Agent {
        return None;
    }

    let mut notes = Vec::new();
    for used in linked.distinct_uses(skill) {
        if let Some(template) = template_for(linked, skill, &used) {
            let command = used.resolution.override_command();
            let values = [("name", &*used.resolution.name), ("command", &*command)];
            notes.push(fill(template, &values));
        }
    }

    if notes.is_empty() {
        None
    } else {
        Some(notes.join("\n\n"))
    }
}

fn template_for(linked: &Linked, skill: &Definition, used: &Use) -> Option<&'static str> {
    let resolution = &used.resolution;
    // Claude Code fills such a name itself, and the hook may yet bind a provisional one.
    if used.needs_claude_code() || linked.is_provisional(resolution) {
        return None;
    }

    match resolution.outcome {
        BindingOutcome::Bound(_) => None,
        // The call must be made, to start the agents beside the slot. Its result has this advice.
        BindingOutcome::Main
            if !resolution.beside.is_empty() && linked.flow_of(skill).is_none() =>
        {
            None
        }
        BindingOutcome::Main => Some(DO_IT_YOURSELF),
        // The override may name an agent that only the user has, which this link cannot see.
        BindingOutcome::Broken(_) if resolution.unreadable.is_none() => None,
        BindingOutcome::Broken(_) | BindingOutcome::Ambiguous(_) | BindingOutcome::Unbound
            if resolution.is_slot =>
        {
            Some(STOP)
        }
        BindingOutcome::Unbound if used.reference.via == Via::Likely => Some(STOP_IF_NEEDED),
        BindingOutcome::Broken(_) | BindingOutcome::Ambiguous(_) | BindingOutcome::Unbound => None,
    }
}

/// The result of the search, for a skill that tells the model to search for agents that list it.
pub(crate) fn discovery_note(linked: &Linked, skill: &Definition) -> Option<String> {
    let marker = format!("ref-{}", skill.name);
    if !skill.document.body().contains(&marker) {
        return None;
    }

    let claim = resolve::discover(linked.symbols(), linked.facts(), &skill.name)?;
    let agent = claim.definition()?;
    Some(fill(SEARCH_IS_DONE, &[("name", &agent.name)]))
}
