//! What a source offers: for `install --list`, for the picker, and for finding `--only` in a marketplace.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use serde::Serialize;

use super::load;
use super::resolve::{self, FoundPackage, PackageFinder, PackageSelection, UpgradePolicy};
use crate::base::code::Code;
use crate::base::diagnostic::{Diagnostic, Result, bail};
use crate::base::text::{quoted, shell_word};
use crate::formats::definition::Kind;
use crate::formats::lockfile::Lockfile;
use crate::formats::manifest::Manifest;
use crate::formats::manifest::dependency::Registry;
use crate::formats::manifest::origin::Origin;
use crate::formats::manifest::spec::Spec;
use crate::formats::package::{Package, lean};
use crate::project::Project;
use crate::source::Sources;

/// One package of a source. It is an entry of `packages` in the JSON of `install --list`.
#[derive(Serialize)]
pub(crate) struct OfferedPackage {
    pub(crate) name: String,
    pub(crate) description: String,
    /// `None` for an entry of a marketplace that was not opened.
    pub(crate) definitions: Option<Vec<OfferedDefinition>>,
}

/// A definition that `--only` can take.
#[derive(Serialize)]
pub(crate) struct OfferedDefinition {
    pub(crate) name: String,
    pub(crate) kind: Kind,
    pub(crate) description: String,
}

/// Returns the packages that `typed` and `selection` stand for, with their definitions.
///
/// For a marketplace of which nothing is chosen, it returns the entries.
pub(crate) fn list(
    project: &Project,
    typed: &str,
    selection: &PackageSelection,
    cwd: &Path,
) -> Result<Vec<OfferedPackage>> {
    let sources = load::sources(project)?;
    let registries = project.editor()?.manifest()?.registries;
    let finder = PackageFinder::new(project, &sources, registries, cwd)?;
    let spec = finder.parse(typed)?;

    if let Spec::Repo { repo, .. } = &spec
        && selection.plugins.is_empty()
        && !selection.all
    {
        let mut entries = Vec::new();
        for listing in sources.listings(&Origin::Repo(repo.clone()))? {
            entries.push(OfferedPackage {
                name: listing.name,
                description: listing.description,
                definitions: None,
            });
        }
        if entries.len() > 1 {
            return Ok(entries);
        }
    }

    let mut offered = Vec::new();
    for found in finder.find(spec, selection)? {
        let package = read(project, &sources, finder.registries(), &found)?;
        offered.push(describe(&package));
    }
    Ok(offered)
}

fn describe(package: &Package) -> OfferedPackage {
    let mut definitions = Vec::new();
    for definition in &package.definitions {
        definitions.push(OfferedDefinition {
            name: definition.name.clone(),
            kind: definition.kind,
            description: definition.description(),
        });
    }
    OfferedPackage {
        name: package.name.to_string(),
        description: package.metadata.description().to_owned(),
        definitions: Some(definitions),
    }
}

/// Gives each of `names` to the one of `found` that defines it, and drops the packages that get none.
pub(super) fn narrow(
    project: &Project,
    sources: &Sources,
    registries: &BTreeMap<String, Registry>,
    found: &mut Vec<FoundPackage>,
    names: &[String],
) -> Result<()> {
    if let [only] = found.as_mut_slice() {
        only.dependency.parts.only = names.to_vec();
        return Ok(());
    }

    let mut packages = Vec::new();
    for candidate in found.iter() {
        match read(project, sources, registries, candidate) {
            Ok(package) => packages.push(package),
            Err(error) => sources.warn(error.first().clone().tolerated()),
        }
    }
    for name in names {
        let owner = owner_of(name, &packages)?;
        for candidate in found.iter_mut() {
            if candidate.name == owner.name {
                candidate.dependency.parts.only.push(name.clone());
            }
        }
    }
    found.retain(|candidate| !candidate.dependency.parts.only.is_empty());
    Ok(())
}

/// Returns the one of `packages` that defines `name`.
fn owner_of<'a>(name: &str, packages: &'a [Arc<Package>]) -> Result<&'a Package> {
    let mut owners: Vec<_> = packages.iter().collect();
    owners.retain(|package| lean::has_definition(package, name));

    let error = match owners[..] {
        [owner] => return Ok(owner),
        [] => {
            let message = format!("no package there has a skill, agent or command named `{name}`");
            let definitions = packages.iter().flat_map(|package| &package.definitions);
            let known = definitions.map(|definition| &definition.name);
            let hint =
                "see the names with `--list`; an entry in another repository needs `--plugin NAME`";
            Diagnostic::error(Code::UnknownName, message).suggest(name, known, hint)
        }
        [first, ..] => {
            let all = quoted(owners.iter().map(|package| &package.name));
            let example = shell_word(first.name.as_str());
            Diagnostic::error(Code::AmbiguousName, format!("`{name}` is in each of {all}"))
                .hint(format!("choose one, as with `--plugin {example}`"))
        }
    };
    Err(error.into())
}

/// Fetches and reads `found`, as it would be in a project that has nothing else.
fn read(
    project: &Project,
    sources: &Sources,
    registries: &BTreeMap<String, Registry>,
    found: &FoundPackage,
) -> Result<Arc<Package>> {
    let mut manifest = Manifest::default();
    manifest.registries.clone_from(registries);
    let dependencies = &mut manifest.dependencies;
    dependencies.insert(found.name.clone(), found.dependency.clone());

    let no_lock = Lockfile::default();
    let resolved = resolve::resolve(
        project,
        sources,
        &manifest,
        &no_lock,
        &UpgradePolicy::Needed,
    )?;
    let mut packages = resolved.packages.into_iter();
    let Some(package) = packages.find(|package| package.name == found.name) else {
        bail!(Code::UnknownPackage, "there is no package `{}`", found.name);
    };
    Ok(package)
}
