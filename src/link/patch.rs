//! Inheritance without forking: a patch changes part of whatever won a name.

use std::sync::Arc;

use super::resolution::{Outcome, Resolution};
use super::resolve::Query;
use super::{Layer, Linked, by_name};
use crate::base::name::Scope;
use crate::formats::definition::Definition;
use crate::formats::definition::document::Document;
use crate::formats::manifest::patch::Patch;

impl Linked {
    /// Applies the general before the specific, and the user's before the project's.
    pub(super) fn patch(&self, resolution: &mut Resolution, queries: [Query; 2]) {
        let Outcome::Bound(winner) = &mut resolution.outcome else {
            return;
        };
        if winner.scope == Scope::Managed {
            return;
        }
        let is_users = winner.scope == Scope::User || queries.iter().any(|query| query.is_users());
        for layer in is_users
            .then_some(&self.inputs.user)
            .into_iter()
            .chain([&self.inputs.project])
        {
            let keys = std::iter::once(winner.name.clone())
                .chain(queries.iter().flat_map(|query| query.keys().rev()));
            let mut applied = Vec::new();
            for (key, patch) in keys.filter_map(|key| by_name(&layer.manifest.patches, &key)) {
                if !applied.contains(key) {
                    *winner = Arc::new(Definition {
                        document: layer.patched(&winner.document, patch),
                        ..(**winner).clone()
                    });
                    applied.push(key.clone());
                }
            }
            resolution.patches.extend(applied);
        }
    }
}

impl Layer {
    pub(crate) fn patched(&self, original: &Document, patch: &Patch) -> Document {
        let mut document = patch
            .fields
            .iter()
            .fold(original.clone(), |document, (field, value)| {
                document.with(*field, value.clone())
            });
        if let Some(text) = patch
            .prepend
            .as_ref()
            .and_then(|path| self.patch_texts.get(path))
        {
            document = document.prepend(text);
        }
        match patch
            .append
            .as_ref()
            .and_then(|path| self.patch_texts.get(path))
        {
            Some(text) => document.append(text),
            None => document,
        }
    }
}
