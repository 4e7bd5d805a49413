//! Which files of a package are code that its capabilities may run.

use super::capability::Capability;
use super::layout::is_skill_file;
use super::{Package, marketplace, plugin};
use crate::base::path::RelPath;
use crate::base::tree::{File, Tree};
use crate::formats::manifest;

/// The endings of files that are read by people and models.
const PROSE_EXTENSIONS: [&str; 6] = ["md", "png", "jpg", "jpeg", "gif", "webp"];

/// The top-level directories that hold what an author needs, and that a package's programs seldom load.
const AUTHOR_DIRECTORIES: [&str; 5] = ["tests", "test", "docs", "evals", ".github"];

/// Returns those of `paths` that a capability of `package` may run.
///
/// A script can load any file, so all count but the manifests, whose capabilities are compared one by
/// one. Prose and the author's directories count only if a capability or any other code names them.
pub(crate) fn among<'a>(
    package: &Package,
    paths: impl IntoIterator<Item = &'a RelPath>,
) -> Vec<RelPath> {
    let mut capabilities = package.capabilities();
    capabilities.retain(Capability::runs_code);
    if capabilities.is_empty() {
        return Vec::new();
    }

    let mut scripts = Vec::new();
    for (path, file) in package.tree.iter() {
        if !is_manifest(path) && is_always_code(path, &package.tree) {
            scripts.push(String::from_utf8_lossy(&file.bytes));
        }
    }

    let mut found = Vec::new();
    for path in paths.into_iter().filter(|path| !is_manifest(path)) {
        let name = distinct_name(path);
        if is_always_code(path, &package.tree)
            || capabilities
                .iter()
                .any(|capability| is_named_by(capability, path))
            || scripts.iter().any(|script| script.contains(&name))
        {
            found.push(path.clone());
        }
    }
    found
}

/// Whether `path` counts as code even if nothing names it.
pub(crate) fn is_always_code(path: &RelPath, tree: &Tree) -> bool {
    author_directory(path).is_none() && !is_prose(path, tree.get(path.as_str()))
}

/// Whether `capability` names the file at `path`, or the author's directory that it is in.
fn is_named_by(capability: &Capability, path: &RelPath) -> bool {
    capability.mentions(&distinct_name(path))
        || author_directory(path).is_some_and(|top| capability.mentions(&format!("{top}/")))
}

/// Returns the one of [`AUTHOR_DIRECTORIES`] that `path` is in, if any.
fn author_directory(path: &RelPath) -> Option<&str> {
    let (top, _) = path.as_str().split_once('/')?;
    AUTHOR_DIRECTORIES.into_iter().find(|name| *name == top)
}

/// Whether `path` is one of the files that say what a package is.
pub(crate) fn is_manifest(path: &RelPath) -> bool {
    [plugin::FILE, marketplace::FILE, manifest::FILE].contains(&path.as_str())
}

/// Whether a file is only there to be read. `file` is `None` if the package no longer has it.
fn is_prose(path: &RelPath, file: Option<&File>) -> bool {
    let name = path.file_name().to_lowercase();
    let extension = name.rsplit_once('.').map(|(_, extension)| extension);
    let has_prose_name = match extension {
        Some(extension) => PROSE_EXTENSIONS.contains(&extension),
        None => ["license", "licence", "notice"].contains(&name.as_str()),
    };
    has_prose_name && !file.is_some_and(|file| file.executable || file.bytes.starts_with(b"#!"))
}

/// Returns the end of `path` that a script would spell: its file name, and for a `SKILL.md` its directory.
fn distinct_name(path: &RelPath) -> String {
    if is_skill_file(path) {
        format!("{}/{}", path.parent().file_name(), path.file_name())
    } else {
        path.file_name().to_owned()
    }
}
