//! Where a rule is written in a manifest, so that a diagnostic can show its line.

use std::ops::Range;

use toml::Spanned;
use toml::de::{DeTable, DeValue};

use crate::base::diagnostic::Location;

/// The text of a manifest, kept so that a rule can be found in it again.
#[derive(Clone, Default)]
pub(crate) struct ManifestSource {
    /// Its path as messages show it.
    pub(crate) path: String,
    pub(crate) text: String,
}

impl ManifestSource {
    /// Finds where `key` is written in the top-level `table`.
    pub(crate) fn key(&self, table: &str, key: &str) -> Option<Location> {
        let (span, _) = self.entry(table, key)?;
        Some(self.location(span))
    }

    /// Finds where the override of `name` names `target`.
    pub(crate) fn override_target(&self, name: &str, target: &str) -> Option<Location> {
        let (_, rule) = self.entry("overrides", name)?;
        match rule.get_ref().as_array() {
            Some(arms) => self.first_string(
                arms.iter().filter_map(|arm| arm.get_ref().get("use")),
                target,
            ),
            None => self.first_string([&rule], target),
        }
    }

    /// Finds where `disable` lists `name`.
    pub(crate) fn disabled(&self, name: &str) -> Option<Location> {
        let (_, list) = self.entry("project", "disable")?;
        self.first_string(list.get_ref().as_array()?.iter(), name)
    }

    /// Returns the span of `key` in the top-level `table`, and its value.
    fn entry(&self, table: &str, key: &str) -> Option<(Range<usize>, Spanned<DeValue<'_>>)> {
        let document = DeTable::parse(&self.text).ok()?;
        let table = document.get_ref().get(table)?.get_ref().as_table()?;
        let (key, value) = table.get_key_value(key)?;
        Some((key.span(), value.clone()))
    }

    /// Finds the first of `values` that is the string `wanted`.
    fn first_string<'a>(
        &self,
        values: impl IntoIterator<Item = &'a Spanned<DeValue<'a>>>,
        wanted: &str,
    ) -> Option<Location> {
        let found = values
            .into_iter()
            .find(|value| value.get_ref().as_str() == Some(wanted))?;
        Some(self.location(found.span()))
    }

    /// Returns the location of `span`, less any quotes around it.
    fn location(&self, span: Range<usize>) -> Location {
        let written = &self.text[span.clone()];
        let quotes = written.len() - written.trim_start_matches(['"', '\'']).len();
        Location::new(
            &self.path,
            &self.text,
            span.start + quotes..span.end - quotes,
        )
    }
}
