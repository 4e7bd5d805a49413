//! Patches, which change part of whichever definition won a name.

use std::sync::Arc;

use super::query::NameQuery;
use crate::base::name::Scope;
use crate::link::index::by_name;
use crate::link::inputs::LinkInputs;
use crate::link::resolution::{BindingOutcome, Resolution};

/// Patches the winner of `resolution`, which answers `asked` with a name that `owner` provides.
///
/// A later patch beats an earlier one, so the user's go before the project's, and general keys
/// before specific ones. An administrator's definition is never patched.
pub(super) fn apply(
    inputs: &LinkInputs,
    resolution: &mut Resolution,
    owner: NameQuery,
    asked: NameQuery,
) {
    let BindingOutcome::Bound(winner) = &mut resolution.outcome else {
        return;
    };
    if winner.scope == Scope::Managed {
        return;
    }

    let mut layers = Vec::new();
    if winner.scope == Scope::User || owner.is_from_user_package() || asked.is_from_user_package() {
        layers.push(&inputs.user);
    }
    layers.push(&inputs.project);

    let mut keys = vec![winner.name.clone()];
    keys.extend(owner.keys().into_iter().rev());
    keys.extend(asked.keys().into_iter().rev());

    for layer in layers {
        let mut applied = Vec::new();
        for key in &keys {
            if let Some((key, patch)) = by_name(&layer.manifest.patches, key)
                && !applied.contains(key)
            {
                let patched = layer.patched(&winner.document, patch);
                Arc::make_mut(winner).document = patched;
                applied.push(key.clone());
            }
        }
        resolution.patches.extend(applied);
    }
}
