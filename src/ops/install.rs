//! `install`: adding dependencies, or with none named, installing what the lock holds.

use std::collections::BTreeMap;
use std::path::Path;

use super::offer;
pub(crate) use super::resolve::PackageSelection;
use super::resolve::{FoundPackage, PackageFinder};
use super::sync::{self, Edits, PendingSync, SyncOptions, Transaction};
use crate::base::code::Code;
use crate::base::diagnostic::{Result, bail};
use crate::base::name::{PackageName, is_same_name};
use crate::base::path::RelPath;
use crate::formats::address::without_credentials;
use crate::formats::manifest::Manifest;
use crate::formats::manifest::dependency::{Dependency, PackageParts, Registry};
use crate::formats::manifest::origin::Origin;
use crate::formats::manifest::spec::Spec;
use crate::project::Project;

/// Plans to add the packages of `specs`, which were typed in `cwd`.
pub(crate) fn install<'a>(
    project: &'a Project,
    options: SyncOptions,
    specs: &[String],
    selection: &PackageSelection,
    cwd: &Path,
) -> Result<PendingSync<'a>> {
    if selection.rename.is_some() && specs.len() > 1 {
        bail!(
            Code::InvalidArgument,
            "`--as` renames one package";
            "install them one at a time"
        );
    }
    if !selection.only.is_empty() && specs.len() > 1 {
        bail!(
            Code::InvalidArgument,
            "`--only` chooses from one source";
            "install them one at a time"
        );
    }
    if specs.is_empty() {
        let manifest = project.manifest_path();
        if !manifest.exists() {
            bail!(
                Code::NotFound,
                "there is no `{}` to install from", project.show(&manifest);
                "name a package, as in `skillpm install pr-review`"
            );
        }
        return sync::plan_unedited(project, options);
    }

    let (transaction, mut edits) = Transaction::begin(project, options)?;
    for typed in specs {
        add_typed(&transaction, &mut edits, typed, selection, cwd)?;
    }
    let plan = sync::plan(transaction, edits)?;
    Ok(PendingSync::Planned(Box::new(plan)))
}

/// Adds the dependencies that the spec `typed` stands for.
pub(super) fn add_typed(
    transaction: &Transaction,
    edits: &mut Edits,
    typed: &str,
    selection: &PackageSelection,
    cwd: &Path,
) -> Result<()> {
    let before = edits.editor.manifest()?;
    let spec = finder(transaction, &before, cwd)?.parse(typed)?;
    let wants_latest = matches!(spec, Spec::Named { .. }) && typed.ends_with("@latest");
    for name in add_spec(transaction, edits, spec, selection, cwd)? {
        if wants_latest && before.dependencies.contains_key(&name) {
            allow_latest(edits, name)?;
        }
    }

    for name in &edits.requested {
        let spec = edits.typed_specs.entry(name.clone());
        spec.or_insert_with(|| as_arguments(typed, &selection.plugins));
    }
    Ok(())
}

/// Adds the dependencies that `spec` stands for, and returns their names.
pub(super) fn add_spec(
    transaction: &Transaction,
    edits: &mut Edits,
    spec: Spec,
    selection: &PackageSelection,
    cwd: &Path,
) -> Result<Vec<PackageName>> {
    let manifest = edits.editor.manifest()?;
    let finder = finder(transaction, &manifest, cwd)?;

    // A bare name that the manifest has already keeps its source.
    if let Spec::Named {
        name,
        registry: None,
        version,
    } = &spec
        && selection.rename.is_none()
        && selection.plugins.is_empty()
        && finder.registry_to_choose_from(name, selection).is_none()
        && let Some(old) = manifest.dependencies.get(name)
    {
        let mut dependency = old.clone();
        if version.is_some() {
            dependency.version = version.clone();
        }
        dependency.parts = with_more(&old.parts, &selection.only);
        if dependency != *old {
            edits.editor.set_dependency(name, &dependency);
        }
        edits.requested.insert(name.clone());
        return Ok(vec![name.clone()]);
    }

    let mut found = finder.find(spec, selection)?;
    if !selection.only.is_empty() {
        let Transaction {
            project, sources, ..
        } = transaction;
        offer::narrow(
            project,
            sources,
            finder.registries(),
            &mut found,
            &selection.only,
        )?;
    }
    if let Some(new_name) = &selection.rename {
        rename(&mut found, new_name)?;
    }

    let names = found.iter().map(|package| package.name.clone()).collect();
    for package in found {
        let registries = finder.registries();
        if let Some(old) = manifest.dependencies.get(&package.name)
            && !transaction.options.force
        {
            require_same_source(old, &package, registries)?;
            // Whoever asks for a package by its own name means that name to be that package.
            if selection.rename.is_some() {
                require_same_package(transaction, old, &package, registries)?;
            }
        }
        add_dependency(edits, package, &manifest, registries)?;
    }
    Ok(names)
}

fn finder<'a>(
    transaction: &'a Transaction,
    manifest: &Manifest,
    cwd: &'a Path,
) -> Result<PackageFinder<'a>> {
    let registries = manifest.registries.clone();
    PackageFinder::new(transaction.project, &transaction.sources, registries, cwd)
}

/// Frees a dependency that is already there from its range and from the lock.
fn allow_latest(edits: &mut Edits, name: PackageName) -> Result<()> {
    let Some(mut dependency) = edits.editor.manifest()?.dependencies.remove(&name) else {
        return Ok(());
    };
    if dependency.version.is_some() {
        dependency.version = None;
        edits.editor.set_dependency(&name, &dependency);
        edits.unversioned.insert(name.clone());
    }
    edits.upgrade.add(name);
    Ok(())
}

/// Gives the one package in `found` the name that `--as` asks for.
fn rename(found: &mut [FoundPackage], new_name: &str) -> Result<()> {
    if found.len() > 1 {
        bail!(
            Code::AmbiguousPackage,
            "`--as` renames one package, and this is {}", found.len();
            "choose one with `--plugin NAME`"
        );
    }
    if let Some(package) = found.first_mut() {
        let new_name = PackageName::new(new_name)?;
        if new_name != package.name {
            package.dependency.package = Some(package.name.clone());
            package.name = new_name;
        }
    }
    Ok(())
}

/// Fails if `new` would replace the dependency `old` from another source.
fn require_same_source(
    old: &Dependency,
    new: &FoundPackage,
    registries: &BTreeMap<String, Registry>,
) -> Result<()> {
    let new_source = SourceIdentity::of(&new.dependency, registries)?;
    let old_source = SourceIdentity::of(old, registries)?;
    if new_source != old_source {
        bail!(
            Code::AlreadyExists,
            "`{}` is already installed, from another source", new.name;
            "keep both with `--as NAME`, or replace it with `--force`"
        );
    }
    Ok(())
}

/// Fails if `--as` has given `new` the name of `old`, which is another package of the same source.
fn require_same_package(
    transaction: &Transaction,
    old: &Dependency,
    new: &FoundPackage,
    registries: &BTreeMap<String, Registry>,
) -> Result<()> {
    let installed_name = &new.name;
    let old_package = old.package.as_ref().unwrap_or(installed_name);
    let new_package = new.dependency.package.as_ref().unwrap_or(installed_name);
    if old_package == new_package {
        return Ok(());
    }

    // If the source has only one of the two names, the package may just have been renamed.
    let origin = new.dependency.request(registries)?.origin;
    let origin = origin.unwrap_or(Origin::Builtin);
    let sources = &transaction.sources;
    if sources.offers(&origin, old_package)? && sources.offers(&origin, new_package)? {
        bail!(
            Code::AlreadyExists,
            "installing `{new_package}` as `{installed_name}` would replace the package `{old_package}`";
            "choose another name, or first run `skillpm remove {installed_name}{}`",
            transaction.project.flag()
        );
    }
    Ok(())
}

/// Writes the entry of `package` into the scope, whose manifest was `manifest` before.
fn add_dependency(
    edits: &mut Edits,
    package: FoundPackage,
    manifest: &Manifest,
    registries: &BTreeMap<String, Registry>,
) -> Result<()> {
    let FoundPackage {
        name,
        mut dependency,
    } = package;
    dependency.parts = with_more(&manifest.parts_of(&name), &dependency.parts.only);
    let origin = dependency.request(registries)?.origin;
    edits.requested.insert(name.clone());

    // Asking again for the same entry, with no range, keeps the range that it has.
    if let Some(old) = manifest.dependencies.get(&name) {
        let mut same = old.clone();
        same.parts = dependency.parts.clone();
        let without_range = Dependency {
            version: None,
            ..same.clone()
        };
        if dependency == without_range {
            if same != *old {
                edits.editor.set_dependency(&name, &same);
            }
            return Ok(());
        }
    }

    // A teammate does not have this user's registries, so the project names the one that it uses.
    if let Some(key) = &dependency.registry
        && !manifest.registries.contains_key(key)
        && let Some(registry) = registries.get(key)
    {
        edits.editor.set_registry(key, registry);
    }

    edits.editor.set_dependency(&name, &dependency);
    if dependency.version.is_none() && !matches!(origin, Some(Origin::Repo(_))) {
        edits.unversioned.insert(name);
    }
    Ok(())
}

/// Returns `parts` with `names` added to its `only`.
fn with_more(parts: &PackageParts, names: &[String]) -> PackageParts {
    let mut parts = parts.clone();
    for name in names {
        if !parts.only.iter().any(|known| is_same_name(known, name)) {
            parts.only.push(name.clone());
        }
    }
    parts
}

/// What makes two dependencies come from one source, whatever ref or version each asks for.
#[derive(PartialEq)]
struct SourceIdentity {
    address: String,
    subdir: RelPath,
}

impl SourceIdentity {
    fn of(dependency: &Dependency, registries: &BTreeMap<String, Registry>) -> Result<Self> {
        let origin = dependency.request(registries)?.origin;
        let origin = origin.unwrap_or(Origin::Builtin);
        let address = without_credentials(origin.address());
        let address = address.trim_end_matches('/').trim_end_matches(".git");

        let subdir = match origin {
            Origin::Repo(repo) => repo.subdir,
            Origin::Builtin | Origin::Registry(_) => RelPath::default(),
        };
        Ok(Self {
            address: address.to_owned(),
            subdir,
        })
    }
}

/// Returns a spec and the plugins that are chosen from it, as a suggested command has them.
pub(super) fn as_arguments(typed: &str, plugins: &[String]) -> String {
    let mut words = vec![without_credentials(typed)];
    for plugin in plugins {
        words.extend(["--plugin".to_owned(), plugin.clone()]);
    }
    shlex::try_join(words.iter().map(String::as_str)).unwrap_or_default()
}
