//! Discovery: a project's agent offers itself for a slot by listing a skill.

use super::claim::Claim;
use crate::base::language::Language;
use crate::formats::definition::Definition;
use crate::link::facts::Facts;
use crate::link::resolution::BindingRule;
use crate::link::symbols::SymbolTable;

/// The claim of the project's agents that list `skill`. Among several, the language chooses.
pub(in crate::link) fn discover(
    symbols: &SymbolTable,
    facts: &Facts,
    skill: &str,
) -> Option<Claim> {
    let mut candidates = symbols.agents_listing(skill);
    let reason = format!("it lists the skill `{skill}`");
    match &candidates[..] {
        [] => return None,
        [only] => return Some(Claim::bound(BindingRule::Discovery, only, reason)),
        [_, _, ..] => {}
    }

    if let Some(language) = &facts.language {
        let mut specialists = candidates.clone();
        specialists.retain(|agent| mentions_language(agent, language));
        match &specialists[..] {
            [] => {}
            [only] => {
                let reason = format!("{reason}, and the project's language is {language}");
                return Some(Claim::bound(BindingRule::Discovery, only, reason));
            }
            [_, _, ..] => candidates = specialists,
        }
    }

    let reason = format!("several agents list the skill `{skill}`");
    Some(Claim::tie(candidates, reason))
}

/// Whether the name of `agent`, or of a skill that it lists, has `language` as a word.
fn mentions_language(agent: &Definition, language: &Language) -> bool {
    let names = agent.agent().skills.iter().chain([&agent.name]);
    names
        .flat_map(|name| Language::mentioned(name))
        .any(|mentioned| mentioned == *language)
}
