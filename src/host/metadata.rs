//! What the hook must know of a package and cannot see in its installed files.
//!
//! It is kept under `metadata.skillpm` in the installed `plugin.json`, which Claude Code passes over.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::base::code::Code;
use crate::base::diagnostic::Diagnostic;
use crate::base::path::RelPath;
use crate::formats::definition::document::Document;
use crate::formats::definition::{Definition, Home, Kind};
use crate::formats::package::Package;
use crate::formats::package::identity::Identity;
use crate::formats::package::plugin::Fields;

/// The value of `metadata.skillpm`. Most packages need none.
#[derive(Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
struct Metadata {
    /// Its names at its source, unless it is installed under its only one.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    names: Vec<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    unreadable: Vec<Unreadable>,
}

/// A definition that was left out because its file cannot be read.
#[derive(PartialEq, Serialize, Deserialize)]
struct Unreadable {
    kind: Kind,
    name: String,
    path: RelPath,
    problem: String,
}

/// Puts the metadata of `package` in the `fields` of its manifest. `placed` is where each definition is.
pub(super) fn write(package: &Package, placed: &[(Kind, RelPath)], fields: &mut Fields) {
    let mut metadata = Metadata::default();
    if package.identity.names != [package.name.as_str()] {
        metadata.names.clone_from(&package.identity.names);
    }
    for definition in &package.unreadable {
        let (Some(path), Some(defect)) = (definition.path(), definition.document.defect()) else {
            continue;
        };
        if placed.iter().all(|(_, replacement)| replacement != path) {
            metadata.unreadable.push(Unreadable {
                kind: definition.kind,
                name: definition.name.clone(),
                path: path.clone(),
                problem: defect.message.clone(),
            });
        }
    }

    // The key is ours alone: a package does not get to say what it is.
    if let Some(Value::Object(authors)) = fields.get_mut("metadata") {
        authors.shift_remove("skillpm");
    }
    if metadata != Metadata::default() {
        let all = fields.entry("metadata").or_insert(Value::Null);
        if !all.is_object() {
            *all = json!({});
        }
        all["skillpm"] = json!(metadata);
    }
}

/// Gives `package`, which was read from its installed files, what its manifest kept of it.
pub(crate) fn restore(package: &mut Package) {
    let written = package
        .metadata
        .plugin
        .as_ref()
        .and_then(|plugin| plugin.fields.get("metadata"));
    let mut metadata = written
        .and_then(|all| Metadata::deserialize(&all["skillpm"]).ok())
        .unwrap_or_default();
    if metadata.names.is_empty() {
        metadata.names.push(package.name.to_string());
    }
    package.identity = Identity::named(metadata.names);

    for Unreadable {
        kind,
        name,
        path,
        problem,
    } in metadata.unreadable
    {
        package.unreadable.push(Arc::new(Definition {
            kind,
            name,
            scope: package.scope,
            shown: format!("{}{path}", package.shown),
            home: Home::Package {
                name: package.name.clone(),
                path,
            },
            document: Document::unreadable(b"", &Diagnostic::error(Code::Todo, problem).into()),
        }));
    }
}
