//! One plain name for each winner, since the portable hosts have no `PACKAGE:` prefixes.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use crate::base::name::{Scope, slug};
use crate::formats::definition::{Definition, Kind, Namespace};
use crate::host::file_name::free_name;
use crate::link::{Linked, Resolution};

/// The names that the skills and agents of one scope are installed under.
pub(in crate::host) struct FlatNames {
    agents: NameTable,
    skills: NameTable,
}

impl FlatNames {
    /// Names every winner of `scope`.
    pub(in crate::host) fn new(linked: &Linked, scope: Scope) -> Self {
        let mut resolutions = Vec::new();
        for binding in linked.bindings() {
            // These hosts have no commands.
            let is_command = binding
                .original
                .is_some_and(|original| original.kind == Kind::Command);
            if !is_command {
                resolutions.push(binding.resolution.clone());
            }
        }
        for name in linked.layer(scope).manifest.overrides.keys() {
            resolutions.push(linked.resolve(Namespace::Agents, name, None));
        }

        let (agents, skills): (Vec<_>, Vec<_>) = resolutions
            .into_iter()
            .partition(|resolution| resolution.namespace == Namespace::Agents);
        let mut names = Self {
            agents: NameTable::new(linked, &agents),
            skills: NameTable::new(linked, &skills),
        };

        // These come last, so that adding one never renames a package's definition.
        for own in linked.own_definitions(Scope::Project) {
            let resolution = linked.resolve(own.kind.namespace(), &own.name, None);
            match own.kind {
                Kind::Agent => names.agents.add_own(linked, &resolution),
                Kind::Skill => names.skills.add_own(linked, &resolution),
                Kind::Command => {}
            }
        }
        names
    }

    /// Whether `name` is installed only because the project has a definition of its own.
    pub(super) fn is_own_copy(&self, namespace: Namespace, name: &str) -> bool {
        self.table(namespace).own_copies.contains(name)
    }

    fn table(&self, namespace: Namespace) -> &NameTable {
        match namespace {
            Namespace::Agents => &self.agents,
            Namespace::Skills => &self.skills,
        }
    }

    /// The agents to install, by plain name.
    pub(in crate::host) fn agents(&self) -> &BTreeMap<String, Arc<Definition>> {
        &self.agents.winners
    }

    /// The skills to install, by plain name.
    pub(in crate::host) fn skills(&self) -> &BTreeMap<String, Arc<Definition>> {
        &self.skills.winners
    }

    /// The plain name that the winner of `resolution` is installed under, if it is installed.
    pub(super) fn name_of(&self, resolution: &Resolution) -> Option<String> {
        let table = self.table(resolution.namespace);
        let spellings = [
            resolution.qualified(),
            resolution.name.clone(),
            resolution.winner()?.qualified(),
        ];
        spellings
            .iter()
            .find_map(|spelling| table.plain_names.get(spelling).cloned())
    }
}

/// The plain names of one namespace.
#[derive(Default)]
struct NameTable {
    /// The definition under each plain name.
    winners: BTreeMap<String, Arc<Definition>>,
    /// The plain name for each qualified one.
    plain_names: BTreeMap<String, String>,
    /// The plain names that only the project's own definitions need.
    own_copies: BTreeSet<String>,
}

impl NameTable {
    /// A name loses its prefix, unless different definitions would then share it. Copies do share.
    fn new(linked: &Linked, resolutions: &[Resolution]) -> Self {
        let contested = contested_slugs(linked, resolutions);
        let mut table = Self::default();
        for resolution in resolutions {
            let Some(winner) = resolution.winner() else {
                continue;
            };
            let mut wanted = slug(&resolution.name);
            if contested.contains(&wanted) {
                wanted = slug(&resolution.qualified());
            }

            let name = table.free_name_for(linked, &wanted, winner);
            table
                .plain_names
                .insert(resolution.qualified(), name.clone());
            table.winners.entry(name).or_insert_with(|| winner.clone());
        }
        table
    }

    /// Adds the winner of a name that the project defines itself, unless it is there already.
    fn add_own(&mut self, linked: &Linked, resolution: &Resolution) {
        let Some(winner) = resolution.winner() else {
            return;
        };
        let name = self.free_name_for(linked, &slug(&resolution.name), winner);
        if !self.winners.contains_key(&name) {
            self.winners.insert(name.clone(), winner.clone());
            self.own_copies.insert(name.clone());
        }
        self.plain_names
            .entry(resolution.qualified())
            .or_insert(name);
    }

    /// `wanted`, or the next name that no definition but a copy of `winner` has.
    fn free_name_for(&self, linked: &Linked, wanted: &str, winner: &Definition) -> String {
        free_name(wanted, |name| {
            let holder = self.winners.get(name);
            holder.is_some_and(|holder| linked.content(holder) != linked.content(winner))
        })
    }
}

/// The slugs of those unprefixed names that stand for definitions with different content.
fn contested_slugs(linked: &Linked, resolutions: &[Resolution]) -> BTreeSet<String> {
    let mut contents = BTreeMap::<_, BTreeSet<_>>::new();
    for resolution in resolutions {
        if let Some(winner) = resolution.winner() {
            let same_slug = contents.entry(slug(&resolution.name)).or_default();
            same_slug.insert(linked.content(winner));
        }
    }
    contents.retain(|_, distinct| distinct.len() > 1);
    contents.into_keys().collect()
}
