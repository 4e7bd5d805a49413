//! Looking names up as loosely as Claude Code matches them.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::id::DefinitionId;
use crate::base::name::NameKey;
use crate::formats::definition::{Definition, Namespace};

/// A name in the form in which it is compared.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct IndexKey {
    namespace: Namespace,
    name: NameKey,
}

impl IndexKey {
    /// The key that every loose spelling of `name` shares.
    pub(super) fn new(namespace: Namespace, name: &str) -> Self {
        Self {
            namespace,
            name: NameKey::new(name),
        }
    }
}

/// The definitions of one scope or one package, by name.
#[derive(Clone, Default)]
pub(super) struct DefinitionIndex {
    readable: Vec<Arc<Definition>>,
    /// These still hold their names, so that no weaker definition takes one in silence.
    unreadable: Vec<Arc<Definition>>,
    /// The definitions that answer to each key, strongest first.
    by_key: BTreeMap<IndexKey, Vec<Arc<Definition>>>,
}

impl DefinitionIndex {
    /// Indexes `definitions`, whose order decides nothing.
    pub(super) fn new(definitions: impl IntoIterator<Item = Arc<Definition>>) -> Self {
        let mut all: Vec<_> = definitions.into_iter().collect();
        all.sort_by_cached_key(|definition| precedence(definition));

        // Aliases go in last, so that none beats a real name.
        let mut index = Self::default();
        for definition in &all {
            index.insert(&definition.name, definition);
        }
        for definition in &all {
            if let Some(alias) = definition.alias() {
                index.insert(&alias, definition);
            }
        }

        for definition in all {
            if definition.is_readable() {
                index.readable.push(definition);
            } else {
                index.unreadable.push(definition);
            }
        }
        index
    }

    fn insert(&mut self, name: &str, definition: &Arc<Definition>) {
        let key = IndexKey::new(definition.kind.namespace(), name);
        self.by_key.entry(key).or_default().push(definition.clone());
    }

    /// The definition that holds `name`, readable or not. An exact spelling beats a loose one.
    pub(super) fn get(&self, namespace: Namespace, name: &str) -> Option<&Arc<Definition>> {
        // Most scopes have no definitions of their own, and then the name need not be folded.
        if self.by_key.is_empty() {
            return None;
        }
        let candidates = self.by_key.get(&IndexKey::new(namespace, name))?;
        let exact = candidates.iter().find(|definition| definition.name == name);
        exact.or(candidates.first())
    }

    /// The definitions that can be used.
    pub(super) fn readable(&self) -> &[Arc<Definition>] {
        &self.readable
    }

    /// The definitions whose files cannot be read.
    pub(super) fn unreadable(&self) -> &[Arc<Definition>] {
        &self.unreadable
    }

    /// Every key that finds a definition.
    pub(super) fn keys(&self) -> impl Iterator<Item = &IndexKey> {
        self.by_key.keys()
    }
}

/// The sort key among definitions of one name, of which the least wins.
///
/// A skill beats a command, and a file that is named after its definition beats one that is not.
fn precedence(definition: &Definition) -> impl Ord + use<> {
    let id = DefinitionId::of(definition);
    let is_misnamed = !id.matches_file_name();
    (definition.kind, definition.name.clone(), is_misnamed, id)
}

/// The entry of a short `table` for `name`, with its key as written there. It may try every key.
pub(crate) fn by_name<'a, T>(
    table: &'a BTreeMap<String, T>,
    name: &str,
) -> Option<(&'a String, &'a T)> {
    if let Some(exact) = table.get_key_value(name) {
        return Some(exact);
    }
    if table.is_empty() {
        return None;
    }
    let wanted = NameKey::new(name);
    table.iter().find(|(key, _)| wanted.matches(key))
}
