//! Changing a manifest while keeping the user's comments, order and line endings.

use toml_edit::{Array, DocumentMut, InlineTable, Item, Table, TableLike, Value};

use super::Manifest;
use super::dependency::{Dependency, Registry};
use super::flow::Flow;
use super::rules::{Arm, Override};
use crate::base::code::Code;
use crate::base::diagnostic::{Error, Result, bail};
use crate::base::name::PackageName;
use crate::base::text;

/// A manifest's text, open for editing.
#[derive(Clone)]
pub(crate) struct Editor {
    original: String,
    path: String,
    document: DocumentMut,
}

impl Editor {
    /// Fails unless `original` is a valid manifest, so that an edit never builds on a misreading.
    pub(crate) fn new(original: String, path: String) -> Result<Self> {
        Manifest::parse(&original, &path)?;
        let document: DocumentMut = text::lf(&original)
            .parse()
            .map_err(|error| Error::caused(Code::Todo, &path, &error))?;
        // serde also reads a struct from an array, which no key can be set in.
        let named = ["patches", "flows"]
            .into_iter()
            .filter_map(|key| document.get(key)?.as_table_like())
            .flat_map(TableLike::iter);
        let mut tables = document
            .get("project")
            .map(|item| ("project", item))
            .into_iter()
            .chain(named);
        if let Some((key, _)) = tables.find(|(_, item)| !item.is_table_like()) {
            bail!(Code::Todo, "in `{path}`, `{key}` is not a table"; "correct it, then run the command again");
        }
        drop(tables);
        Ok(Self {
            original,
            path,
            document,
        })
    }

    pub(crate) fn text(&self) -> String {
        self.document.to_string()
    }

    pub(crate) fn manifest(&self) -> Result<Manifest> {
        Manifest::parse(&self.text(), &self.path)
    }

    /// The new text, if an edit changed it.
    pub(crate) fn changed(&self) -> Option<String> {
        let edited = self.text();
        (edited.trim_end() != text::lf(&self.original).trim_end())
            .then(|| text::ending_like(&self.original, &edited))
    }

    pub(crate) fn set_dependency(&mut self, name: &PackageName, dependency: &Dependency) {
        let (path, value) = (["dependencies", name.as_str()], dependency.to_toml());
        let Some(old) = self
            .document
            .get(path[0])
            .and_then(|all| all.get(path[1])?.as_table())
        else {
            return self.set(&path[..1], path[1], value);
        };
        // A table of its own stays one, with its comments.
        let new = value
            .as_inline_table()
            .cloned()
            .unwrap_or_else(|| InlineTable::from_iter([("version", value)]));
        let gone: Vec<_> = old
            .iter()
            .map(|(key, _)| key.to_owned())
            .filter(|key| !new.contains_key(key))
            .collect();
        for (key, mut value) in new {
            value.decor_mut().clear();
            self.set(&path, &key, value);
        }
        gone.iter().for_each(|key| self.remove(&path, key));
    }

    pub(crate) fn set_flow(&mut self, name: &str, flow: &Flow) {
        if flow.steps.is_empty() {
            self.set(&["flows"], name, InlineTable::new().into());
        }
        for (id, step) in &flow.steps {
            let mut fields = toml::Table::try_from(step).expect("a step is a table");
            fields.retain(|_, value| {
                !value.as_array().is_some_and(Vec::is_empty)
                    && !value.as_table().is_some_and(toml::Table::is_empty)
            });
            let value = toml::Value::from(fields)
                .to_string()
                .parse()
                .expect("it was printed as TOML");
            self.set(&["flows", name, "steps"], id, value);
        }
    }

    pub(crate) fn has(&self, table: &str, key: &str) -> bool {
        self.document
            .get(table)
            .is_some_and(|table| table.get(key).is_some())
    }

    pub(crate) fn set_registry(&mut self, name: &str, registry: &Registry) {
        self.set(&["registries"], name, registry.to_toml());
    }

    pub(crate) fn set_override(&mut self, name: &str, rule: &Override) {
        let value = match &rule.0[..] {
            [] => return self.remove(&["overrides"], name),
            [only] if only.when.is_always() => only.target.as_str().into(),
            arms => {
                let old = self
                    .document
                    .get("overrides")
                    .and_then(|table| table.get(name)?.as_array());
                arms_value(arms, old)
            }
        };
        self.set(&["overrides"], name, value);
    }

    pub(crate) fn set_disabled(&mut self, name: &str, disabled: bool) {
        let old = self
            .document
            .get("project")
            .and_then(|table| table.get("disable")?.as_array());
        let mut names = old.cloned().unwrap_or_default();
        let is_listed = names.iter().any(|listed| listed.as_str() == Some(name));
        match (disabled, is_listed) {
            (true, false) => names.push(name),
            (false, true) => names.retain(|listed| listed.as_str() != Some(name)),
            _ => return,
        }
        if names.is_empty() {
            self.remove(&["project"], "disable")
        } else {
            self.set(&["project"], "disable", names.into())
        }
    }

    /// Sets `key` in the table at `path`, which is made if need be.
    pub(crate) fn set(&mut self, path: &[&str], key: &str, mut value: Value) {
        // Comments after the last table would otherwise slide below a table that is added.
        let added = !self.document.contains_key(path[0]);
        let closing = self
            .document
            .trailing()
            .as_str()
            .filter(|text| added && !text.trim().is_empty())
            .map(str::to_owned);
        let mut table: &mut dyn TableLike = self.document.as_table_mut();
        for part in path {
            if !table.contains_key(part) {
                let mut new = Table::new();
                new.set_implicit(true);
                if let Some(closing) = closing.as_ref().filter(|_| Some(part) == path.last()) {
                    new.decor_mut()
                        .set_prefix(format!("{}\n\n", closing.trim_end()));
                }
                table.insert(part, Item::Table(new));
            }
            table = table
                .get_mut(part)
                .and_then(Item::as_table_like_mut)
                .expect("the manifest was validated");
        }
        match table.get_mut(key) {
            Some(Item::Value(old)) => {
                *value.decor_mut() = old.decor().clone();
                *old = value;
            }
            _ => drop(table.insert(key, Item::Value(value))),
        }
        if closing.is_some() {
            self.document.set_trailing("");
        }
    }

    /// Removes `key` from the table at `path`. Comments above it stay, at the end of the file.
    pub(crate) fn remove(&mut self, path: &[&str], key: &str) {
        let table = path
            .iter()
            .try_fold(self.document.as_item_mut(), |item, part| {
                item.as_table_like_mut()?.get_mut(part)
            });
        let Some(table) = table.and_then(Item::as_table_like_mut) else {
            return;
        };
        let above = match table.get_key_value(key) {
            Some((_, Item::Table(inner))) => inner.decor().prefix(),
            Some((key, _)) => key.leaf_decor().prefix(),
            None => return,
        };
        let comments = above
            .and_then(|prefix| prefix.as_str())
            .filter(|prefix| prefix.contains('#'))
            .map(str::to_owned);
        let next = table
            .iter()
            .skip_while(|(name, _)| *name != key)
            .nth(1)
            .filter(|(_, item)| item.is_value());
        let next = next.map(|(name, _)| name.to_owned());
        table.remove(key);
        let emptied = table.is_empty();
        match (
            comments,
            next.as_deref().and_then(|next| table.key_mut(next)),
        ) {
            (Some(comments), Some(mut next)) => {
                let own = next
                    .leaf_decor()
                    .prefix()
                    .and_then(|prefix| prefix.as_str())
                    .unwrap_or_default();
                let joined = format!("{comments}{own}");
                next.leaf_decor_mut().set_prefix(joined);
            }
            (Some(comments), None) => {
                let trailing = format!(
                    "{comments}{}",
                    self.document.trailing().as_str().unwrap_or_default()
                );
                self.document.set_trailing(trailing);
            }
            (None, _) => {}
        }
        if let (true, Some((last, parents))) = (emptied, path.split_last()) {
            self.remove(parents, last);
        }
    }
}

/// One arm to a line. Each keeps the comments of the old arm at its position.
fn arms_value(arms: &[Arm], old: Option<&Array>) -> Value {
    let mut array = Array::new();
    for (index, arm) in arms.iter().enumerate() {
        let mut table = InlineTable::new();
        if !arm.when.is_always() {
            table.insert("when", InlineTable::from_iter(arm.when.pairs()).into());
        }
        table.insert("use", arm.target.as_str().into());
        let mut value = Value::from(table).decorated("\n  ", "");
        if let Some(old) = old.and_then(|old| old.get(index)) {
            *value.decor_mut() = old.decor().clone();
        }
        array.push_formatted(value);
    }
    array.set_trailing_comma(true);
    array.set_trailing(
        old.and_then(|old| old.trailing().as_str())
            .filter(|text| !text.is_empty())
            .unwrap_or("\n"),
    );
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
