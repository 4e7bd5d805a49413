//! From a name that is called to the definition that answers, or to what is to be said instead.

use std::sync::Arc;

use super::parts::SessionParts;
use super::spelled;
use crate::base::code::Code;
use crate::base::diagnostic::{Diagnostic, Error};
use crate::base::name::{is_same_name, slug};
use crate::base::spelling::suggestion;
use crate::base::text::{fill, quoted};
use crate::formats::definition::Definition;
use crate::link::{BindingOutcome, BindingRule, Linked, Resolution, report};
use crate::runtime::stop::{Halt, Stop};
use crate::runtime::tools::{AgentInput, ToolFault};
use crate::runtime::transcript::{DefinitionUse, SessionDir, StoredTranscript};

/// The agent of an `Agent` call that names none.
const DEFAULT_AGENT: &str = "general-purpose";

/// The definition that a name is bound to.
pub(crate) struct Callee {
    pub(crate) definition: Arc<Definition>,
    /// The name, and why it means this definition.
    pub(crate) used: DefinitionUse,
    /// The package in which its own names are looked up. A project's skill that stands in for a
    /// package's still uses that package's names.
    pub(crate) package: Option<String>,
}

impl Callee {
    /// Returns the winner of `resolution`, which is for the name `called`. With none, the run ends.
    pub(crate) fn of(linked: &Linked, called: &str, resolution: &Resolution) -> Result<Self, Halt> {
        let Some(winner) = resolution.winner() else {
            return Err(Halt::fatal(
                Stop::Unbound,
                missing(linked, called, resolution),
            ));
        };
        let package = winner.package().or(resolution.package.as_ref());
        Ok(Self {
            definition: winner.clone(),
            used: DefinitionUse::new(called, winner, resolution, linked),
            package: package.map(ToString::to_string),
        })
    }

    /// Returns the agents that run beside the winner of `resolution`. If one cannot, the run ends.
    pub(crate) fn all_beside(
        linked: &Linked,
        called: &str,
        resolution: &Resolution,
    ) -> Result<Vec<Self>, Halt> {
        let beside = resolution.beside.iter();
        beside
            .map(|added| Self::of(linked, called, added))
            .collect()
    }

    /// Returns the winner of a name that a model called.
    ///
    /// A slip of the model's is an error for it to correct. But a name that definitions use or
    /// spell, and that nothing provides, ends the run, since the model would otherwise improvise.
    pub(crate) fn of_model_call(
        parts: &SessionParts,
        called: &str,
        resolution: &Resolution,
    ) -> Result<Self, ToolFault> {
        let linked = &parts.linked;
        let Some(advice) = advice_for_model(linked, called, resolution) else {
            return Ok(Self::of(linked, called, resolution)?);
        };

        if matches!(resolution.outcome, BindingOutcome::Unbound)
            && let Some(place) = spelled::place_of(parts, &resolution.name)?
        {
            let error = missing(linked, called, resolution).at(place);
            return Err(Halt::fatal(Stop::Unbound, error).into());
        }
        Err(Error::new(Code::UnknownName, advice).into())
    }
}

fn missing(linked: &Linked, called: &str, resolution: &Resolution) -> Diagnostic {
    let need = format!("the run needs the {} `{called}`", resolution.namespace);
    report::explain(linked, resolution, &need)
}

/// Returns what to tell a model that has called an empty slot, whose work is its own to do.
pub(crate) fn empty_slot_advice(called: &str) -> String {
    let template = include_str!("../../link/prompts/empty-slot.md");
    fill(template, &[("name", called)])
}

/// Returns what to tell a model that can do something about its call of `called`.
fn advice_for_model(linked: &Linked, called: &str, resolution: &Resolution) -> Option<String> {
    if matches!(resolution.outcome, BindingOutcome::Main) {
        return Some(empty_slot_advice(called));
    }
    if resolution.is_slot {
        return None;
    }

    if let BindingOutcome::Ambiguous(rivals) = &resolution.outcome
        && resolution.rule == BindingRule::Ambiguous
    {
        let names = quoted(rivals.iter().map(|rival| rival.qualified()));
        return Some(format!("`{called}` is ambiguous. Use one of {names}."));
    }
    if matches!(resolution.outcome, BindingOutcome::Unbound) && !is_in_use(linked, resolution) {
        return Some(no_such_name(linked, called, resolution));
    }
    None
}

fn is_in_use(linked: &Linked, resolution: &Resolution) -> bool {
    report::known_names(linked).iter().any(|(namespace, name)| {
        *namespace == resolution.namespace && is_same_name(name, &resolution.name)
    })
}

fn no_such_name(linked: &Linked, called: &str, resolution: &Resolution) -> String {
    let namespace = resolution.namespace;
    let names = linked
        .definitions()
        .filter(|definition| definition.kind.namespace() == namespace)
        .map(|definition| &definition.name);
    let advice = match suggestion(called, names) {
        Some(near) => format!("Did you mean `{near}`?"),
        None => "Use one from the list.".to_owned(),
    };
    format!("There is no {namespace} named `{called}`. {advice}")
}

/// Returns the name of the agent that a call of `Agent` is for. A subagent that is continued has
/// the name by which it was first called, so that rules about it still hold.
pub(crate) fn called_agent(input: &AgentInput, session: &SessionDir) -> String {
    if !input.resume.is_empty()
        && let Ok(stored) =
            StoredTranscript::read(&session.subagent_transcript(&slug(&input.resume)))
        && let Some(start) = stored.start()
    {
        let called = start.definition.as_ref().map(|used| &used.called);
        return called.unwrap_or(&start.name).clone();
    }

    if input.subagent_type.trim().is_empty() {
        DEFAULT_AGENT.to_owned()
    } else {
        input.subagent_type.clone()
    }
}
