//! `.claude-plugin/marketplace.json`. Entries are read one by one, so a bad one fails only when used.

use std::fmt::Display;

use serde::Deserialize;
use serde_json::Value;

use super::plugin::{COMPONENTS, Fields};
use crate::base::code::Code;
use crate::base::diagnostic::{Result, bail};
use crate::base::format;
use crate::base::path::RelPath;
use crate::formats::address::{Address, github_url};
use crate::formats::manifest::origin::{Place, Repo};

pub(crate) const FILE: &str = ".claude-plugin/marketplace.json";

/// A Claude marketplace: a list of plugins, each with where to get it.
#[derive(Debug, Deserialize)]
pub(crate) struct Marketplace {
    #[serde(default)]
    pub(crate) name: Value,
    plugins: Vec<Value>,
    #[serde(default)]
    metadata: Value,
    /// Old names of plugins, each with the name that took its place.
    #[serde(default)]
    pub(crate) renames: Value,
}

impl Marketplace {
    /// Reads a marketplace's file.
    pub(crate) fn parse(bytes: &[u8], path: &dyn Display) -> Result<Self> {
        format::json(bytes, path)
    }

    /// Returns the entries that have a name.
    pub(crate) fn entries(&self) -> impl Iterator<Item = MarketplaceEntry<'_>> {
        let plugin_root = self.metadata["pluginRoot"].as_str();
        self.plugins.iter().filter_map(move |fields| {
            Some(MarketplaceEntry {
                name: fields["name"].as_str()?,
                fields,
                plugin_root,
            })
        })
    }

    /// Returns how many entries have no name to be asked for by.
    pub(crate) fn nameless(&self) -> usize {
        self.plugins.len() - self.entries().count()
    }

    /// Returns the entry whose name is exactly `name`.
    pub(crate) fn entry(&self, name: &str) -> Option<MarketplaceEntry<'_>> {
        self.entries().find(|entry| entry.name == name)
    }
}

/// One plugin that a marketplace lists.
#[derive(Clone, Copy)]
pub(crate) struct MarketplaceEntry<'a> {
    pub(crate) name: &'a str,
    fields: &'a Value,
    /// The directory that a path starts from, unless the path starts with a dot.
    plugin_root: Option<&'a str>,
}

/// Where the files of a marketplace's plugin are.
pub(crate) enum EntrySource {
    /// In a directory below the marketplace's root.
    Inside(RelPath),
    /// In a git repository that the entry names.
    Remote(Repo),
}

impl<'a> MarketplaceEntry<'a> {
    /// Returns the field `key`, if it is a string.
    pub(crate) fn text(&self, key: &str) -> Option<&'a str> {
        self.fields[key].as_str()
    }

    /// Reads the entry's `source`. It fails on a kind that skillpm does not fetch, such as npm.
    pub(crate) fn source(&self) -> Result<EntrySource> {
        let source = &self.fields["source"];
        if let Some(path) = source.as_str() {
            let root = match self.plugin_root {
                Some(root) if !path.starts_with('.') => RelPath::new(root)?,
                Some(_) | None => RelPath::default(),
            };
            return Ok(EntrySource::Inside(root.join(&RelPath::new(path)?)));
        }

        let url = self.git_url(source)?;
        let reference = source["sha"].as_str().or(source["ref"].as_str());
        Ok(EntrySource::Remote(Repo {
            place: Place::git(&url, reference)?,
            subdir: RelPath::new(source["path"].as_str().unwrap_or_default())?,
        }))
    }

    fn git_url(&self, source: &Value) -> Result<String> {
        let kind = source["source"].as_str().unwrap_or("unknown");
        match (kind, source["repo"].as_str(), source["url"].as_str()) {
            ("github", Some(repository), _) => Ok(github_url(repository)),
            ("git-subdir", _, Some(url)) if is_github_shorthand(url) => Ok(github_url(url)),
            ("url" | "git-subdir", _, Some(url)) => Ok(url.to_owned()),
            _ => bail!(
                Code::UnsupportedSource,
                "the entry `{}` has a source of kind `{kind}`, which skillpm cannot install", self.name;
                "install it from its git repository or a folder instead"
            ),
        }
    }

    /// Returns what the lock must keep of this entry to rebuild the package without the marketplace.
    ///
    /// `has_manifest` says whether the package has a `plugin.json`. If not, the entry stands in for one.
    pub(crate) fn overlay(&self, has_manifest: bool) -> Option<Fields> {
        let mut keys = COMPONENTS.to_vec();
        if !has_manifest {
            keys.push("description");
        }
        let mut overlay = Fields::new();
        for key in keys {
            if let Some(value) = self.fields.get(key) {
                overlay.insert(key.to_owned(), value.clone());
            }
        }

        let is_at_root = matches!(self.source(), Ok(EntrySource::Inside(path)) if path.is_root());
        if is_at_root && overlay.contains_key("skills") {
            overlay.insert("source".to_owned(), "./".into());
        }

        if has_manifest && overlay.is_empty() {
            None
        } else {
            Some(overlay)
        }
    }
}

/// Whether `url` is `owner/repo`, and not a URL, a path or an option.
fn is_github_shorthand(url: &str) -> bool {
    let path = Address::parse(url).as_path();
    path.is_some_and(|path| !path.starts_with(['/', '.', '-']))
}
