//! The one place where a scope changes its packages' files, before their names are bound.

use super::{baseline_files, file_overrides, saved_edits};
use crate::base::diagnostic::Result;
use crate::formats::package::custom;
use crate::link::{Facts, Layer, SymbolTable};
use crate::project::Project;

/// Returns `symbols` with the files that each scope wants in its packages. `here` is either scope.
pub(super) fn customise(
    here: &Project,
    symbols: SymbolTable,
    facts: &Facts,
) -> Result<SymbolTable> {
    let inputs = symbols.inputs();
    if !changes_files(&inputs.project) && !changes_files(&inputs.user) {
        return Ok(symbols);
    }

    let mut inputs = inputs.clone();
    customise_layer(here, &mut inputs.project, facts)?;
    customise_layer(&here.user_scope(), &mut inputs.user, facts)?;
    Ok(SymbolTable::new(inputs))
}

/// Packages that were read from their installed files have no source, and are changed already.
fn changes_files(layer: &Layer) -> bool {
    let mut packages = layer.packages.iter();
    let has_changes = !layer.manifest.file_overrides.is_empty()
        || !layer.saved_edits.is_empty()
        || baseline_files::are_overridden(layer);
    has_changes && packages.any(|package| package.source.is_some())
}

/// Changes the packages of `layer`, which is the scope of `project`.
fn customise_layer(project: &Project, layer: &mut Layer, facts: &Facts) -> Result<()> {
    if !changes_files(layer) {
        return Ok(());
    }

    // The layer may come from an earlier link.
    for package in &mut layer.packages {
        *package = custom::as_fetched(package).clone();
    }
    saved_edits::apply(project, layer)?;
    file_overrides::apply(project, layer, facts)?;
    baseline_files::apply(layer, facts)
}
