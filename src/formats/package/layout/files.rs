//! What a file's name and place in a package say about it.

use std::collections::BTreeSet;

use crate::base::diagnostic::Result;
use crate::base::name::slug;
use crate::base::path::RelPath;
use crate::base::tree::Tree;
use crate::formats::definition::document::{self, Document};
use crate::formats::package::plugin;

/// The names of the Markdown files that any repository may have, and that define nothing.
const BOILERPLATE: [&str; 9] = [
    "readme",
    "license",
    "changelog",
    "contributing",
    "security",
    "code_of_conduct",
    "claude",
    "agents",
    "notice",
];

/// Whether `path` is a `SKILL.md`, in any letter case.
pub(crate) fn is_skill_file(path: &RelPath) -> bool {
    path.file_name().eq_ignore_ascii_case("SKILL.md")
}

/// Whether `path` is a README, a licence or the like.
pub(crate) fn is_boilerplate(path: &RelPath) -> bool {
    let first_word = path.file_name().split('.').next().unwrap_or_default();
    BOILERPLATE.contains(&first_word.to_lowercase().as_str())
}

/// Returns `sub:name`, for a definition called `name` whose file is `sub/any.md`.
pub(crate) fn nested_name(file: &RelPath, name: &str) -> String {
    let directory = file.parent();
    let mut parts: Vec<_> = directory.parts().collect();
    parts.push(name);
    parts.join(":")
}

/// Returns the name that a file gives to its definition.
pub(super) fn stem(path: &RelPath) -> &str {
    let stem = path.markdown_stem().unwrap_or_default();
    // Copilot's agents are called `NAME.agent.md`.
    stem.trim_end_matches(".agent")
}

/// Returns the name of the command whose file is `path`, which is or is below `directory`.
pub(super) fn command_name(path: &RelPath, directory: &RelPath) -> String {
    nested_name(&path.below(directory).unwrap_or_default(), stem(path))
}

/// Returns the top-level directory `name`, in whatever letter case it was saved.
pub(super) fn top_directory(tree: &Tree, name: &str) -> RelPath {
    let saved = tree
        .paths()
        .filter_map(|path| path.parts().next())
        .find(|first| first.eq_ignore_ascii_case(name));
    RelPath::trusted(saved.unwrap_or(name))
}

/// Returns the Markdown file at `path`, or all those below it.
pub(super) fn markdown<'a>(tree: &'a Tree, path: &RelPath) -> Vec<&'a RelPath> {
    let itself = tree.find(path.as_str());
    let files = itself.into_iter().chain(tree.within(path));
    files
        .map(|(path, _)| path)
        .filter(|path| path.markdown_stem().is_some())
        .collect()
}

/// Reads the file at `path` as a definition. Only one that is over a limit fails.
pub(super) fn read(tree: &Tree, path: &RelPath) -> Result<Document> {
    let bytes = tree.get(path.as_str()).map_or(&[][..], |file| &file.bytes);
    Document::parse_any(&bytes[..bytes.len().min(document::MAX_BYTES + 1)], path)
}

/// Returns the path that stands for the command `name` of a manifest's `commands` map.
///
/// It is the path of no file in `tree`: the command is more than any file holds, and its source may
/// be another definition too.
pub(super) fn mapped_command_path(name: &str, tree: &Tree) -> RelPath {
    let mut path = format!("{}#{}", plugin::FILE, slug(name));
    while tree.get(&path).is_some() {
        path.push('#');
    }
    RelPath::trusted(path)
}

/// Whether `path` came from [`mapped_command_path`].
pub(crate) fn is_mapped_command(path: &RelPath) -> bool {
    path.as_str()
        .strip_prefix(plugin::FILE)
        .is_some_and(|rest| rest.starts_with('#'))
}

/// Returns the top-level directories of `tree` whose Markdown takes arguments, as commands do.
pub(crate) fn command_folders(tree: &Tree) -> Vec<RelPath> {
    let mut directories = BTreeSet::new();
    for (path, file) in tree.iter() {
        let directory = path.parent();
        if directory.parts().count() == 1
            && path.markdown_stem().is_some()
            && !is_boilerplate(path)
            && String::from_utf8_lossy(&file.bytes).contains("$ARGUMENTS")
        {
            directories.insert(directory);
        }
    }
    directories.into_iter().collect()
}
