//! The linker: which definition each name means, and why. Values in, values out; no I/O.

mod client;
mod discover;
pub(crate) mod graph;
mod index;
pub(crate) mod lint;
mod listing;
mod names;
mod patch;
pub(crate) mod problem;
mod protect;
pub(crate) mod resolution;
mod resolve;
#[cfg(test)]
mod tests;
pub(crate) mod uses;

use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;

use self::index::DefinitionIndex;
use self::resolution::Resolution;
use crate::base::diagnostic::Location;
use crate::base::language::Language;
use crate::base::name::{NameKey, PackageName, QualifiedName, Scope, is_same_name};
use crate::base::path::RelPath;
use crate::formats::definition::document::Document;
use crate::formats::definition::{Definition, Home, Kind, Namespace};
use crate::formats::manifest::Manifest;
use crate::formats::manifest::rules::Slot;
use crate::formats::manifest::source::ManifestSource;
use crate::formats::package::Package;

/// All that one scope brings to a link.
#[derive(Clone, Default)]
pub(crate) struct Layer {
    pub(crate) manifest: Manifest,
    pub(crate) source: ManifestSource,
    /// Its Claude Code folder, as a prompt should name it.
    pub(crate) claude_dir: String,
    /// Its own definitions, those that cannot be read included.
    pub(crate) own: Vec<Arc<Definition>>,
    pub(crate) packages: Vec<Arc<Package>>,
    /// The files that its patches name.
    pub(crate) patch_texts: BTreeMap<RelPath, String>,
}

impl Layer {
    /// Where the manifest gives `setting` under `[project]`.
    pub(crate) fn locate(&self, setting: &str) -> Option<Location> {
        self.source.key("project", setting)
    }
}

#[derive(Clone, Default)]
pub(crate) struct Inputs {
    pub(crate) managed: Vec<Arc<Definition>>,
    pub(crate) project: Layer,
    pub(crate) user: Layer,
    /// From `run --override`.
    pub(crate) run_overrides: BTreeMap<String, String>,
}

/// What conditions are judged against.
#[derive(Clone, Debug, Default)]
pub(crate) struct Facts {
    pub(crate) language: Option<Language>,
    /// `None` at install time, when no condition on the branch holds.
    pub(crate) changes: Option<Changes>,
}

/// The branch's changes against its merge base.
#[derive(Clone, Debug, Default, serde::Serialize, serde::Deserialize)]
pub(crate) struct Changes {
    pub(crate) files: Vec<String>,
    pub(crate) language: Option<Language>,
}

/// A package as linked: less what is disabled, and with the slots that anyone declared for it.
#[derive(Clone)]
pub(crate) struct Member {
    pub(crate) package: Arc<Package>,
    pub(crate) slots: BTreeMap<String, Slot>,
    /// The slots that none of its skills names.
    unnamed_slots: Vec<String>,
    index: DefinitionIndex,
}

/// A project with every name settled, ready to run.
#[derive(Clone)]
pub struct Linked {
    pub(crate) inputs: Inputs,
    pub(crate) facts: Facts,
    managed: DefinitionIndex,
    project: DefinitionIndex,
    user: DefinitionIndex,
    builtin: DefinitionIndex,
    members: BTreeMap<PackageName, Member>,
    /// The packages that define, or have a slot for, each folded name.
    providers: BTreeMap<(Namespace, NameKey), Vec<PackageName>>,
}

/// One name that a package defines or has a slot for, and what it gets.
pub(crate) struct Binding<'a> {
    pub(crate) member: &'a Member,
    pub(crate) original: Option<&'a Arc<Definition>>,
    pub(crate) resolution: Resolution,
}

impl Linked {
    /// The facts start empty, because which of them are needed is known only now.
    pub(crate) fn new(inputs: Inputs) -> Self {
        let mut members = BTreeMap::new();
        // The project's come second, so that they replace the user's of the same name.
        for package in inputs.user.packages.iter().chain(&inputs.project.packages) {
            members.insert(package.name.clone(), Member::new(package, &inputs));
        }
        let mut providers = BTreeMap::<_, Vec<_>>::new();
        for (name, member) in &members {
            let slots = member
                .slots
                .keys()
                .map(|slot| (Namespace::Agents, NameKey::new(slot)));
            for key in member
                .index
                .keys()
                .cloned()
                .chain(slots)
                .collect::<std::collections::BTreeSet<_>>()
            {
                providers.entry(key).or_default().push(name.clone());
            }
        }
        Self {
            managed: DefinitionIndex::new(inputs.managed.clone()),
            project: DefinitionIndex::new(inputs.project.own.clone()),
            user: DefinitionIndex::new(inputs.user.own.clone()),
            builtin: DefinitionIndex::new(builtin_agents()),
            facts: Facts::default(),
            members,
            providers,
            inputs,
        }
    }

    pub(crate) fn layer(&self, scope: Scope) -> &Layer {
        if scope == Scope::User {
            &self.inputs.user
        } else {
            &self.inputs.project
        }
    }

    pub(crate) fn members(&self) -> impl Iterator<Item = &Member> {
        self.members.values()
    }

    pub(crate) fn member(&self, name: &str) -> Option<&Member> {
        self.members.get(name).or_else(|| {
            self.members()
                .find(|member| is_same_name(member.name().as_str(), name))
        })
    }

    /// The definitions that belong to no package, strongest scope first.
    pub(crate) fn loose(&self) -> impl Iterator<Item = &Arc<Definition>> {
        [&self.managed, &self.project, &self.user, &self.builtin]
            .into_iter()
            .flat_map(DefinitionIndex::iter)
    }

    /// Every definition that is not disabled.
    pub(crate) fn definitions(&self) -> impl Iterator<Item = &Arc<Definition>> {
        self.loose()
            .chain(self.members().flat_map(Member::definitions))
    }

    /// The definitions of every scope that are left out because their files cannot be read.
    pub(crate) fn unreadable(&self) -> impl Iterator<Item = &Arc<Definition>> {
        let packages = self.members().map(|member| &member.index);
        [&self.managed, &self.project, &self.user]
            .into_iter()
            .chain(packages)
            .flat_map(DefinitionIndex::unreadable)
    }

    /// The definition of `name` that `scope` itself holds.
    pub(crate) fn own(
        &self,
        scope: Scope,
        space: Namespace,
        name: &str,
    ) -> Option<&Arc<Definition>> {
        match scope {
            Scope::Managed => &self.managed,
            Scope::Project => &self.project,
            Scope::User => &self.user,
            Scope::Builtin => &self.builtin,
        }
        .get(space, name)
    }

    /// What each name of `member` gets. That of an unreadable file counts only if another definition has it.
    pub(crate) fn bindings_of<'a>(
        &'a self,
        member: &'a Member,
    ) -> impl Iterator<Item = Binding<'a>> {
        let holds_its_name = |it: &&Arc<Definition>| {
            member
                .get(it.kind.namespace(), &it.name)
                .is_some_and(|holder| holder.is(it))
        };
        let originals = member
            .definitions()
            .chain(member.index.unreadable().filter(holds_its_name));
        let defined =
            originals.map(|original| (original.kind.namespace(), &original.name, Some(original)));
        let empty = member
            .slots
            .keys()
            .filter(|slot| member.get(Namespace::Agents, slot).is_none());

        let names = defined.chain(empty.map(|slot| (Namespace::Agents, slot, None)));
        let bindings = names.map(move |(space, name, original)| Binding {
            member,
            original,
            resolution: self.resolve_as(space, name, member),
        });
        bindings.filter(|it| {
            it.original.is_none_or(|it| it.is_readable()) || it.resolution.winner().is_some()
        })
    }

    pub(crate) fn bindings(&self) -> impl Iterator<Item = Binding<'_>> {
        self.members().flat_map(|member| self.bindings_of(member))
    }

    fn arms(&self) -> impl Iterator<Item = &crate::formats::manifest::rules::Arm> {
        [&self.inputs.project, &self.inputs.user]
            .into_iter()
            .flat_map(|layer| layer.manifest.overrides.values())
            .flat_map(|rule| &rule.0)
    }

    /// Whether any rule reads the project's language.
    pub(crate) fn reads_language(&self) -> bool {
        let slots = self
            .members()
            .flat_map(|member| member.slots.values())
            .chain(self.inputs.project.manifest.slots.values());
        self.arms().any(|arm| arm.when.language.is_some())
            || slots
                .filter_map(|slot| slot.discover.as_deref())
                .any(|skill| self.listing_agents(skill).len() > 1)
    }

    /// The same, counting agents that a skill may search for by itself, which no file depends on.
    pub(crate) fn may_read_language(&self) -> bool {
        self.reads_language()
            || self
                .project
                .iter()
                .filter(|agent| !agent.agent().skills.is_empty())
                .count()
                > 1
    }

    /// Whether any rule reads the branch's changes.
    pub(crate) fn reads_changes(&self) -> bool {
        self.arms().any(|arm| arm.when.reads_changes())
    }
}

impl fmt::Debug for Linked {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Linked")
            .field("packages", &self.members.keys())
            .finish_non_exhaustive()
    }
}

impl Member {
    fn new(package: &Arc<Package>, inputs: &Inputs) -> Self {
        let user = (package.scope == Scope::User).then_some(&inputs.user.manifest);
        let manifests = || user.into_iter().chain([&inputs.project.manifest]);
        let disabled: Vec<_> = manifests()
            .flat_map(|manifest| &manifest.project.disable)
            .map(|name| NameKey::new(name))
            .collect();
        let enabled = |it: &&Arc<Definition>| {
            disabled.is_empty()
                || !disabled.contains(&NameKey::new(&it.name))
                    && !disabled.contains(&NameKey::new(&it.qualified()))
        };
        let index = DefinitionIndex::new(
            package
                .definitions
                .iter()
                .chain(&package.unreadable)
                .filter(enabled)
                .cloned(),
        );

        let is_named = |slot: &str| index.iter().any(|it| uses::names_slot(it, slot));
        let mut slots = package.manifest().slots.clone();
        for (key, slot) in manifests().flat_map(|manifest| &manifest.slots) {
            let QualifiedName {
                package: owner,
                name,
            } = QualifiedName::parse(key);
            match owner {
                Some(owner) if owner == package.name.as_str() => {
                    slots.insert(name.to_owned(), slot.clone());
                }
                None if is_named(key) => {
                    slots.entry(key.clone()).or_insert_with(|| slot.clone());
                }
                _ => {}
            }
        }
        let unnamed_slots = slots
            .keys()
            .filter(|slot| !is_named(slot))
            .cloned()
            .collect();
        Self {
            package: package.clone(),
            slots,
            unnamed_slots,
            index,
        }
    }

    pub(crate) fn name(&self) -> &PackageName {
        &self.package.name
    }

    pub(crate) fn definitions(&self) -> impl Iterator<Item = &Arc<Definition>> {
        self.index.iter()
    }

    pub(crate) fn get(&self, space: Namespace, name: &str) -> Option<&Arc<Definition>> {
        self.index.get(space, name)
    }

    /// Whether it defines `name` or has a slot for it.
    pub(crate) fn provides(&self, space: Namespace, name: &str) -> bool {
        self.get(space, name).is_some()
            || space == Namespace::Agents && by_name(&self.slots, name).is_some()
    }
}

/// The entry of `table` whose key is `name`, compared as Claude Code compares names.
pub(crate) fn by_name<'a, T>(
    table: &'a BTreeMap<String, T>,
    name: &str,
) -> Option<(&'a String, &'a T)> {
    table
        .get_key_value(name)
        .or_else(|| table.iter().find(|(key, _)| is_same_name(key, name)))
}

fn builtin_agents() -> [Arc<Definition>; 3] {
    [
        (
            "general-purpose",
            include_str!("builtin/general-purpose.md"),
        ),
        ("Explore", include_str!("builtin/Explore.md")),
        ("Plan", include_str!("builtin/Plan.md")),
    ]
    .map(|(name, text)| {
        Arc::new(Definition {
            kind: Kind::Agent,
            name: name.to_owned(),
            scope: Scope::Builtin,
            home: Home::Builtin,
            shown: format!("builtin/{name}"),
            document: Document::from_text(crate::base::text::lf(text).into_owned()),
        })
    })
}
