//! skillpm's entries in Copilot's settings for a repository. All else in that file is the user's.
//!
//! They are one marketplace, and a switch for each of its plugins.

use std::fmt::Display;

use jsonc_parser::ParseOptions;
use jsonc_parser::cst::{CstInputValue, CstObject, CstRootNode};

use crate::base::code::Code;
use crate::base::diagnostic::{Error, Result, bail};
use crate::base::text;

/// The file's path below a project's root.
pub(crate) const FILE: &str = ".github/copilot/settings.json";

/// The name of the marketplace that lists the installed plugins.
pub(crate) const MARKETPLACE: &str = "skillpm";

const MARKETPLACES_KEY: &str = "extraKnownMarketplaces";
const PLUGINS_KEY: &str = "enabledPlugins";
const PLUGINS_PATH: &str = "./.claude/skills";

/// Whether the settings `source` have skillpm's marketplace.
pub(crate) fn has_entries(source: &str) -> bool {
    let Ok(root) = CstRootNode::parse(source, &ParseOptions::default()) else {
        return false;
    };
    let settings = root.object_value();
    let marketplaces = settings.and_then(|settings| settings.object_value(MARKETPLACES_KEY));
    marketplaces.is_some_and(|marketplaces| is_ours(&marketplaces))
}

/// Returns `source` with entries for just the plugins `names`, or `None` if nothing is left in it.
///
/// A plugin that the user has switched off stays off.
pub(crate) fn with_plugins(
    source: &str,
    names: &[String],
    path: &dyn Display,
) -> Result<Option<String>> {
    let root = CstRootNode::parse(source, &ParseOptions::default()).map_err(|error| {
        Error::caused(Code::InvalidFile, format!("`{path}` is not JSON"), &error)
    })?;
    let Some(settings) = root.object_value_or_create() else {
        bail!(Code::InvalidFile, "`{path}` is not a JSON object"; "correct it, or delete it");
    };

    let marketplaces = table(&settings, MARKETPLACES_KEY, path)?;
    match marketplaces.get(MARKETPLACE) {
        Some(_) if !is_ours(&marketplaces) => bail!(
            Code::InTheWay,
            "`{path}` has another marketplace called `{MARKETPLACE}`";
            "give that one another name"
        ),
        Some(entry) if names.is_empty() => entry.remove(),
        None if !names.is_empty() => drop(marketplaces.append(MARKETPLACE, marketplace())),
        Some(_) | None => {}
    }
    set_plugins(&table(&settings, PLUGINS_KEY, path)?, names);

    for key in [MARKETPLACES_KEY, PLUGINS_KEY] {
        if let Some(entry) = settings.get(key)
            && entry
                .value()
                .is_some_and(|value| is_empty(&value.to_string()))
        {
            entry.remove();
        }
    }

    let edited = root.to_string();
    if is_empty(&edited) {
        return Ok(None);
    }
    Ok(Some(text::ending_like(source, &edited)))
}

/// Returns the object under `key`, which is added if need be.
fn table(settings: &CstObject, key: &str, path: &dyn Display) -> Result<CstObject> {
    let Some(table) = settings.object_value_or_create(key) else {
        bail!(Code::InvalidFile, "`{key}` in `{path}` is not an object"; "correct it, or remove it");
    };
    Ok(table)
}

fn set_plugins(switches: &CstObject, names: &[String]) {
    let suffix = format!("@{MARKETPLACE}");
    for switch in switches.properties() {
        let key = switch.decoded_name().unwrap_or_default();
        if let Some(plugin) = key.strip_suffix(&suffix)
            && !names.iter().any(|name| name == plugin)
        {
            switch.remove();
        }
    }

    for name in names {
        let key = format!("{name}{suffix}");
        if switches.get(&key).is_none() {
            switches.append(&key, CstInputValue::Bool(true));
        }
    }
}

fn marketplace() -> CstInputValue {
    let source = [("source", "directory"), ("path", PLUGINS_PATH)]
        .map(|(key, value)| (key.to_owned(), CstInputValue::String(value.to_owned())));
    let source = CstInputValue::Object(source.into());
    CstInputValue::Object(vec![("source".to_owned(), source)])
}

/// Whether the marketplace of our name, among `marketplaces`, is the directory of plugins.
fn is_ours(marketplaces: &CstObject) -> bool {
    let entry = marketplaces.object_value(MARKETPLACE);
    let path = entry.and_then(|entry| entry.object_value("source")?.get("path")?.value());
    path.is_some_and(|path| path.to_string().trim_matches('"') == PLUGINS_PATH)
}

/// Whether `json` is an object with neither an entry nor a comment.
fn is_empty(json: &str) -> bool {
    json.split_whitespace().collect::<String>() == "{}"
}
