//! Which of a package's `SKILL.md` files are skills, and which are only the material of one.

use std::collections::BTreeSet;

use super::layout::is_skill_file;
use crate::base::name::{NameKey, is_same_name};
use crate::base::path::RelPath;
use crate::base::tree::Tree;
use crate::formats::definition::document::Document;

/// Folders in which a `SKILL.md` is there to be read or tested, and not to be loaded. Each has a plural too.
const MATERIAL: [&str; 13] = [
    "test",
    "testdata",
    "fixture",
    "eval",
    "example",
    "sample",
    "demo",
    "template",
    "reference",
    "resource",
    "asset",
    "doc",
    "vendor",
];

/// Every `SKILL.md` below `folder`.
pub(super) fn all<'a>(tree: &'a Tree, folder: &RelPath) -> Vec<&'a RelPath> {
    let paths = tree.within(folder).map(|(path, _)| path);
    paths
        .filter(|path| is_skill_file(path) && !path.parts().any(|part| part == "node_modules"))
        .collect()
}

/// Each `SKILL.md` below `folder` that is not part of another skill.
pub(super) fn below<'a>(tree: &'a Tree, folder: &RelPath) -> Vec<&'a RelPath> {
    outermost(all(tree, folder))
}

/// Those of `files` that are not inside the folder of another.
pub(super) fn outermost(files: Vec<&RelPath>) -> Vec<&RelPath> {
    let folders = files.iter().map(|path| path.parent()).collect();
    files
        .into_iter()
        .filter(|path| !is_inside(path, &folders))
        .collect()
}

/// Whether the skill whose file is `path` lies below one of `folders`.
pub(super) fn is_inside(path: &RelPath, folders: &BTreeSet<RelPath>) -> bool {
    let mut folder = path.parent();
    while !folder.is_root() {
        folder = folder.parent();
        if folders.contains(&folder) {
            return true;
        }
    }
    false
}

/// Whether the `SKILL.md` at `path`, which holds `document`, is an example or a fixture by where it lies.
pub(super) fn is_material(path: &RelPath, document: &Document) -> bool {
    let folder = path.parent();
    // A skill may well be called `test` or `docs`, and then it says so.
    let is_named_after_folder = document
        .name()
        .is_some_and(|name| is_same_name(name, folder.file_name()));
    let around = if is_named_after_folder {
        folder.parent()
    } else {
        folder
    };

    around
        .parts()
        .map(NameKey::new)
        .any(|key| MATERIAL.contains(&key.as_str().strip_suffix('s').unwrap_or(key.as_str())))
}
