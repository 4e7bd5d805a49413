//! Importing the `enabledPlugins` of Claude Code's settings, with their marketplaces.

use serde_json::Value;

use super::entry;
use crate::base::code::Code;
use crate::base::diagnostic::{Result, bail};
use crate::formats::manifest::dependency::OFFICIAL;
use crate::ops::registry;
use crate::ops::sync::{self, Edits, Transaction};

/// Adds each plugin that the scope's settings enable.
pub(super) fn import(transaction: &Transaction, edits: &mut Edits) -> Result<()> {
    let project = transaction.project;
    let settings = entry::read_json(&project.claude_dir().join("settings.json"), project)?;
    let plugins_dir = project.settings.claude_dir.join("plugins");
    let known = entry::read_json(&plugins_dir.join("known_marketplaces.json"), project)?;

    for id in sync::enabled_plugins(&settings) {
        let marketplace = id.split_once('@').map_or("", |(_, name)| name);
        let mut source = &settings["extraKnownMarketplaces"][marketplace]["source"];
        if !source.is_object() {
            source = &known[marketplace]["source"];
        }

        entry::attempt(transaction, edits, &format!("the plugin `{id}`"), |edits| {
            add_marketplace(transaction, edits, marketplace, source)?;
            entry::add_typed(transaction, edits, id)
        });
    }
    Ok(())
}

/// Adds the marketplace that Claude Code describes as `source`, unless the scope has its name.
fn add_marketplace(
    transaction: &Transaction,
    edits: &mut Edits,
    name: &str,
    source: &Value,
) -> Result<()> {
    if name == OFFICIAL || edits.editor.has("registries", name) {
        return Ok(());
    }

    let keys = ["repo", "url", "path"];
    let Some(address) = keys.into_iter().find_map(|key| source[key].as_str()) else {
        bail!(
            Code::NotImported,
            "nothing says where its marketplace is";
            "add it with `skillpm registry add {name} <SOURCE>`"
        );
    };
    let typed = match source["ref"].as_str() {
        Some(reference) => format!("{address}#{reference}"),
        None => address.to_owned(),
    };

    let root = &transaction.project.root;
    registry::add_registry(transaction, edits, Some(name), &typed, root)
}
