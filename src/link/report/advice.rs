//! Things that link, but cost context or might surprise. None of them is an error.

use std::sync::Arc;

use crate::base::code::Code;
use crate::base::diagnostic::Diagnostic;
use crate::base::name::Scope;
use crate::base::text::{count, quoted, shell_word};
use crate::formats::definition::{Definition, Kind};
use crate::link::linked::Linked;
use crate::link::resolution::BindingRule;

/// An agent that preloads more than this gets a warning.
const HEAVY_PRELOAD_TOKENS: usize = 10_000;

/// An estimate of the tokens that the `skills:` of `agent` put in its context.
pub(crate) fn preload_tokens(linked: &Linked, agent: &Definition) -> usize {
    let skills = linked.preloaded_skills(agent);
    skills.iter().map(|skill| skill.body_tokens()).sum()
}

/// Advice on the agents among `definitions` that have no tool limit, or preload a great deal.
pub(crate) fn advice(linked: &Linked, definitions: &[Arc<Definition>]) -> Vec<Diagnostic> {
    let agents: Vec<_> = definitions
        .iter()
        .filter(|definition| definition.kind == Kind::Agent)
        .map(Arc::as_ref)
        .collect();

    let mut advice = Vec::new();
    advice.extend(unlimited_agents(&agents));
    for agent in agents {
        advice.extend(heavy_preload(linked, agent));
    }
    advice
}

fn unlimited_agents(agents: &[&Definition]) -> Option<Diagnostic> {
    let mut unlimited = agents.to_vec();
    unlimited.retain(|agent| {
        let settings = agent.agent();
        settings.tools.is_none() && settings.disallowed_tools.is_empty()
    });
    let first = unlimited.first()?;

    let message = format!(
        "{} with no tool limit: {}",
        count(unlimited.len(), "agent"),
        quoted(unlimited.iter().map(|agent| agent.qualified()))
    );
    let hint = match first.package() {
        Some(_) => format!(
            "set one with `skillpm patch {} --set tools=Read,Grep`",
            shell_word(&first.qualified())
        ),
        None => format!("add a `tools:` line to `{}`", first.shown),
    };
    Some(Diagnostic::note(Code::UnlimitedAgent, message).hint(hint))
}

fn heavy_preload(linked: &Linked, agent: &Definition) -> Option<Diagnostic> {
    let tokens = preload_tokens(linked, agent);
    if tokens <= HEAVY_PRELOAD_TOKENS {
        return None;
    }

    let name = agent.qualified();
    let message = format!("`{name}` preloads about {tokens} tokens of skills each time it starts");
    let hint = format!(
        "list fewer with `skillpm patch {} --set skills=…`",
        shell_word(&name)
    );
    Some(Diagnostic::warning(Code::ContextCost, message).hint(hint))
}

/// A note for each definition of a package that another replaces without an override.
pub(crate) fn replacements(linked: &Linked) -> Vec<Diagnostic> {
    let mut notes = Vec::new();
    for binding in linked.bindings() {
        let is_implicit = matches!(
            binding.resolution.rule,
            BindingRule::Project | BindingRule::User | BindingRule::Discovery
        );
        if is_implicit
            && let Some(original) = binding.original
            && let Some(winner) = binding.resolution.winner()
        {
            notes.push(replacement(original, winner));
        }
    }
    notes
}

fn replacement(original: &Definition, winner: &Definition) -> Diagnostic {
    let name = original.qualified();
    let mut message = format!("`{}` replaces the {} `{name}`", winner.shown, original.kind);
    let gained = winner.tools_gained_over(original);
    if !gained.is_empty() {
        message.push_str(&format!(", and gains {}", gained.join(", ")));
    }

    let flag = if original.scope == Scope::User && original.kind == Kind::Agent {
        " -g"
    } else {
        ""
    };
    let word = shell_word(&name);
    let hint = format!("to keep the original, run `skillpm override{flag} {word} {word}`");
    Diagnostic::note(Code::ReplacedDefinition, message).hint(hint)
}
