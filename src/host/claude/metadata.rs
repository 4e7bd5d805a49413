//! What the hook must know of a package and cannot see in its installed files.
//!
//! It is kept under `metadata.skillpm` in the installed `plugin.json`, which Claude Code ignores.

use std::collections::BTreeSet;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::base::code::Code;
use crate::base::diagnostic::Error;
use crate::base::name::PackageName;
use crate::base::path::RelPath;
use crate::formats::definition::document::Document;
use crate::formats::definition::{Definition, Home, Kind};
use crate::formats::package::Package;
use crate::formats::package::identity::Identity;
use crate::formats::package::plugin::Fields;

/// A file of an installed plugin that holds a definition.
pub(super) struct PlacedDefinition {
    pub(super) kind: Kind,
    pub(super) path: RelPath,
}

/// The value of `metadata.skillpm`. Most packages need none.
#[derive(Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
struct HookMetadata {
    /// The package's names at its source, unless it is installed under its only one.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    names: Vec<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    unreadable: Vec<UnreadableDefinition>,
    /// The packages that its own overrides and patches apply to.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    baseline: BTreeSet<PackageName>,
}

/// A definition that was left out because its file cannot be read.
#[derive(PartialEq, Serialize, Deserialize)]
struct UnreadableDefinition {
    kind: Kind,
    name: String,
    path: RelPath,
    problem: String,
}

/// Puts the metadata of `package`, which has the definitions `placed`, in its plugin's `fields`.
pub(super) fn write(package: &Package, placed: &[PlacedDefinition], fields: &mut Fields) {
    // An author's own `skillpm` key goes, or a package could claim to be another.
    if let Some(Value::Object(authors)) = fields.get_mut("metadata") {
        authors.shift_remove("skillpm");
    }

    let metadata = metadata_of(package, placed);
    if metadata != HookMetadata::default() {
        let all = fields.entry("metadata").or_insert(Value::Null);
        if !all.is_object() {
            *all = json!({});
        }
        all["skillpm"] = json!(metadata);
    }
}

fn metadata_of(package: &Package, placed: &[PlacedDefinition]) -> HookMetadata {
    let mut metadata = HookMetadata {
        baseline: package.baseline.packages.clone(),
        ..HookMetadata::default()
    };
    if package.identity.names != [package.name.as_str()] {
        metadata.names.clone_from(&package.identity.names);
    }

    for definition in &package.unreadable {
        if let Some(path) = definition.path()
            && let Some(defect) = definition.document.defect()
            && !placed.iter().any(|replacement| replacement.path == *path)
        {
            metadata.unreadable.push(UnreadableDefinition {
                kind: definition.kind,
                name: definition.name.clone(),
                path: path.clone(),
                problem: defect.message.clone(),
            });
        }
    }
    metadata
}

/// Gives `package`, which was read from its installed files, what its `plugin.json` kept of it.
pub(crate) fn restore(package: &mut Package) {
    let mut metadata = read(package).unwrap_or_default();
    if metadata.names.is_empty() {
        metadata.names.push(package.name.to_string());
    }
    package.identity = Identity::named(metadata.names);
    package.baseline.packages = metadata.baseline;

    for unreadable in metadata.unreadable {
        let error = Error::new(Code::InvalidDefinition, unreadable.problem);
        package.unreadable.push(Arc::new(Definition {
            kind: unreadable.kind,
            name: unreadable.name,
            scope: package.scope,
            shown: format!("{}{}", package.shown, unreadable.path),
            home: Home::Package {
                name: package.name.clone(),
                path: unreadable.path,
            },
            document: Document::unreadable(b"", &error),
        }));
    }
}

fn read(package: &Package) -> Option<HookMetadata> {
    let all = package.metadata.plugin.as_ref()?.fields.get("metadata")?;
    HookMetadata::deserialize(&all["skillpm"]).ok()
}
