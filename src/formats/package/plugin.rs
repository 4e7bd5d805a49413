//! `.claude-plugin/plugin.json`, with whatever a marketplace entry adds to it.

use serde_json::{Map, Value};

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

/// The top-level keys of a plugin's manifest, with their values.
pub(crate) type Fields = Map<String, Value>;

/// A plugin's manifest. It stays JSON, since it is written out again with every key that it had.
#[derive(Clone, Debug, Default)]
pub(crate) struct Plugin {
    pub(crate) fields: Fields,
    selects_skills: bool,
}

impl Plugin {
    /// Reads the manifest in `tree`, and adds the marketplace's `entry`. Returns `None` if there is neither.
    pub(crate) fn read(tree: &Tree, entry: Option<&Fields>) -> Result<Option<Self>> {
        let fields = match tree.find(FILE) {
            Some((path, file)) => format::json(&file.bytes, path)?,
            None if entry.is_some() => Fields::new(),
            None => return Ok(None),
        };

        let mut plugin = Self {
            fields,
            selects_skills: false,
        };
        if let Some(entry) = entry {
            plugin.add_entry(entry);
        }
        Ok(Some(plugin))
    }

    /// Adds the fields of a marketplace's entry. Where both have a value, it becomes a list of both.
    fn add_entry(&mut self, entry: &Fields) {
        // `MarketplaceEntry::overlay` keeps `source` only to mark this case.
        self.selects_skills = entry.contains_key("source") && entry.contains_key("skills");

        for (key, added) in entry {
            if key == "source" {
                continue;
            }
            let replaces = self.selects_skills && key == "skills";
            let merged = match self.fields.get(key) {
                Some(own) if own != added && !replaces => {
                    [as_list(own), as_list(added)].concat().into()
                }
                Some(_) | None => added.clone(),
            };
            self.fields.insert(key.clone(), merged);
        }
    }

    /// Whether the plugin has only the skills that it lists, and not all those in `skills/`.
    ///
    /// That is so for a marketplace's entry that lists skills and whose source is the marketplace's root.
    pub(super) fn selects_skills(&self) -> bool {
        self.selects_skills
    }

    /// Returns the field `key`, if it is a string.
    pub(crate) fn text(&self, key: &str) -> Option<&str> {
        self.fields.get(key)?.as_str()
    }

    /// Returns the field `key`, which may be one value or a list, as a list.
    pub(super) fn items(&self, key: &str) -> &[Value] {
        self.fields.get(key).map(as_list).unwrap_or_default()
    }

    /// Returns the paths that are listed under `key`, or `None` if there is no such field.
    ///
    /// An item that is no string is returned as its JSON, so that it is reported as a missing file.
    pub(super) fn paths(&self, key: &str) -> Option<Vec<String>> {
        let mut paths = Vec::new();
        for item in as_list(self.fields.get(key)?) {
            let is_command_map = key == "commands" && item.is_object();
            match item.as_str() {
                Some(path) => paths.push(path.to_owned()),
                None if is_command_map => {}
                None => paths.push(item.to_string()),
            }
        }
        Some(paths)
    }

    /// Returns the keys and entries of `commands`, where that is a map.
    pub(super) fn command_map(&self) -> impl Iterator<Item = (&String, &Value)> {
        let maps = self.items("commands").iter().filter_map(Value::as_object);
        maps.flatten()
    }

    /// Returns the plugins that this one depends on.
    pub(super) fn dependencies(&self) -> Result<Vec<(PackageName, Dependency)>> {
        let items = self.items("dependencies");
        items.iter().map(read_dependency).collect()
    }
}

/// Reads `"name"`, `"name@marketplace"` or `{name, version, marketplace}`.
fn read_dependency(item: &Value) -> Result<(PackageName, Dependency)> {
    let Some(written) = item.as_str().or(item["name"].as_str()) else {
        bail!(
            Code::InvalidFile,
            "`{FILE}` has a dependency with no name: {item}"
        );
    };
    let (name, marketplace) = match written.split_once('@') {
        Some((name, marketplace)) => (name, Some(marketplace)),
        None => (written, item["marketplace"].as_str()),
    };

    let dependency = Dependency {
        registry: marketplace.map(str::to_owned),
        version: item["version"].as_str().map(Range::npm).transpose()?,
        ..Dependency::default()
    };
    Ok((PackageName::new(name)?, dependency))
}

fn as_list(value: &Value) -> &[Value] {
    match value {
        Value::Array(items) => items,
        Value::Null => &[],
        Value::Bool(_) | Value::Number(_) | Value::String(_) | Value::Object(_) => {
            std::slice::from_ref(value)
        }
    }
}
