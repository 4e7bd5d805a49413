//! Things that link, but cost context or would surprise: advice, not errors.

use std::sync::Arc;

use super::Linked;
use crate::base::diagnostic::Diagnostic;
use crate::base::name::Scope;
use crate::base::text::{count, quoted, shell_word};
use crate::bundle::definition::{Definition, Kind, MAX_LISTED_CHARS, Space};
use crate::bundle::reference::Via;

/// Past this, with a window of a million tokens, Claude Code lists skills by name alone.
pub(crate) const LISTING_BUDGET_CHARS: usize = 30_000;
const HEAVY_PRELOAD_TOKENS: usize = 10_000;

impl Linked {
    /// An estimate of the tokens that an agent's `skills:` put in its context.
    pub(crate) fn preload_tokens(&self, agent: &Definition) -> usize {
        let uses = if agent.preloads().is_empty() { Vec::new() } else { self.distinct_uses(agent) };
        uses.iter()
            .filter(|it| it.reference.via == Via::Preload)
            .filter_map(|it| it.resolution.winner())
            .map(|skill| skill.body_tokens())
            .sum()
    }

    /// Agents among `definitions` with no tool limit or heavy preloads, and descriptions that are cut.
    pub(crate) fn advice(&self, definitions: &[Arc<Definition>]) -> Vec<Diagnostic> {
        let mut advice = Vec::new();
        let agents = || definitions.iter().filter(|definition| definition.kind == Kind::Agent);
        let unlimited: Vec<_> =
            agents().filter(|agent| agent.tools().is_none() && agent.disallowed_tools().is_empty()).collect();
        if let Some(first) = unlimited.first() {
            let names = quoted(unlimited.iter().map(|agent| agent.qualified()));
            let hint = match first.package() {
                Some(_) => format!(
                    "set one with `skillpm patch {} --set tools=Read,Grep`",
                    shell_word(&first.qualified())
                ),
                None => format!("add a `tools:` line to `{}`", first.shown),
            };
            advice.push(
                Diagnostic::note(format!("{} with no tool limit: {names}", count(unlimited.len(), "agent")))
                    .hint(hint),
            );
        }
        for (agent, tokens) in agents()
            .map(|agent| (agent, self.preload_tokens(agent)))
            .filter(|(_, tokens)| *tokens > HEAVY_PRELOAD_TOKENS)
        {
            let heavy = Diagnostic::warning(format!(
                "`{}` preloads about {tokens} tokens of skills each time it starts",
                agent.qualified()
            ));
            advice.push(heavy.hint(format!(
                "list fewer with `skillpm patch {} --set skills=…`",
                shell_word(&agent.qualified())
            )));
        }
        let is_cut = |skill: &&Arc<Definition>| {
            skill.kind != Kind::Agent && skill.description().chars().count() > MAX_LISTED_CHARS
        };
        let cut: Vec<_> = definitions.iter().filter(is_cut).map(|skill| skill.qualified()).collect();
        if !cut.is_empty() {
            let message = format!(
                "Claude Code cuts the description of {} at {MAX_LISTED_CHARS} characters",
                quoted(cut)
            );
            advice.push(
                Diagnostic::warning(message)
                    .hint("shorten it with `skillpm patch <NAME> --set description=…`"),
            );
        }
        advice
    }

    /// A warning if the skills of `scopes` do not all fit in Claude Code's listing.
    pub(crate) fn overflow(&self, scopes: &[Scope]) -> Option<Diagnostic> {
        let skills = self
            .definitions()
            .filter(|it| it.kind != Kind::Agent && it.is_listed() && scopes.contains(&it.scope));
        let mut total = 0;
        let mut past = Vec::new();
        for skill in skills {
            total +=
                skill.qualified().chars().count() + skill.description().chars().count().min(MAX_LISTED_CHARS);
            past.extend((total > LISTING_BUDGET_CHARS).then(|| skill.qualified()));
        }
        (!past.is_empty()).then(|| {
            Diagnostic::warning(format!("the skill listing is {total} characters, over Claude Code's budget of at most {LISTING_BUDGET_CHARS}"))
                .detail([format!("about {} will lose their descriptions, such as {}", count(past.len(), "skill"), quoted(&past))])
                .hint("turn off what you do not use with `skillpm disable <NAME>`")
        })
    }

    /// Where Claude Code lets something of the user's hide the project's, which skillpm does not.
    pub(crate) fn hidden_in_client(&self) -> Vec<Diagnostic> {
        let user = &self.inputs.user;
        let twice = self
            .inputs
            .project
            .packages
            .iter()
            .filter(|package| user.packages.iter().any(|theirs| theirs.name == package.name));
        let packages = twice.map(|package| {
            Diagnostic::warning(format!(
                "in Claude Code, your user-scope `{}` hides the project's",
                package.name
            ))
            .hint(format!("run `skillpm remove -g {}`", package.name))
        });
        let skills = self.inputs.project.own.iter().filter(|own| own.kind != Kind::Agent).filter_map(|own| {
            let theirs = self.own(Scope::User, Space::Skills, &own.name)?;
            Some(
                Diagnostic::warning(format!(
                    "in Claude Code, `{}` hides the project's `{}`",
                    theirs.shown, own.shown
                ))
                .hint("rename one of them"),
            )
        });
        let managed = self.inputs.project.own.iter().filter_map(|own| {
            let theirs = self.own(Scope::Managed, own.kind.space(), &own.name)?;
            Some(
                Diagnostic::warning(format!(
                    "the managed `{}` hides the project's `{}`",
                    theirs.shown, own.shown
                ))
                .hint("rename the project's"),
            )
        });
        packages.chain(skills).chain(managed).collect()
    }
}
