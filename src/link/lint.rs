//! Things that link, but cost context or would surprise: advice, not errors.

use std::sync::Arc;

use super::Linked;
use super::listing::Listing;
use crate::base::code::Code;
use crate::base::diagnostic::Diagnostic;
use crate::base::name::Scope;
use crate::base::text::{count, quoted, shell_word};
use crate::formats::definition::reference::Via;
use crate::formats::definition::{Definition, Kind, MAX_LISTED_CHARS, Namespace};

const HEAVY_PRELOAD_TOKENS: usize = 10_000;

impl Linked {
    /// An estimate of the tokens that an agent's `skills:` put in its context.
    pub(crate) fn preload_tokens(&self, agent: &Definition) -> usize {
        let uses = if agent.agent().skills.is_empty() {
            Vec::new()
        } else {
            self.distinct_uses(agent)
        };
        uses.iter()
            .filter(|it| it.reference.via == Via::Preload)
            .filter_map(|it| it.resolution.winner())
            .map(|skill| skill.body_tokens())
            .sum()
    }

    /// Agents among `definitions` with no tool limit or heavy preloads, and descriptions that are cut.
    pub(crate) fn advice(&self, definitions: &[Arc<Definition>]) -> Vec<Diagnostic> {
        let mut advice = Vec::new();
        let agents = || {
            definitions
                .iter()
                .filter(|definition| definition.kind == Kind::Agent)
        };
        let unlimited: Vec<_> = agents()
            .filter(|agent| {
                agent.agent().tools.is_none() && agent.agent().disallowed_tools.is_empty()
            })
            .collect();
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
                Diagnostic::note(
                    Code::Todo,
                    format!(
                        "{} with no tool limit: {names}",
                        count(unlimited.len(), "agent")
                    ),
                )
                .hint(hint),
            );
        }
        for (agent, tokens) in agents()
            .map(|agent| (agent, self.preload_tokens(agent)))
            .filter(|(_, tokens)| *tokens > HEAVY_PRELOAD_TOKENS)
        {
            let heavy = Diagnostic::warning(
                Code::Todo,
                format!(
                    "`{}` preloads about {tokens} tokens of skills each time it starts",
                    agent.qualified()
                ),
            );
            advice.push(heavy.hint(format!(
                "list fewer with `skillpm patch {} --set skills=…`",
                shell_word(&agent.qualified())
            )));
        }
        let is_cut = |skill: &&Arc<Definition>| {
            skill.kind != Kind::Agent && skill.description().chars().count() > MAX_LISTED_CHARS
        };
        let cut: Vec<_> = definitions
            .iter()
            .filter(is_cut)
            .map(|skill| skill.qualified())
            .collect();
        if !cut.is_empty() {
            let message = format!(
                "Claude Code cuts the description of {} at {MAX_LISTED_CHARS} characters",
                quoted(cut)
            );
            advice.push(
                Diagnostic::warning(Code::Todo, message)
                    .hint("shorten it with `skillpm patch <NAME> --set description=…`"),
            );
        }
        advice
    }

    /// A warning if Claude Code's listing has no room for the description of some skill of `scopes`.
    pub(crate) fn overflow(&self, scopes: &[Scope]) -> Option<Diagnostic> {
        Listing::of(self).overflow(scopes)
    }

    /// Where Claude Code lets something of the user's hide the project's, which skillpm does not.
    pub(crate) fn hidden_in_client(&self) -> Vec<Diagnostic> {
        let user = &self.inputs.user;
        let twice = self.inputs.project.packages.iter().filter(|package| {
            user.packages
                .iter()
                .any(|theirs| theirs.name == package.name)
        });
        let packages = twice.map(|package| {
            Diagnostic::warning(
                Code::Todo,
                format!(
                    "in Claude Code, your user-scope `{}` hides the project's",
                    package.name
                ),
            )
            .hint(format!("run `skillpm remove -g {}`", package.name))
        });
        let skills = self
            .inputs
            .project
            .own
            .iter()
            .filter(|own| own.kind != Kind::Agent)
            .filter_map(|own| {
                let theirs = self.own(Scope::User, Namespace::Skills, &own.name)?;
                Some(
                    Diagnostic::warning(
                        Code::Todo,
                        format!(
                            "in Claude Code, `{}` hides the project's `{}`",
                            theirs.shown, own.shown
                        ),
                    )
                    .hint("rename one of them"),
                )
            });
        let managed = self.inputs.project.own.iter().filter_map(|own| {
            let theirs = self.own(Scope::Managed, own.kind.namespace(), &own.name)?;
            Some(
                Diagnostic::warning(
                    Code::Todo,
                    format!(
                        "the managed `{}` hides the project's `{}`",
                        theirs.shown, own.shown
                    ),
                )
                .hint("rename the project's"),
            )
        });
        packages.chain(skills).chain(managed).collect()
    }
}
