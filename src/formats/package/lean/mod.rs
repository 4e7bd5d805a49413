//! The part of a package that is installed: its definitions and programs, and all that they use.
//!
//! `authors` and `roles` say which files only the author needs, `mention` and `named` what a
//! text names, and `walk` puts the two together. Digests and approvals cover the whole package.

mod authors;
mod mention;
mod named;
mod roles;
mod walk;

use std::collections::BTreeSet;
use std::sync::Arc;

pub(crate) use self::authors::is_authors_directory;
use self::walk::Walk;
use super::portion::Portion;
use super::{Package, renamed, rules};
use crate::base::code::Code;
use crate::base::diagnostic::{Diagnostic, Result, bail};
use crate::base::name::is_same_name;
use crate::base::path::RelPath;
use crate::base::tree::Tree;
use crate::formats::definition::Definition;
use crate::formats::manifest::dependency::PackageParts;

/// Returns `package` with the `parts` that its scope asks for. It fails if it lacks one of them.
pub(crate) fn with_parts(mut package: Package, parts: &PackageParts) -> Result<Package> {
    package.parts = parts.clone();
    let name = &package.name;

    for wanted in &parts.only {
        if !has_definition(&package, wanted) {
            let message = format!("`{name}` has no skill, agent or command named `{wanted}`");
            let known = package.definitions.iter().map(|found| &found.name);
            let hint = "see the names with `skillpm install SPEC --list`, and correct `--only`, \
                        or `only` in `skillpm.toml`";
            let error = Diagnostic::error(Code::UnknownName, message);
            return Err(error.suggest(wanted, known, hint).into());
        }
    }
    if let Some(directory) = &parts.rules
        && rules::all(&package).is_empty()
    {
        bail!(
            Code::NotFound,
            "`{name}` has no rules in `{directory}`";
            "make `rules` in `skillpm.toml` name a folder of Markdown files in the package"
        );
    }
    Ok(package)
}

/// Whether `package` has a definition that `--only` would take for `name`.
pub(crate) fn has_definition(package: &Package, name: &str) -> bool {
    all_definitions(package).any(|definition| is_called(package, definition, name))
}

/// Returns the files that the hosts and a run get of `package`.
pub(crate) fn files(package: &Package) -> &Tree {
    &portion(package).files
}

/// Returns the paths of the files of `package` that are not installed.
pub(crate) fn left_out(package: &Package) -> Vec<RelPath> {
    let installed = files(package);
    let mut paths: Vec<_> = package.tree.paths().cloned().collect();
    paths.retain(|path| installed.get(path.as_str()).is_none());
    paths
}

/// Returns the paths that are installed of `new`, and those that were of `old`, its earlier release.
pub(crate) fn installed_paths(old: Option<&Package>, new: &Package) -> BTreeSet<RelPath> {
    let mut paths: BTreeSet<_> = files(new).paths().cloned().collect();
    paths.extend(rules::all(new).iter().map(|rule| rule.path.clone()));
    if let Some(old) = old {
        // An earlier release is read without the parts that its scope asked for.
        paths.extend(choose(old, &new.parts).files.paths().cloned());
        if let Some(directory) = &new.parts.rules {
            paths.extend(old.tree.within(directory).map(|(path, _)| path.clone()));
        }
    }
    paths
}

/// Whether `only` lets `definition`, which is in `package`, be installed.
pub(crate) fn takes(package: &Package, definition: &Definition) -> bool {
    if package.parts.only.is_empty() {
        return true;
    }
    let mut taken = portion(package).definitions.iter();
    taken.any(|other| other.is(definition))
}

/// Returns the definitions that `only` does not name, and that are installed since others refer to them.
pub(crate) fn brought_along(package: &Package) -> Vec<&Arc<Definition>> {
    let only = &package.parts.only;
    if only.is_empty() {
        return Vec::new();
    }
    let mut taken: Vec<_> = portion(package).definitions.iter().collect();
    taken.retain(|definition| !only.iter().any(|name| is_called(package, definition, name)));
    taken
}

fn portion(package: &Package) -> &Portion {
    package
        .portion
        .get_or_init(|| choose(package, &package.parts))
}

fn choose(package: &Package, parts: &PackageParts) -> Portion {
    let only = &parts.only;
    let mut walk = Walk::new(package, parts);
    for definition in all_definitions(package) {
        if only.is_empty() || only.iter().any(|name| is_called(package, definition, name)) {
            walk.take(definition);
        }
    }

    let (files, definitions) = walk.finish();
    Portion { files, definitions }
}

fn all_definitions(package: &Package) -> impl Iterator<Item = &Arc<Definition>> {
    package.definitions.iter().chain(&package.unreadable)
}

/// Whether `name` is one that `definition` has, or once had.
fn is_called(package: &Package, definition: &Definition, name: &str) -> bool {
    let mut names = renamed::former_keys(package, definition.kind.namespace(), &definition.name);
    names.extend([definition.name.clone(), definition.qualified()]);
    names.extend(definition.alias());
    names.iter().any(|known| is_same_name(known, name))
}
