//! Patches, which change part of whichever definition won a name.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::baselines::dispute;
use super::query::NameQuery;
use crate::base::name::{PackageName, Scope};
use crate::base::name_table::NameTable;
use crate::formats::definition::Definition;
use crate::formats::manifest::patch::Patch;
use crate::link::inputs::Layer;
use crate::link::member::Member;
use crate::link::resolution::{BaselinePatch, BindingOutcome, Resolution};
use crate::link::symbols::SymbolTable;

/// Patches the winner of `resolution`, which answers `asked` with a name that `owner` provides.
///
/// A later patch beats an earlier one, so the baselines' go before the user's, those before the
/// project's, and general keys before specific ones. An administrator's definition is never patched.
pub(super) fn apply(
    symbols: &SymbolTable,
    resolution: &mut Resolution,
    [asked, owner]: [NameQuery; 2],
    baselines: &[&Member],
) {
    let Some(mut winner) = resolution.winner().cloned() else {
        return;
    };
    if winner.scope == Scope::Managed {
        return;
    }

    let inputs = symbols.inputs();
    let mut layers = Vec::new();
    if winner.scope == Scope::User || owner.is_from_user_package() || asked.is_from_user_package() {
        layers.push(&inputs.user);
    }
    layers.push(&inputs.project);

    let mut keys = vec![winner.name.clone()];
    keys.extend(owner.keys().into_iter().rev());
    keys.extend(asked.keys().into_iter().rev());

    // What a baseline adds is approved for use in packages, and not in a scope's own files.
    let baselines = if winner.package().is_some() {
        baselines
    } else {
        &[]
    };
    if let Some(reason) = disagreement(baselines, &layers, &keys) {
        let claim = dispute(&resolution.name, reason);
        resolution.rule = claim.rule;
        resolution.outcome = claim.outcome;
        resolution.reason = claim.reason;
        return;
    }

    for baseline in baselines {
        apply_baseline(baseline, &keys, &mut winner, resolution);
    }
    for layer in layers {
        for (key, patch) in matching(&layer.manifest.patches, &keys) {
            let patched = layer.patched(&winner.document, patch);
            Arc::make_mut(&mut winner).document = patched;
            resolution.patches.push(key.clone());
        }
    }
    resolution.outcome = BindingOutcome::Bound(winner);
}

/// Applies to `winner` the patches that `baseline` has under `keys`, and notes them in `resolution`.
fn apply_baseline(
    baseline: &Member,
    keys: &[String],
    winner: &mut Arc<Definition>,
    resolution: &mut Resolution,
) {
    let package = &baseline.package;
    for (key, patch) in matching(&package.manifest().patches, keys) {
        let patched = patch.applied(&winner.document, &package.baseline.patch_texts);
        Arc::make_mut(winner).document = patched;
        resolution.patches.push(key.clone());
        resolution.baseline_patches.push(BaselinePatch {
            baseline: package.name.clone(),
            key: key.clone(),
        });
    }
}

/// The entries of `patches` for `keys`, in that order and each once.
fn matching<'a>(patches: &'a NameTable<Patch>, keys: &[String]) -> Vec<(&'a String, &'a Patch)> {
    let mut found: Vec<(&String, &Patch)> = Vec::new();
    for key in keys {
        if let Some((key, patch)) = patches.by_name(key)
            && !found.iter().any(|(earlier, _)| *earlier == key)
        {
            found.push((key, patch));
        }
    }
    found
}

/// Says which two `baselines` give one field different values, unless one of `layers` sets it too.
fn disagreement(baselines: &[&Member], layers: &[&Layer], keys: &[String]) -> Option<String> {
    let mut first_values = BTreeMap::<&str, (&PackageName, &serde_json::Value)>::new();
    for baseline in baselines {
        let name = baseline.name();
        for (field, value) in fields_set(&baseline.package.manifest().patches, keys) {
            let (first, first_value) = *first_values.entry(field).or_insert((name, value));
            let is_settled = layers
                .iter()
                .any(|layer| fields_set(&layer.manifest.patches, keys).contains_key(field));
            if first_value != value && !is_settled {
                return Some(format!(
                    "the baseline `{first}` sets `{field}` to {first_value}, and `{name}` to {value}"
                ));
            }
        }
    }
    None
}

/// The value that each field is left with by the `patches` for `keys`.
fn fields_set<'a>(
    patches: &'a NameTable<Patch>,
    keys: &[String],
) -> BTreeMap<&'static str, &'a serde_json::Value> {
    let mut fields = BTreeMap::new();
    for (_, patch) in matching(patches, keys) {
        for (field, value) in &patch.fields {
            fields.insert(field.key(), value);
        }
    }
    fields
}
