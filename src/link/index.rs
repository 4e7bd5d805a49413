//! Definitions indexed by name, as loosely as Claude Code matches them.

use std::collections::BTreeMap;
use std::sync::Arc;

use crate::base::name::NameKey;
use crate::formats::definition::{Definition, Namespace};

#[derive(Clone, Default)]
pub(super) struct DefinitionIndex {
    all: Vec<Arc<Definition>>,
    /// These hold their names, so that no weaker definition takes one in silence.
    unreadable: Vec<Arc<Definition>>,
    by_name: BTreeMap<(Namespace, NameKey), Vec<Arc<Definition>>>,
}

impl DefinitionIndex {
    /// The order of `definitions` decides nothing.
    pub(super) fn new(definitions: impl IntoIterator<Item = Arc<Definition>>) -> Self {
        let mut all: Vec<_> = definitions.into_iter().collect();
        // A skill beats a command of its name, and a file that bears its name beats one that does not.
        all.sort_by_cached_key(|it| {
            (
                it.kind,
                it.name.clone(),
                !it.shown.ends_with(&format!("/{}.md", it.name)),
                it.shown.clone(),
            )
        });
        let mut by_name = BTreeMap::<_, Vec<_>>::new();
        let names = all.iter().map(|it| (it.name.clone(), it));
        for (name, definition) in names.chain(all.iter().filter_map(|it| Some((it.alias()?, it)))) {
            by_name
                .entry((definition.kind.namespace(), NameKey::new(&name)))
                .or_default()
                .push(definition.clone());
        }
        let (all, unreadable) = all.into_iter().partition(|it| it.is_readable());
        Self {
            all,
            unreadable,
            by_name,
        }
    }

    /// The definition that holds `name`, readable or not.
    pub(super) fn get(&self, space: Namespace, name: &str) -> Option<&Arc<Definition>> {
        let alike = self.by_name.get(&(space, NameKey::new(name)))?;
        alike
            .iter()
            .find(|definition| definition.name == name)
            .or(alike.first())
    }

    /// The definitions that can be used.
    pub(super) fn iter(&self) -> impl Iterator<Item = &Arc<Definition>> {
        self.all.iter()
    }

    /// The definitions whose files cannot be read.
    pub(super) fn unreadable(&self) -> impl Iterator<Item = &Arc<Definition>> {
        self.unreadable.iter()
    }

    /// Each name that finds something, folded.
    pub(super) fn keys(&self) -> impl Iterator<Item = &(Namespace, NameKey)> {
        self.by_name.keys()
    }
}
