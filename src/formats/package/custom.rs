//! A package in which its scope has changed some files, and what an approval of it covers.

use std::sync::Arc;

use super::{Package, code};
use crate::base::diagnostic::Result;
use crate::base::digest::Digest;
use crate::base::path::RelPath;
use crate::base::tree::Tree;

/// Returns `package` as its source has it, before its scope changed any file.
pub(crate) fn as_fetched(package: &Arc<Package>) -> &Arc<Package> {
    package.fetched.as_ref().unwrap_or(package)
}

/// Returns the files of `package` where its source has them, before a skill was moved from its root.
pub(crate) fn shipped_files(package: &Package) -> &Tree {
    let fetched = package.fetched.as_deref().unwrap_or(package);
    fetched
        .nesting
        .as_ref()
        .map_or(&fetched.tree, |nesting| &nesting.before)
}

/// Reads `package` again, with `tree` in place of its files. It keeps its source and its identity.
pub(crate) fn with_tree(package: &Arc<Package>, tree: Tree) -> Result<Arc<Package>> {
    if tree == package.tree {
        return Ok(package.clone());
    }

    let mut custom = Package::read(unnested(package, tree), package.placement.clone(), None)?;
    custom.locked.clone_from(&package.locked);
    custom.version.clone_from(&package.version);
    custom.source.clone_from(&package.source);
    custom.identity = package.identity.clone();
    custom
        .baseline
        .packages
        .clone_from(&package.baseline.packages);
    if !package.extensions.ignored_servers.is_empty() {
        custom.extensions.ignore_agent_plugin();
    }
    custom.parts = package.parts.clone();
    custom.fetched = Some(as_fetched(package).clone());
    Ok(Arc::new(custom.with_root_skill_nested()))
}

/// Returns `tree`, which has the paths of `package`, with a skill that was moved back at the root.
fn unnested(package: &Package, tree: Tree) -> Tree {
    let Some(nesting) = &package.nesting else {
        return tree;
    };

    let mut files = nesting.before.clone();
    for path in package.tree.differing(&tree) {
        let old_path = match path.below(&nesting.directory) {
            Some(inside) if nesting.before.get(path.as_str()).is_none() => inside,
            Some(_) | None => path.clone(),
        };
        match tree.get(path.as_str()) {
            Some(file) => files.insert(old_path, file.clone()),
            None => files.remove(&old_path),
        }
    }
    files
}

/// Returns the paths at which `package` differs from what was fetched.
pub(crate) fn changed_files(package: &Package) -> Vec<&RelPath> {
    match &package.fetched {
        Some(fetched) => fetched.tree.differing(&package.tree).into_iter().collect(),
        None => Vec::new(),
    }
}

/// Returns the digest that an approval of `package` is kept under, if its scope has changed what it
/// may do or what that runs. A change to prose alone keeps the approval of the fetched files.
pub(crate) fn own_code(package: &Package) -> Option<Digest> {
    let fetched = package.fetched.as_ref()?;
    let changed = changed_files(package);
    let mut own_files = code::among(package, changed.iter().copied());
    for path in changed {
        if code::is_manifest(path) {
            own_files.push(path.clone());
        }
    }
    let capabilities = package.capabilities();
    if own_files.is_empty() && capabilities == fetched.capabilities() {
        return None;
    }

    let mut parts = vec![fetched.fingerprint().to_string()];
    for capability in &capabilities {
        parts.push(capability.digest().to_string());
    }
    for path in own_files {
        let content = match package.tree.get(path.as_str()) {
            Some(file) => format!("{} {}", Digest::of(&file.bytes), file.executable),
            None => String::new(),
        };
        parts.push(format!("{path}\n{content}"));
    }
    Some(Digest::of_parts(parts))
}

/// Returns the digest that an approval of `package` is kept under.
pub(crate) fn approval_key(package: &Package) -> Digest {
    let fetched = package.fetched.as_deref().unwrap_or(package);
    own_code(package).unwrap_or_else(|| fetched.fingerprint())
}
