//! `.claude-plugin/marketplace.json`. Entries are read one by one, so a bad one fails only when used.

use std::fmt::Display;

use serde::Deserialize;
use serde_json::Value;

use super::plugin::{COMPONENTS, Fields};
use crate::base::code::Code;
use crate::base::diagnostic::{Result, bail};
use crate::base::format;
use crate::base::path::RelPath;
use crate::formats::address::github_url;
use crate::formats::manifest::origin::{Place, Repo};

pub(crate) const FILE: &str = ".claude-plugin/marketplace.json";

#[derive(Debug, Deserialize)]
pub(crate) struct Marketplace {
    #[serde(default)]
    pub(crate) name: Value,
    plugins: Vec<Value>,
    #[serde(default)]
    metadata: Value,
    /// Old names, each with the name that took its place.
    #[serde(default)]
    pub(crate) renames: Value,
}

#[derive(Clone, Copy)]
pub(crate) struct MarketplaceEntry<'a> {
    pub(crate) name: &'a str,
    fields: &'a Value,
    plugin_root: Option<&'a str>,
}

pub(crate) enum EntrySource {
    /// A folder below the marketplace's root.
    Inside(RelPath),
    Remote(Repo),
}

impl Marketplace {
    pub(crate) fn parse(bytes: &[u8], path: &dyn Display) -> Result<Self> {
        format::json(bytes, path)
    }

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

    /// How many entries have no name to be asked for by.
    pub(crate) fn nameless(&self) -> usize {
        self.plugins.len() - self.entries().count()
    }

    pub(crate) fn entry(&self, name: &str) -> Option<MarketplaceEntry<'_>> {
        self.entries().find(|entry| entry.name == name)
    }
}

impl<'a> MarketplaceEntry<'a> {
    pub(crate) fn text(&self, key: &str) -> Option<&'a str> {
        self.fields[key].as_str()
    }

    pub(crate) fn source(&self) -> Result<EntrySource> {
        let source = &self.fields["source"];
        if let Some(path) = source.as_str() {
            let root = self
                .plugin_root
                .filter(|_| !path.starts_with('.'))
                .unwrap_or_default();
            return Ok(EntrySource::Inside(
                RelPath::new(root)?.join(&RelPath::new(path)?),
            ));
        }
        let text = |key: &str| source[key].as_str();
        let url = match (text("source"), text("repo"), text("url")) {
            (Some("github"), Some(repository), _) => github_url(repository),
            (Some("git-subdir"), _, Some(short))
                if !short.contains(':') && !short.starts_with(['/', '.', '-']) =>
            {
                github_url(short)
            }
            (Some("url" | "git-subdir"), _, Some(url)) => url.to_owned(),
            (kind, ..) => bail!(Code::Todo,
                "the entry `{}` has a source of kind `{}`, which skillpm cannot install", self.name, kind.unwrap_or("unknown");
                "install it from its git repository or a folder instead"
            ),
        };
        let place = Place::git(&url, text("sha").or(text("ref")))?;
        Ok(EntrySource::Remote(Repo {
            place,
            subdir: RelPath::new(text("path").unwrap_or_default())?,
        }))
    }

    /// What the lock must keep of this entry to rebuild the package without the marketplace.
    pub(crate) fn overlay(&self, has_manifest: bool) -> Option<Fields> {
        let keys = COMPONENTS
            .into_iter()
            .chain((!has_manifest).then_some("description"));
        let mut overlay: Fields = keys
            .filter_map(|key| Some((key.to_owned(), self.fields.get(key)?.clone())))
            .collect();
        if overlay.contains_key("skills")
            && matches!(self.source(), Ok(EntrySource::Inside(path)) if path.is_root())
        {
            overlay.insert("source".to_owned(), "./".into());
        }
        (!has_manifest || !overlay.is_empty()).then_some(overlay)
    }
}
