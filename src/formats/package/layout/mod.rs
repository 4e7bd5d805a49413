//! Finding the definitions in a package's files, under the names that Claude Code would give them.

mod command_map;
mod files;
mod findings;
mod leftovers;
mod search;
mod skill_files;

pub(super) use self::files::is_mapped_command;
pub(crate) use self::files::{command_folders, is_boilerplate, is_skill_file, nested_name};
use self::findings::PackageLayout;
use self::search::DefinitionSearch;
use super::placement::Placement;
use super::plugin::Plugin;
use crate::base::diagnostic::Result;
use crate::base::tree::Tree;

/// Finds the definitions in `tree`, by its plugin manifest if it has one, and else by convention.
pub(super) fn find(
    tree: &Tree,
    plugin: Option<&Plugin>,
    placement: &Placement,
) -> Result<PackageLayout> {
    let mut layout = PackageLayout::new(placement.name.as_str());

    let mut search = DefinitionSearch::new(tree, &mut layout);
    match plugin {
        Some(plugin) => search.follow_manifest(plugin)?,
        None => search.follow_convention(placement)?,
    }

    layout.drop_duplicates();
    leftovers::account_for(tree, plugin, &mut layout);
    Ok(layout)
}
