//! The names that a definition calls, resolved.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::builtin::is_claude_code_command;
use super::id::DefinitionId;
use super::index::{IndexKey, by_name};
use super::linked::Linked;
use super::member::{Member, mentions_slot};
use super::resolution::Resolution;
use crate::base::name::{QualifiedName, Scope, is_same_name};
use crate::formats::definition::reference::{self, Reference, Via};
use crate::formats::definition::{Definition, Kind, Namespace, slash};
use crate::formats::manifest::flow::{Flow, StepDeclaration};
use crate::formats::package::{lean, renamed};

/// One reference that a definition makes, and what it resolves to.
pub(crate) struct Use {
    pub(crate) reference: Reference,
    pub(crate) resolution: Resolution,
}

impl Use {
    /// Whether it works in Claude Code and nowhere else.
    ///
    /// The agent of a flow's step never does, since skillpm itself starts it.
    pub(super) fn needs_claude_code(&self) -> bool {
        self.resolution.is_only_in_claude_code()
            && QualifiedName::parse(&self.reference.name).is_bare()
            && self.reference.via != Via::Step
    }

    /// Whether it is a `ref-SKILL` in `skills:` that names no skill. That only offers an agent for
    /// discovery.
    fn is_discovery_marker(&self) -> bool {
        let name = QualifiedName::parse(&self.reference.name).last_segment();
        self.reference.via == Via::Preload
            && name.to_lowercase().starts_with("ref-")
            && self.resolution.is_unresolved()
    }

    /// Whether it is a `/name` in the text of `skill` that calls no other skill.
    ///
    /// A name that nothing provides is as likely a path, unless the text says to run it.
    fn is_idle_slash(&self, skill: &Definition) -> bool {
        let Reference { name, via, span } = &self.reference;
        if *via != Via::Slash {
            return false;
        }
        if let Some(winner) = self.resolution.winner() {
            return winner.is(skill) || is_same_name(&self.resolution.name, &skill.name);
        }
        self.resolution.is_only_in_claude_code()
            || is_claude_code_command(name)
            || !slash::is_invocation(skill.document.text(), span.clone())
    }

    /// The key that all uses of one name share.
    fn key(&self) -> IndexKey {
        IndexKey::new(self.resolution.namespace, &self.resolution.qualified())
    }
}

impl Linked {
    /// The flow that is declared for `skill`: by the project, else the user, else its package.
    pub(crate) fn flow_of(&self, skill: &Definition) -> Option<&Flow> {
        if skill.kind == Kind::Agent {
            return None;
        }

        let mut manifests = vec![&self.layer(Scope::Project).manifest];
        if skill.scope == Scope::User {
            manifests.push(&self.layer(Scope::User).manifest);
        }
        let mut keys = vec![skill.qualified(), skill.name.clone()];
        if let Some(home) = self.home_of(skill) {
            manifests.push(home.package.manifest());
            keys.extend(renamed::former_keys(
                &home.package,
                skill.kind.namespace(),
                &skill.name,
            ));
        }

        for manifest in manifests {
            for key in &keys {
                if let Some((_, flow)) = by_name(&manifest.flows, key) {
                    return Some(flow);
                }
            }
        }
        None
    }

    /// Each agent's name that `step` declares, with what it means to the package `from`.
    ///
    /// An agent that the step has already is not added again beside another.
    pub(crate) fn resolve_step<'s>(
        &self,
        step: &'s StepDeclaration,
        from: Option<&Member>,
    ) -> Vec<(&'s str, Resolution)> {
        let mut agents = Vec::new();
        let mut seen = BTreeSet::new();
        for name in step.all_agents() {
            let resolution = self.resolve(Namespace::Agents, name, from);
            seen.extend(resolution.winner().map(|winner| DefinitionId::of(winner)));
            agents.push((name.as_str(), resolution));
        }

        for (_, resolution) in &mut agents {
            resolution.beside.retain(|added| {
                let agent = added.winner();
                agent.is_none_or(|agent| seen.insert(DefinitionId::of(agent)))
            });
        }
        agents
    }

    /// Every reference that `definition` makes, once for each place where it makes it.
    pub(crate) fn uses(&self, definition: &Definition) -> Vec<Use> {
        let mut references = reference::references(definition);
        if let Some(flow) = self.flow_of(definition) {
            for agent in flow.steps.values().flat_map(StepDeclaration::all_agents) {
                references.push(Reference::to(agent, Via::Step, definition));
            }
        }
        references.extend(self.slot_references(definition));

        let home = self.home_of(definition);
        let mut uses = Vec::new();
        for reference in references {
            uses.push(Use {
                resolution: self.resolve(reference.namespace(), &reference.name, home),
                reference,
            });
        }
        uses.retain(|used| !used.is_discovery_marker() && !used.is_idle_slash(definition));
        uses.retain(|used| !used.reference.is_in_code(definition));
        uses
    }

    /// Each name that `definition` uses, once, by its surest reference, in the order of the text.
    pub(crate) fn distinct_uses(&self, definition: &Definition) -> Vec<Use> {
        let mut uses = self.uses(definition);
        uses.sort_by_cached_key(|used| (used.key(), used.reference.via));
        uses.dedup_by_key(|used| used.key());
        uses.sort_by_key(|used| used.reference.span.start);
        uses
    }

    /// The skills of installed packages that `definition` names as `PACKAGE:NAME`, and uses in no
    /// surer way.
    ///
    /// They are not among its [`Self::uses`], so that no installed file and no run depends on them.
    pub(crate) fn named_skills(&self, definition: &Definition) -> Vec<Use> {
        let mut named = Vec::new();
        for reference in reference::qualified_names(definition) {
            if !self.is_skill_of_package(&reference.name)
                || is_same_name(&reference.name, &definition.qualified())
                || slash::is_negated(definition.document.text(), reference.span.clone())
                || reference.is_in_code(definition)
            {
                continue;
            }
            let home = self.home_of(definition);
            let resolution = self.resolve(Namespace::Skills, &reference.name, home);
            if !resolution.is_won_by(definition) {
                named.push(Use {
                    reference,
                    resolution,
                });
            }
        }

        if !named.is_empty() {
            let mut seen: BTreeSet<_> = self.uses(definition).iter().map(Use::key).collect();
            named.retain(|used| seen.insert(used.key()));
        }
        named
    }

    /// The agents of its own package, disabled or not, that `skill` names in any wording, and uses
    /// in no surer way. A name with no hyphen is too often an ordinary word, and does not count.
    ///
    /// They are not among its [`Self::uses`], so that no installed file and no run depends on them.
    pub(crate) fn named_agents(&self, skill: &Definition) -> Vec<Use> {
        let Some(home) = self.home_of(skill) else {
            return Vec::new();
        };
        if skill.kind == Kind::Agent {
            return Vec::new();
        }

        let package = &home.package;
        let mut named = Vec::new();
        for agent in package.of_kind(Kind::Agent) {
            if !agent.name.contains('-') || !skill.document.body().contains(&agent.name) {
                continue;
            }
            let Some(span) = reference::spelling_of(&agent.name, skill) else {
                continue;
            };
            let is_also_a_skill = package
                .definitions
                .iter()
                .any(|other| other.kind != Kind::Agent && is_same_name(&other.name, &agent.name));
            if is_also_a_skill
                || !lean::takes(package, agent)
                || slash::is_negated(skill.document.text(), span.clone())
            {
                continue;
            }
            named.push(Use {
                reference: Reference {
                    name: agent.name.clone(),
                    via: Via::Likely,
                    span,
                },
                resolution: self.resolve(Namespace::Agents, &agent.name, Some(home)),
            });
        }

        if !named.is_empty() {
            let mut seen: BTreeSet<_> = self.uses(skill).iter().map(Use::key).collect();
            named.retain(|used| seen.insert(used.key()));
            named.sort_by_key(|used| used.reference.span.start);
        }
        named
    }

    /// Whether `qualified` is a skill or a command that its package installs unless it is disabled,
    /// and is not an agent's name too.
    fn is_skill_of_package(&self, qualified: &str) -> bool {
        let QualifiedName { package, name } = QualifiedName::parse(qualified);
        let Some(member) = package.and_then(|package| self.member(package)) else {
            return false;
        };
        let mut namesakes: Vec<_> = member.package.definitions.iter().collect();
        namesakes.retain(|found| is_same_name(&found.name, name));
        namesakes.iter().all(|found| found.kind != Kind::Agent)
            && namesakes
                .iter()
                .any(|found| lean::takes(&member.package, found))
    }

    /// The skills that `agent` starts with, less those that nothing provides.
    pub(crate) fn preloaded_skills(&self, agent: &Definition) -> Vec<Arc<Definition>> {
        // Most agents preload nothing, and their text need not be searched.
        if agent.agent().skills.is_empty() {
            return Vec::new();
        }
        self.distinct_uses(agent)
            .iter()
            .filter(|used| used.reference.via == Via::Preload)
            .filter_map(|used| used.resolution.winner().cloned())
            .collect()
    }

    /// `start`, and every definition that it calls directly or through others.
    ///
    /// A `/name` is not followed, since it is as often advice for the user. Such a skill is checked
    /// when it is called.
    pub(crate) fn reach(&self, start: &Arc<Definition>) -> Vec<Arc<Definition>> {
        let mut reached = vec![start.clone()];
        let mut seen = BTreeSet::from([DefinitionId::of(start)]);
        let mut next = 0;
        while next < reached.len() {
            for used in self.uses(&reached[next]) {
                if used.reference.via == Via::Slash {
                    continue;
                }
                for started in used.resolution.started() {
                    if seen.insert(DefinitionId::of(started)) {
                        reached.push(started.clone());
                    }
                }
            }
            next += 1;
        }
        reached
    }

    /// What the agents of its own package that `definition` spells, in whatever wording, resolve to.
    pub(crate) fn agents_named_in(&self, definition: &Definition) -> Vec<Arc<Definition>> {
        let Some(home) = self.home_of(definition) else {
            return Vec::new();
        };

        let mut named = Vec::new();
        for agent in home.definitions() {
            if agent.kind != Kind::Agent {
                continue;
            }
            let reference = Reference::to(&agent.name, Via::Likely, definition);
            if !reference.span.is_empty() {
                let resolution = self.resolve(reference.namespace(), &agent.name, Some(home));
                named.extend(resolution.started().cloned());
            }
        }
        named
    }

    /// A reference to each slot that `skill` uses. Its forked agent has a reference already.
    fn slot_references(&self, skill: &Definition) -> Vec<Reference> {
        if skill.kind == Kind::Agent {
            return Vec::new();
        }
        let home = self.home_of(skill);
        let slots = match home {
            Some(home) => &home.slots,
            None => &self.layer(skill.scope).manifest.slots,
        };

        let mut references = Vec::new();
        for slot in slots.keys() {
            let is_forked_agent = skill.skill().fork_agent.as_ref() == Some(slot);
            let is_used = mentions_slot(skill, slot)
                || home.is_some_and(|home| home.assigns_slot_to(slot, skill));
            if is_used && !is_forked_agent {
                references.push(Reference::to(slot, Via::Slot, skill));
            }
        }
        references
    }
}
