//! A package as part of a link.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use super::index::{DefinitionIndex, IndexKey, by_name};
use super::inputs::LinkInputs;
use crate::base::name::{NameKey, PackageName, QualifiedName, Scope, is_same_name};
use crate::formats::definition::reference::{Reference, Via};
use crate::formats::definition::{Definition, Kind, Namespace};
use crate::formats::manifest::Manifest;
use crate::formats::manifest::rules::Slot;
use crate::formats::package::rules::{self, RuleFile};
use crate::formats::package::{Package, lean, renamed};

/// A package in a link: without what is disabled, and with the slots that anyone declares for it.
#[derive(Clone)]
pub(crate) struct Member {
    pub(crate) package: Arc<Package>,
    pub(crate) slots: BTreeMap<String, Slot>,
    /// Its rules that are not disabled.
    pub(crate) rules: Vec<RuleFile>,
    /// The slots that none of its skills mentions.
    unmentioned_slots: BTreeSet<String>,
    index: DefinitionIndex,
}

impl Member {
    /// Applies the manifests of `inputs` to `package`.
    pub(super) fn new(package: &Arc<Package>, inputs: &LinkInputs) -> Self {
        // The user's manifest has no say over a project's package. The project's has the last word.
        let mut manifests = Vec::new();
        if package.scope == Scope::User {
            manifests.push(&inputs.user.manifest);
        }
        manifests.push(&inputs.project.manifest);

        let index = DefinitionIndex::new(enabled_definitions(package, &manifests));
        let slots = declared_slots(package, &index, &manifests);
        let unmentioned_slots = slots
            .keys()
            .filter(|slot| !is_mentioned(slot, &index))
            .cloned()
            .collect();
        Self {
            package: package.clone(),
            slots,
            rules: enabled_rules(package, &manifests),
            unmentioned_slots,
            index,
        }
    }

    /// The name that the package is installed under.
    pub(crate) fn name(&self) -> &PackageName {
        &self.package.name
    }

    /// Its definitions that are enabled and can be read.
    pub(crate) fn definitions(&self) -> impl Iterator<Item = &Arc<Definition>> {
        self.index.readable().iter()
    }

    /// An estimate of the tokens that its rules add to every conversation.
    pub(crate) fn rule_tokens(&self) -> usize {
        self.rules.iter().map(RuleFile::tokens).sum()
    }

    /// Its enabled definitions whose files cannot be read.
    pub(super) fn unreadable(&self) -> &[Arc<Definition>] {
        self.index.unreadable()
    }

    /// Its enabled definition of `name`, readable or not.
    pub(crate) fn get(&self, namespace: Namespace, name: &str) -> Option<&Arc<Definition>> {
        self.index.get(namespace, name)
    }

    /// Its enabled definition that was once called `old`.
    pub(super) fn get_renamed(&self, namespace: Namespace, old: &str) -> Option<&Arc<Definition>> {
        for new in self.package.manifest().renamed.values() {
            let former = renamed::former_names(&self.package, namespace, new);
            if former.iter().any(|name| is_same_name(name, old))
                && let Some(definition) = self.get(namespace, new)
            {
                return Some(definition);
            }
        }
        None
    }

    /// Whether it defines `name` or has a slot for it.
    pub(crate) fn provides(&self, namespace: Namespace, name: &str) -> bool {
        self.get(namespace, name).is_some()
            || (namespace == Namespace::Agents && by_name(&self.slots, name).is_some())
    }

    /// The key of every name that it provides.
    pub(super) fn provided_keys(&self) -> BTreeSet<IndexKey> {
        let mut keys: BTreeSet<_> = self.index.keys().cloned().collect();
        for slot in self.slots.keys() {
            keys.insert(IndexKey::new(Namespace::Agents, slot));
        }
        keys
    }

    /// Whether its manifest lists `other` as a dependency.
    pub(super) fn depends_on(&self, other: &Self) -> bool {
        let dependencies = &self.package.manifest().dependencies;
        dependencies.contains_key(other.name())
    }

    /// Whether `skill` is taken to use `slot` because no skill mentions it.
    ///
    /// Such a slot belongs to the package's entry or, if there is none, to all of its skills.
    pub(super) fn assigns_slot_to(&self, slot: &str, skill: &Definition) -> bool {
        self.unmentioned_slots.contains(slot)
            && self.package.entry().is_none_or(|entry| entry == skill.name)
    }
}

/// Whether `definition` is a skill or a command whose text has the name of `slot`.
pub(super) fn mentions_slot(definition: &Definition, slot: &str) -> bool {
    definition.kind != Kind::Agent && !Reference::to(slot, Via::Slot, definition).span.is_empty()
}

fn is_mentioned(slot: &str, index: &DefinitionIndex) -> bool {
    let definitions = index.readable();
    definitions.iter().any(|skill| mentions_slot(skill, slot))
}

/// The definitions of `package`, readable or not, that are taken and that none of `manifests` disables.
fn enabled_definitions(package: &Package, manifests: &[&Manifest]) -> Vec<Arc<Definition>> {
    let mut definitions = [&package.definitions[..], &package.unreadable[..]].concat();
    definitions.retain(|definition| lean::takes(package, definition));
    let disabled: BTreeSet<_> = manifests
        .iter()
        .flat_map(|manifest| &manifest.project.disable)
        .map(|name| NameKey::new(name))
        .collect();

    if !disabled.is_empty() {
        definitions.retain(|definition| {
            let name = &definition.name;
            let mut keys = renamed::former_keys(package, definition.kind.namespace(), name);
            keys.extend([name.clone(), definition.qualified()]);
            !keys.iter().any(|key| disabled.contains(&NameKey::new(key)))
        });
    }
    definitions
}

/// The rules of `package` that none of `manifests` disables.
fn enabled_rules(package: &Package, manifests: &[&Manifest]) -> Vec<RuleFile> {
    let mut enabled = rules::all(package);
    for key in manifests
        .iter()
        .flat_map(|manifest| &manifest.project.disable)
    {
        enabled.retain(|rule| !rule.is_named(package, key));
    }
    enabled
}

/// The package's own slots, and those that `manifests` declare for it.
///
/// A key `PACKAGE:NAME` replaces the package's own slot. A bare key adds a slot to each package
/// that mentions the name and has no such slot.
fn declared_slots(
    package: &Package,
    index: &DefinitionIndex,
    manifests: &[&Manifest],
) -> BTreeMap<String, Slot> {
    let mut slots = package.manifest().slots.clone();
    for (key, slot) in manifests.iter().flat_map(|manifest| &manifest.slots) {
        let written = QualifiedName::parse(key);
        if let Some(owner) = written.package {
            if owner == package.name.as_str() {
                slots.insert(written.name.to_owned(), slot.clone());
            }
        } else if !slots.contains_key(key) && is_mentioned(key, index) {
            slots.insert(key.clone(), slot.clone());
        }
    }
    slots
}
