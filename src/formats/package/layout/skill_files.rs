//! Which of a package's `SKILL.md` files are skills, and which are only examples or supporting files.

use std::collections::BTreeSet;

use super::files::is_skill_file;
use crate::base::name::{NameKey, is_same_name};
use crate::base::path::RelPath;
use crate::base::tree::Tree;
use crate::formats::definition::document::Document;

/// Directories in which a `SKILL.md` is there to be read or tested. Each may have an `s` at its end.
const EXAMPLE_DIRECTORIES: [&str; 13] = [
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

/// Returns every `SKILL.md` below `directory`.
pub(super) fn all<'a>(tree: &'a Tree, directory: &RelPath) -> Vec<&'a RelPath> {
    let paths = tree.within(directory).map(|(path, _)| path);
    paths
        .filter(|path| is_skill_file(path) && !path.parts().any(|part| part == "node_modules"))
        .collect()
}

/// Returns each `SKILL.md` below `directory` that is not part of another skill.
pub(super) fn below<'a>(tree: &'a Tree, directory: &RelPath) -> Vec<&'a RelPath> {
    outermost(all(tree, directory))
}

/// Returns those of `files` that are not inside the directory of another.
pub(super) fn outermost(files: Vec<&RelPath>) -> Vec<&RelPath> {
    let directories = files.iter().map(|path| path.parent()).collect();
    files
        .into_iter()
        .filter(|path| !is_inside(path, &directories))
        .collect()
}

/// Whether the skill whose file is `path` lies below one of `directories`.
pub(super) fn is_inside(path: &RelPath, directories: &BTreeSet<RelPath>) -> bool {
    let mut directory = path.parent();
    while !directory.is_root() {
        directory = directory.parent();
        if directories.contains(&directory) {
            return true;
        }
    }
    false
}

/// Whether the `SKILL.md` at `path`, which holds `document`, is an example or a fixture by where it lies.
pub(super) fn is_example(path: &RelPath, document: &Document) -> bool {
    let directory = path.parent();
    // A skill may well be called `test` or `docs`, and then it says so.
    let is_named_after_directory = document
        .name()
        .is_some_and(|name| is_same_name(name, directory.file_name()));
    let enclosing = if is_named_after_directory {
        directory.parent()
    } else {
        directory
    };

    enclosing.parts().any(is_example_directory)
}

fn is_example_directory(name: &str) -> bool {
    let key = NameKey::new(name);
    let singular = key.as_str().strip_suffix('s').unwrap_or(key.as_str());
    EXAMPLE_DIRECTORIES.contains(&singular)
}
