//! Which files of a package are code that its capabilities may run.

use std::collections::BTreeSet;

use super::capability::Capability;
use super::layout::is_skill_file;
use super::{Package, marketplace, plugin};
use crate::base::path::RelPath;
use crate::base::tree::File;
use crate::formats::manifest;

/// The endings of files that are read by people and models.
const PROSE_EXTENSIONS: [&str; 6] = ["md", "png", "jpg", "jpeg", "gif", "webp"];

/// The top-level folders that hold what an author needs, and that a package's programs seldom load.
const AUTHORS_FOLDERS: [&str; 5] = ["tests", "test", "docs", "evals", ".github"];

/// Those of `paths` that a capability of `package` may run.
///
/// A script can load any file, so all count but the manifests, whose capabilities are compared one by
/// one. Prose and the author's folders count only if a capability or any other code names them.
pub(crate) fn among<'a>(
    package: &Package,
    paths: impl IntoIterator<Item = &'a RelPath>,
) -> Vec<RelPath> {
    let capabilities: BTreeSet<_> = package
        .capabilities()
        .into_iter()
        .filter(Capability::runs_code)
        .collect();
    if capabilities.is_empty() {
        return Vec::new();
    }
    let counts_unnamed = |path: &RelPath| {
        authors_folder(path).is_none() && !is_prose(path, package.tree.get(path.as_str()))
    };
    let code = package
        .tree
        .iter()
        .filter(|(path, _)| !is_manifest(path) && counts_unnamed(path));
    let code: Vec<_> = code
        .map(|(_, file)| String::from_utf8_lossy(&file.bytes))
        .collect();
    let capability_names = |name: &str| {
        capabilities
            .iter()
            .any(|capability| capability.mentions(name))
    };
    let code_names = |name: &str| code.iter().any(|text| text.contains(name));

    let mut found = Vec::new();
    for path in paths.into_iter().filter(|path| !is_manifest(path)) {
        let name = distinct_name(path);
        let is_in_folder_in_use =
            authors_folder(path).is_some_and(|folder| capability_names(&format!("{folder}/")));
        if counts_unnamed(path)
            || is_in_folder_in_use
            || capability_names(&name)
            || code_names(&name)
        {
            found.push(path.clone());
        }
    }
    found
}

fn authors_folder(path: &RelPath) -> Option<&str> {
    path.as_str()
        .split_once('/')
        .map(|(top, _)| top)
        .filter(|top| AUTHORS_FOLDERS.contains(top))
}

fn is_manifest(path: &RelPath) -> bool {
    [plugin::FILE, marketplace::FILE, manifest::FILE].contains(&path.as_str())
}

/// `file` is `None` for one that the package no longer has.
fn is_prose(path: &RelPath, file: Option<&File>) -> bool {
    let name = path.file_name().to_lowercase();
    let extension = name.rsplit_once('.').map(|(_, extension)| extension);
    let has_prose_name = match extension {
        Some(extension) => PROSE_EXTENSIONS.contains(&extension),
        None => ["license", "licence", "notice"].contains(&name.as_str()),
    };
    has_prose_name && !file.is_some_and(|file| file.executable || file.bytes.starts_with(b"#!"))
}

/// The end of `path` that a script would spell: its file name, with its folder where all have one name.
fn distinct_name(path: &RelPath) -> String {
    if is_skill_file(path) {
        format!("{}/{}", path.parent().file_name(), path.file_name())
    } else {
        path.file_name().to_owned()
    }
}
