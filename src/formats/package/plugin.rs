//! `.claude-plugin/plugin.json`, with whatever a marketplace entry adds to it.

use serde_json::{Map, Value};

use super::command_map::MappedCommand;
use crate::base::code::Code;
use crate::base::diagnostic::{Result, bail};
use crate::base::format;
use crate::base::name::PackageName;
use crate::base::tree::Tree;
use crate::formats::manifest::dependency::Dependency;
use crate::formats::manifest::range::Range;

pub(crate) const FILE: &str = ".claude-plugin/plugin.json";

/// The fields that say what a plugin is made of.
pub(super) const COMPONENTS: [&str; 8] = [
    "skills",
    "agents",
    "commands",
    "hooks",
    "mcpServers",
    "lspServers",
    "outputStyles",
    "dependencies",
];

pub(crate) type Fields = Map<String, Value>;

#[derive(Clone, Debug, Default)]
pub(crate) struct Plugin {
    pub(crate) fields: Fields,
    /// An entry whose source is the marketplace's root gets only the skills that it lists.
    selects_skills: bool,
}

impl Plugin {
    /// `None` if the package has neither a manifest nor an entry that stands in for one.
    pub(crate) fn read(tree: &Tree, entry: Option<&Fields>) -> Result<Option<Self>> {
        let own = tree
            .find(FILE)
            .map(|(path, file)| format::json::<Fields>(&file.bytes, path))
            .transpose()?;
        if own.is_none() && entry.is_none() {
            return Ok(None);
        }
        let mut fields = own.unwrap_or_default();
        let selects_skills =
            entry.is_some_and(|entry| entry.contains_key("source") && entry.contains_key("skills"));
        for (key, added) in entry
            .into_iter()
            .flatten()
            .filter(|(key, _)| *key != "source")
        {
            let merged = match fields.get(key) {
                Some(own) if own != added && !(selects_skills && key == "skills") => {
                    items(own).iter().chain(items(added)).cloned().collect()
                }
                _ => added.clone(),
            };
            fields.insert(key.clone(), merged);
        }
        Ok(Some(Self {
            fields,
            selects_skills,
        }))
    }

    pub(super) fn selects_skills(&self) -> bool {
        self.selects_skills
    }

    pub(crate) fn text(&self, key: &str) -> Option<&str> {
        self.fields.get(key)?.as_str()
    }

    /// A field that is one value or a list, as a list.
    pub(super) fn items(&self, key: &str) -> &[Value] {
        self.fields.get(key).map(items).unwrap_or_default()
    }

    /// The paths listed under `key`. Anything else there is returned as its JSON, which names no file.
    pub(super) fn paths(&self, key: &str) -> Option<Vec<String>> {
        let mut paths = Vec::new();
        for item in items(self.fields.get(key)?) {
            match item {
                Value::String(path) => paths.push(path.clone()),
                Value::Object(_) if key == "commands" => {}
                other => paths.push(other.to_string()),
            }
        }
        Some(paths)
    }

    /// The entries of `commands`, where that is a map.
    pub(super) fn mapped_commands(&self) -> impl Iterator<Item = MappedCommand<'_>> {
        let maps = self.items("commands").iter().filter_map(Value::as_object);
        maps.flatten()
            .map(|(key, entry)| MappedCommand { key, entry })
    }

    /// Each is `name`, `name@marketplace` or `{name, version, marketplace}`.
    pub(super) fn dependencies(&self) -> Result<Vec<(PackageName, Dependency)>> {
        let read = |item: &Value| {
            let Some(written) = item.as_str().or_else(|| item["name"].as_str()) else {
                bail!(Code::Todo, "`{FILE}` has a dependency with no name: {item}");
            };
            let (name, market) = written
                .split_once('@')
                .map_or((written, None), |(name, market)| (name, Some(market)));
            let dependency = Dependency {
                registry: market.or(item["marketplace"].as_str()).map(str::to_owned),
                version: item["version"].as_str().map(Range::npm).transpose()?,
                ..Dependency::default()
            };
            Ok((PackageName::new(name)?, dependency))
        };
        self.items("dependencies").iter().map(read).collect()
    }
}

fn items(value: &Value) -> &[Value] {
    match value {
        Value::Array(items) => items,
        Value::Null => &[],
        one => std::slice::from_ref(one),
    }
}
