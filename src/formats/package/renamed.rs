//! `[renamed]`: the names and paths that a package once had, which rules may still be written for.

use super::Package;
use crate::base::name::{QualifiedName, is_same_name};
use crate::base::path::RelPath;
use crate::formats::definition::Namespace;
use crate::formats::manifest::file_key::FileKey;

/// Returns what `package` once called `name`, the latest first. A name that it still has is not one.
pub(crate) fn former_names<'a>(
    package: &'a Package,
    namespace: Namespace,
    name: &str,
) -> Vec<&'a str> {
    let renamed = &package.manifest().renamed;
    let mut former = Vec::new();
    if renamed.is_empty() {
        return former;
    }

    let mut pending = vec![name];
    while let Some(later) = pending.pop() {
        for (old, new) in renamed {
            let old = old.as_str();
            if is_same_name(new, later)
                && !former.contains(&old)
                && !has_name(package, namespace, old)
            {
                former.push(old);
                pending.push(old);
            }
        }
    }
    former
}

/// Returns `PACKAGE:OLD` and then `OLD`, for each of the [`former_names`] of `name`.
pub(crate) fn former_keys(package: &Package, namespace: Namespace, name: &str) -> Vec<String> {
    let mut keys = Vec::new();
    for old in former_names(package, namespace, name) {
        keys.push(QualifiedName::in_package(&package.name, old).to_string());
        keys.push(old.to_owned());
    }
    keys
}

/// Whether `package` defines `name`, readably or not, or has a slot for it.
pub(crate) fn has_name(package: &Package, namespace: Namespace, name: &str) -> bool {
    for definition in package.definitions.iter().chain(&package.unreadable) {
        if definition.kind.namespace() == namespace && is_same_name(&definition.name, name) {
            return true;
        }
    }
    let mut slots = package.manifest().slots.keys();
    namespace == Namespace::Agents && slots.any(|slot| is_same_name(slot, name))
}

/// Returns the files of `package` that `key` could mean, where they are now.
pub(crate) fn files_named<'a>(package: &'a Package, key: &FileKey) -> Vec<&'a RelPath> {
    let renamed = &package.manifest().renamed;
    let mut key = key.clone();

    // No chain is longer than the table, unless it is a circle.
    for _ in 0..=renamed.len() {
        let found = key.candidates(&package.tree);
        if !found.is_empty() {
            return found;
        }
        let mut entries = renamed.iter();
        match entries.find_map(|(old, new)| moved(&key.path, old, new)) {
            Some(path) => key.path = path,
            None => break,
        }
    }
    Vec::new()
}

/// Returns where `package` says that it has moved the file that it had at `path`.
pub(crate) fn moved_file<'a>(package: &'a Package, path: &RelPath) -> Option<&'a RelPath> {
    let key = FileKey {
        package: package.name.to_string(),
        path: path.to_string(),
    };
    match files_named(package, &key)[..] {
        [only] if key.candidates(&package.tree).is_empty() => Some(only),
        [] | [_, ..] => None,
    }
}

/// Returns what becomes of `path`, which may be only an end, if `old` is now `new`. That is a
/// file, a directory, or a definition that either is named after.
fn moved(path: &str, old: &str, new: &str) -> Option<String> {
    let path = format!("/{path}");
    let old = format!("/{}", old.trim_end_matches('/'));
    if old.ends_with(&path) {
        return Some(new.to_owned());
    }

    if let Some(above) = path.strip_suffix(&format!("{old}.md")) {
        return Some(
            format!("{above}/{new}.md")
                .trim_start_matches('/')
                .to_owned(),
        );
    }

    let (above, below) = path.split_once(&format!("{old}/"))?;
    let joined = format!("{above}/{}/{below}", new.trim_end_matches('/'));
    Some(joined.trim_start_matches('/').to_owned())
}
