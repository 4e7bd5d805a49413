//! A table whose keys are names, and which finds them however loosely they are spelled.

use std::collections::{BTreeMap, btree_map};
use std::fmt;
use std::ops::Deref;

use serde::{Deserialize, Deserializer};

use super::name::NameKey;

/// A map from names as they are written, with an index of their loose spellings. It never changes.
#[derive(Clone)]
pub(crate) struct NameTable<T> {
    entries: BTreeMap<String, T>,
    /// The first of the keys that are spellings of each name.
    spellings: BTreeMap<NameKey, String>,
}

impl<T> NameTable<T> {
    /// Returns the entry for `name`, with its key as written. An exact spelling beats a loose one.
    pub(crate) fn by_name(&self, name: &str) -> Option<(&String, &T)> {
        if self.entries.is_empty() {
            return None;
        }
        if let Some(exact) = self.entries.get_key_value(name) {
            return Some(exact);
        }
        let written = self.spellings.get(&NameKey::new(name))?;
        self.entries.get_key_value(written)
    }

    /// Returns the entries, as a map that can be changed.
    pub(crate) fn into_map(self) -> BTreeMap<String, T> {
        self.entries
    }
}

impl<T> From<BTreeMap<String, T>> for NameTable<T> {
    fn from(entries: BTreeMap<String, T>) -> Self {
        let mut spellings = BTreeMap::new();
        for written in entries.keys() {
            let key = NameKey::new(written);
            spellings.entry(key).or_insert_with(|| written.clone());
        }
        Self { entries, spellings }
    }
}

impl<T> Default for NameTable<T> {
    fn default() -> Self {
        BTreeMap::new().into()
    }
}

impl<T> Deref for NameTable<T> {
    type Target = BTreeMap<String, T>;

    fn deref(&self) -> &Self::Target {
        &self.entries
    }
}

impl<'a, T> IntoIterator for &'a NameTable<T> {
    type Item = (&'a String, &'a T);
    type IntoIter = btree_map::Iter<'a, String, T>;

    fn into_iter(self) -> Self::IntoIter {
        self.entries.iter()
    }
}

impl<T: fmt::Debug> fmt::Debug for NameTable<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.entries.fmt(f)
    }
}

impl<'de, T: Deserialize<'de>> Deserialize<'de> for NameTable<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        BTreeMap::<String, T>::deserialize(deserializer).map(Self::from)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_exact_spelling_wins_and_then_the_first_loose_one() {
        let entries = [("A_B".to_owned(), 1), ("a-b".to_owned(), 2)];
        let table = NameTable::from(BTreeMap::from(entries));
        for (name, expected) in [("a-b", Some(2)), ("ab", Some(1)), ("ac", None)] {
            assert_eq!(table.by_name(name).map(|(_, value)| *value), expected);
        }
    }
}
