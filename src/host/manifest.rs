//! The `plugin.json` with which Claude Code loads just what `list` shows, under the same names.

use serde_json::{Map, Value};

use super::metadata;
use crate::base::format;
use crate::base::path::RelPath;
use crate::base::tree::{File, Tree};
use crate::formats::definition::Kind;
use crate::formats::package::Package;
use crate::formats::package::plugin::{self, Fields};

/// Writes the manifest into `tree`, unless the author's will do. `placed` is where each definition is.
pub(super) fn mend(package: &Package, placed: &[(Kind, RelPath)], tree: &mut Tree) {
    let plugin = package.metadata.plugin.as_ref();
    let mut fields = plugin
        .map(|plugin| plugin.fields.clone())
        .unwrap_or_default();
    fields.insert("name".into(), package.name.as_str().into());
    if let Some(version) = &package.version {
        fields
            .entry("version")
            .or_insert(version.to_string().into());
    }
    if !package.metadata.description().is_empty() {
        fields
            .entry("description")
            .or_insert(package.metadata.description().into());
    }
    // The client would look for dependencies in a marketplace, and commands are all in `commands/` by now.
    fields.shift_remove("dependencies");
    fields.shift_remove("commands");

    let paths = |kind| {
        placed
            .iter()
            .filter(move |(placed, _)| *placed == kind)
            .map(|(_, path)| path)
    };
    let listed = |path: &RelPath| Value::from(format!("./{path}"));
    let skills: Vec<_> = paths(Kind::Skill)
        .map(RelPath::parent)
        .filter(|folder| folder.parent().as_str() != "skills")
        .collect();
    set(
        &mut fields,
        "skills",
        (!skills.is_empty()).then(|| skills.iter().map(listed).collect()),
    );

    // In the default folder a subfolder becomes part of the name, which only a plugin's author means.
    let nests = plugin.is_some() && !fields.contains_key("agents");
    let by_default = paths(Kind::Agent).all(|path| {
        path.parent().as_str() == "agents" || nests && path.as_str().starts_with("agents/")
    });
    set(
        &mut fields,
        "agents",
        (!by_default).then(|| paths(Kind::Agent).map(listed).collect()),
    );

    for key in ["hooks", "mcpServers", "lspServers"] {
        // The client loads the default file by itself, and refuses a manifest that names it again.
        if fields
            .get(key)
            .and_then(Value::as_str)
            .is_some_and(|path| path.trim_start_matches("./") == "hooks/hooks.json")
        {
            fields.shift_remove(key);
        }
    }

    metadata::write(package, placed, &mut fields);

    let theirs = package.tree.find(plugin::FILE);
    let is_same = |file: &File| {
        serde_json::from_slice::<Map<_, _>>(&file.bytes).is_ok_and(|theirs| theirs == fields)
    };
    let file = theirs
        .map(|(_, file)| file)
        .filter(|file| is_same(file))
        .cloned();
    theirs.inspect(|(path, _)| tree.remove(path));
    tree.insert(
        RelPath::trusted(plugin::FILE),
        file.unwrap_or_else(|| File::plain(format::to_json(&fields))),
    );
}

/// Sets a list of paths, keeping the author's order where theirs is the same set.
fn set(fields: &mut Fields, key: &str, paths: Option<Vec<Value>>) {
    let Some(paths) = paths else {
        return drop(fields.shift_remove(key));
    };
    let same = |theirs: &Vec<Value>| {
        theirs.len() == paths.len() && paths.iter().all(|path| theirs.contains(path))
    };
    if !fields.get(key).and_then(Value::as_array).is_some_and(same) {
        fields.insert(key.to_owned(), paths.into());
    }
}
