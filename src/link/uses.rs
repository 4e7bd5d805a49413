//! What a definition calls, and what it must be told about those names.

use std::sync::Arc;

use super::discover::is_marker;
use super::resolution::{Outcome, Resolution};
use super::{Linked, Member, by_name};
use crate::base::name::{NameKey, QualifiedName, Scope};
use crate::base::text::fill;
use crate::formats::definition::reference::{self, Reference, Via};
use crate::formats::definition::{Definition, Kind};
use crate::formats::manifest::flow::Flow;

/// One reference, resolved.
pub(crate) struct Use {
    pub(crate) reference: Reference,
    pub(crate) resolution: Resolution,
}

impl Use {
    /// Whether it works in Claude Code, and nowhere else. A declared step is run by skillpm itself.
    pub(super) fn needs_claude_code(&self) -> bool {
        self.resolution.is_claude_codes()
            && QualifiedName::parse(&self.reference.name).is_bare()
            && self.reference.via != Via::Step
    }
}

pub(super) fn names_slot(definition: &Definition, slot: &str) -> bool {
    definition.kind != Kind::Agent && !Reference::to(slot, Via::Slot, definition).span.is_empty()
}

impl Linked {
    /// The package whose names `definition` uses.
    pub(crate) fn home_of(&self, definition: &Definition) -> Option<&Member> {
        self.members.get(definition.package()?)
    }

    /// All that makes two definitions identical copies: the text, and for a skill the files beside it.
    pub(crate) fn content<'a>(&'a self, definition: &'a Definition) -> Vec<&'a [u8]> {
        let mut content = vec![definition.document.text().as_bytes()];
        if let (Kind::Skill, Some(home), Some(path)) =
            (definition.kind, self.home_of(definition), definition.path())
        {
            let beside = home
                .package
                .tree
                .within(&path.parent())
                .filter(|(other, _)| *other != path);
            content.extend(beside.map(|(_, file)| &*file.bytes));
        }
        content
    }

    /// The flow that the project, or else its package, declares for `skill`.
    pub(crate) fn flow_of(&self, skill: &Definition) -> Option<&Flow> {
        let user = (skill.scope == Scope::User).then_some(&self.inputs.user.manifest);
        let manifests = [&self.inputs.project.manifest]
            .into_iter()
            .chain(user)
            .chain(self.home_of(skill).map(|home| home.package.manifest()));
        let mut tables = manifests
            .map(|manifest| &manifest.flows)
            .filter(|flows| skill.kind != Kind::Agent && !flows.is_empty());
        tables
            .find_map(|flows| {
                by_name(flows, &skill.qualified()).or_else(|| by_name(flows, &skill.name))
            })
            .map(|(_, flow)| flow)
    }

    /// Every reference that `definition` makes, in each place that it makes it.
    pub(crate) fn uses(&self, definition: &Definition) -> Vec<Use> {
        let mut references = reference::references(definition);
        let agents = self
            .flow_of(definition)
            .into_iter()
            .flat_map(|flow| flow.steps.values())
            .flat_map(|step| step.all_agents());
        references.extend(agents.map(|agent| Reference::to(agent, Via::Step, definition)));
        references.extend(self.slots_used_by(definition));
        let home = self.home_of(definition);
        let resolve = |reference: Reference| Use {
            resolution: self.resolve(reference.namespace(), &reference.name, home),
            reference,
        };
        let is_mere_marker = |it: &Use| {
            it.reference.via == Via::Preload
                && is_marker(&it.reference.name)
                && it.resolution.is_open()
        };
        references
            .into_iter()
            .map(resolve)
            .filter(|it| !is_mere_marker(it))
            .collect()
    }

    /// Each name that `definition` uses, once, by its surest reference.
    pub(crate) fn distinct_uses(&self, definition: &Definition) -> Vec<Use> {
        let mut uses = self.uses(definition);
        uses.sort_by_cached_key(|it| {
            (
                it.resolution.space,
                NameKey::new(&it.resolution.qualified()),
                it.reference.via,
            )
        });
        uses.dedup_by_key(|it| {
            (
                it.resolution.space,
                NameKey::new(&it.resolution.qualified()),
            )
        });
        uses.sort_by_key(|it| it.reference.span.start);
        uses
    }

    /// The slots that a skill names. One that no skill names belongs to the entry, or to them all.
    fn slots_used_by(&self, skill: &Definition) -> Vec<Reference> {
        if skill.kind == Kind::Agent {
            return Vec::new();
        }
        let home = self.home_of(skill);
        let slots = home.map_or(&self.layer(skill.scope).manifest.slots, |home| &home.slots);

        let adopts = |slot: &str, home: &Member| {
            home.package.entry().is_none_or(|entry| entry == skill.name)
                && home.unnamed_slots.iter().any(|it| it == slot)
        };
        let forks_to = |slot: &str| skill.skill().fork_agent.as_deref() == Some(slot);
        let used = slots.keys().filter(|slot| {
            !forks_to(slot)
                && (names_slot(skill, slot) || home.is_some_and(|home| adopts(slot, home)))
        });
        used.map(|slot| Reference::to(slot, Via::Slot, skill))
            .collect()
    }

    /// `start` and all that it reaches through its references.
    pub(crate) fn reach(&self, start: &Arc<Definition>) -> Vec<Arc<Definition>> {
        let mut reached = vec![start.clone()];
        let mut next = 0;
        while let Some(definition) = reached.get(next).cloned() {
            for winner in self
                .uses(&definition)
                .iter()
                .filter_map(|it| it.resolution.winner())
            {
                if !reached.iter().any(|seen| seen.is(winner)) {
                    reached.push(winner.clone());
                }
            }
            next += 1;
        }
        reached
    }

    /// What goes at the top of a skill whose agents are not all there. Often nothing.
    pub(crate) fn preface(&self, skill: &Definition) -> Option<String> {
        let note = |Use {
                        reference,
                        resolution,
                    }: Use| {
            let template = match resolution.outcome {
                // The hook may yet bind it, or an override may name an agent that only the user has.
                _ if resolution.varies && self.facts.changes.is_none() => return None,
                Outcome::Broken(_) if resolution.is_slot && resolution.unreadable.is_some() => {
                    include_str!("prompts/guard.md")
                }
                Outcome::Bound(_) | Outcome::Broken(_) => return None,
                Outcome::Main => include_str!("prompts/fallback.md"),
                _ if resolution.is_slot => include_str!("prompts/guard.md"),
                Outcome::Unbound if reference.via == Via::Likely => {
                    include_str!("prompts/likely.md")
                }
                _ => return None,
            };
            Some(fill(
                template,
                &[("name", &resolution.name), ("command", &resolution.fix())],
            ))
        };
        let uses = if skill.kind == Kind::Agent {
            Vec::new()
        } else {
            self.distinct_uses(skill)
        };
        let notes: Vec<_> = uses
            .into_iter()
            .filter(|it| !it.needs_claude_code())
            .filter_map(note)
            .collect();
        (!notes.is_empty()).then(|| notes.join("\n\n"))
    }

    /// For a skill that tells the model to search for agents that list it: the answer to that search.
    pub(crate) fn discovery_note(&self, skill: &Definition) -> Option<String> {
        let searches = skill
            .document
            .body()
            .contains(&format!("ref-{}", skill.name));
        match self.discover(&skill.name).filter(|_| searches)?.outcome {
            Outcome::Bound(agent) => Some(fill(
                include_str!("prompts/discovered.md"),
                &[("name", &agent.name)],
            )),
            _ => None,
        }
    }
}
