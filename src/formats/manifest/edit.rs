//! Changing a manifest while keeping the user's comments, order and line endings.

use toml_edit::{Array, DocumentMut, InlineTable, Item, Value};

use super::dependency::{Dependency, Registry};
use super::flow::{Flow, StepDeclaration};
use super::range::Range;
use super::rules::{Arm, Override};
use super::{Manifest, toml_editing};
use crate::base::code::Code;
use crate::base::diagnostic::{Error, Result, bail};
use crate::base::name::PackageName;
use crate::base::text;

/// A manifest's text, open for editing.
#[derive(Clone)]
pub(crate) struct Editor {
    original: String,
    /// The manifest's path as messages show it.
    path: String,
    document: DocumentMut,
}

impl Editor {
    /// Opens `original`. It must be a valid manifest, so that an edit never builds on a misreading.
    pub(crate) fn new(original: String, path: String) -> Result<Self> {
        Manifest::parse(&original, &path)?;
        let document: DocumentMut = text::lf(&original)
            .parse()
            .map_err(|error| Error::caused(Code::InvalidFile, &path, &error))?;
        if let Some(key) = first_array_for_table(&document) {
            bail!(
                Code::InvalidFile,
                "in `{path}`, `{key}` is not a table";
                "correct it, then run the command again"
            );
        }

        Ok(Self {
            original,
            path,
            document,
        })
    }

    /// Returns the text with the edits so far, and with LF line endings.
    pub(crate) fn text(&self) -> String {
        self.document.to_string()
    }

    /// Reads the manifest with the edits so far.
    pub(crate) fn manifest(&self) -> Result<Manifest> {
        Manifest::parse(&self.text(), &self.path)
    }

    /// Returns the text to save, with the original's line endings, or `None` if nothing changed.
    pub(crate) fn changed(&self) -> Option<String> {
        let edited = self.text();
        if edited.trim_end() == text::lf(&self.original).trim_end() {
            return None;
        }
        Some(text::ending_like(&self.original, &edited))
    }

    /// Whether the top-level `table` has `key`.
    pub(crate) fn has(&self, table: &str, key: &str) -> bool {
        self.get(table, key).is_some()
    }

    /// Sets `key` in the table at `path`, which is made if need be.
    pub(crate) fn set(&mut self, path: &[&str], key: &str, value: Value) {
        toml_editing::set(&mut self.document, path, key, value);
    }

    /// Removes `key` from the table at `path`. The comments above it stay in the file.
    pub(crate) fn remove(&mut self, path: &[&str], key: &str) {
        toml_editing::remove(&mut self.document, path, key);
    }

    /// Adds or replaces a dependency. One that has a table of its own keeps it, with its comments.
    pub(crate) fn set_dependency(&mut self, name: &PackageName, dependency: &Dependency) {
        let name = name.as_str();
        let value = dependency.to_toml();
        let Some(old) = self.get("dependencies", name).and_then(Item::as_table) else {
            return self.set(&["dependencies"], name, value);
        };

        let new = match value {
            Value::InlineTable(table) => table,
            range => InlineTable::from_iter([("version", range)]),
        };
        let stale_keys: Vec<_> = old
            .iter()
            .map(|(key, _)| key.to_owned())
            .filter(|key| !new.contains_key(key))
            .collect();

        let path = ["dependencies", name];
        for (key, mut value) in new {
            value.decor_mut().clear();
            self.set(&path, &key, value);
        }
        for key in &stale_keys {
            self.remove(&path, key);
        }
    }

    /// Sets the range of the dependency `name`, and leaves the rest of its entry as it is written.
    pub(crate) fn set_range(&mut self, name: &PackageName, range: &Range) {
        let name = name.as_str();
        let value = range.to_string().into();
        if self
            .get("dependencies", name)
            .is_some_and(Item::is_table_like)
        {
            self.set(&["dependencies", name], "version", value);
        } else {
            self.set(&["dependencies"], name, value);
        }
    }

    /// Moves the entry `name` of `table` to `tag`, under whichever key it has its ref.
    pub(crate) fn set_tag(&mut self, table: &str, name: &str, tag: &str) {
        for key in ["ref", "tag", "rev"] {
            if self
                .get(table, name)
                .is_some_and(|entry| entry.get(key).is_some())
            {
                self.set(&[table, name], key, tag.into());
            }
        }
    }

    /// Adds or replaces a registry.
    pub(crate) fn set_registry(&mut self, name: &str, registry: &Registry) {
        self.set(&["registries"], name, registry.to_toml());
    }

    /// Declares the flow `name`, with one line for each step.
    pub(crate) fn set_flow(&mut self, name: &str, flow: &Flow) {
        if flow.steps.is_empty() {
            self.set(&["flows"], name, InlineTable::new().into());
        }
        for (id, step) in &flow.steps {
            self.set(&["flows", name, "steps"], id, step_value(step));
        }
    }

    /// Sets the override of `name`, in its shortest form. One with no arms is removed.
    pub(crate) fn set_override(&mut self, name: &str, rule: &Override) {
        let value = match rule.0.as_slice() {
            [] => return self.remove(&["overrides"], name),
            [only] if only.when.is_always() && !only.also => only.target.as_str().into(),
            arms => arms_value(arms, self.get("overrides", name).and_then(Item::as_array)),
        };
        self.set(&["overrides"], name, value);
    }

    /// Adds `name` to the project's `disable` list.
    pub(crate) fn disable(&mut self, name: &str) {
        let mut names = self.disabled_names();
        if !names.iter().any(|listed| listed.as_str() == Some(name)) {
            names.push(name);
            self.set(&["project"], "disable", names.into());
        }
    }

    /// Takes `name` out of the project's `disable` list, and removes a list that this leaves empty.
    pub(crate) fn enable(&mut self, name: &str) {
        let mut names = self.disabled_names();
        names.retain(|listed| listed.as_str() != Some(name));
        if names.is_empty() {
            self.remove(&["project"], "disable");
        } else {
            self.set(&["project"], "disable", names.into());
        }
    }

    fn disabled_names(&self) -> Array {
        let list = self.get("project", "disable").and_then(Item::as_array);
        list.cloned().unwrap_or_default()
    }

    fn get(&self, table: &str, key: &str) -> Option<&Item> {
        self.document.get(table)?.get(key)
    }
}

/// Returns the first key that should be a table and is not.
///
/// serde also reads a struct from an array, in which no key could then be set.
fn first_array_for_table(document: &DocumentMut) -> Option<&str> {
    if document
        .get("project")
        .is_some_and(|item| !item.is_table_like())
    {
        return Some("project");
    }
    for parent in ["patches", "flows"] {
        if let Some(table) = document.get(parent).and_then(Item::as_table_like)
            && let Some((key, _)) = table.iter().find(|(_, item)| !item.is_table_like())
        {
            return Some(key);
        }
    }
    None
}

/// Writes a step as an inline table, less its empty lists and tables.
fn step_value(step: &StepDeclaration) -> Value {
    let mut fields = toml::Table::try_from(step).expect("a step is a table");
    fields.retain(|_, value| {
        !value.as_array().is_some_and(Vec::is_empty)
            && !value.as_table().is_some_and(toml::Table::is_empty)
    });
    let text = toml::Value::from(fields).to_string();
    text.parse().expect("it was printed as TOML")
}

/// Writes one arm to a line. Each keeps the comments of the arm that was at its position in `old`.
fn arms_value(arms: &[Arm], old: Option<&Array>) -> Value {
    let mut array = Array::new();
    for (index, arm) in arms.iter().enumerate() {
        let mut table = InlineTable::new();
        if !arm.when.is_always() {
            table.insert("when", InlineTable::from_iter(arm.when.pairs()).into());
        }
        table.insert("use", arm.target.as_str().into());
        if arm.also {
            table.insert("also", true.into());
        }

        let mut value = Value::from(table).decorated("\n  ", "");
        if let Some(old) = old.and_then(|old| old.get(index)) {
            *value.decor_mut() = old.decor().clone();
        }
        array.push_formatted(value);
    }

    let old_trailing = old.and_then(|old| old.trailing().as_str());
    array.set_trailing(old_trailing.filter(|text| !text.is_empty()).unwrap_or("\n"));
    array.set_trailing_comma(true);
    array.into()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn edited(original: &str, edit: impl FnOnce(&mut Editor)) -> String {
        let mut editor = Editor::new(original.to_owned(), "m".to_owned()).unwrap();
        edit(&mut editor);
        editor.changed().unwrap()
    }

    #[test]
    fn changing_a_value_keeps_its_comments_and_line_endings() {
        let after = edited("[overrides]\r\n# why\r\na = \"b\" # note\r\n", |editor| {
            editor.set_override("a", &Override::always("c".to_owned()));
        });
        assert_eq!(after, "[overrides]\r\n# why\r\na = \"c\" # note\r\n");
    }

    #[test]
    fn removing_a_key_keeps_the_comments_above_it() {
        let remove = |editor: &mut Editor| editor.remove(&["dependencies"], "a");
        assert_eq!(
            edited("[dependencies]\n# team\na = \"1\"\nb = \"1\"\n", remove),
            "[dependencies]\n# team\nb = \"1\"\n"
        );
        assert_eq!(
            edited("# ours\n[dependencies]\na = \"1\"\n", remove),
            "# ours\n"
        );
    }

    #[test]
    fn a_dependency_with_its_own_table_keeps_it() {
        let before = "# why\n[dependencies.a]\nregistry = \"r\" # ours\nversion = \"1\"\n";
        let after = edited(before, |editor| {
            let (name, mut dependency) =
                editor.manifest().unwrap().dependencies.pop_first().unwrap();
            dependency.version = Some("2".to_owned().try_into().unwrap());
            editor.set_dependency(&name, &dependency);
        });
        assert_eq!(after, before.replace('1', "2"));
    }

    #[test]
    fn an_array_in_place_of_a_table_is_refused() {
        assert!(Editor::new("project = []".to_owned(), "m".to_owned()).is_err());
    }

    #[test]
    fn a_new_table_goes_below_an_opening_comment() {
        let after = edited("# ours\n", |editor| {
            editor.set(&["dependencies"], "a", "1".into())
        });
        assert_eq!(after, "# ours\n\n[dependencies]\na = \"1\"\n");
    }
}
