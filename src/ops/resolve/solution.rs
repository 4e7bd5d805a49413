//! From a manifest and the old lock to the new lock, with every package read.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use semver::Version;

use super::catalogue::{ReleaseCatalogue, Requests};
use super::lookup::RegistryLookup;
use super::upgrade::UpgradePolicy;
use crate::base::code::Code;
use crate::base::diagnostic::{Error, Result, bail};
use crate::base::name::{NameKey, PackageName};
use crate::formats::lockfile::{Locked, Lockfile};
use crate::formats::manifest::Manifest;
use crate::formats::package::{Package, baseline, lean};
use crate::ops::load;
use crate::project::Project;
use crate::solve::{self, Solution};
use crate::source::Sources;
use crate::sys::parallel;
use crate::vet::Reviews;

/// One release of each package that a scope needs.
#[derive(Default)]
pub(crate) struct ResolvedPackages {
    /// The lock that pins them. It has no language, since that takes a link to settle.
    pub(crate) lock: Lockfile,
    /// The packages, in order of name.
    pub(crate) packages: Vec<Arc<Package>>,
    /// For a package of which a higher version than the chosen one was seen, the highest.
    pub(crate) newer: BTreeMap<PackageName, Version>,
    /// The packages that were to be updated and stay as they are, each with what its source said.
    pub(crate) unreachable: BTreeMap<PackageName, Error>,
}

/// Chooses, fetches and reads the packages that `manifest` needs.
///
/// Each stays as `old_lockfile` has it, unless `upgrade` or a conflict moves it.
pub(crate) fn resolve(
    project: &Project,
    sources: &Sources,
    manifest: &Manifest,
    old_lockfile: &Lockfile,
    upgrade: &UpgradePolicy,
) -> Result<ResolvedPackages> {
    resolve_among(project, sources, manifest, old_lockfile, upgrade, None)
}

/// Does what [`resolve`] does. With `reviews`, no package moves to a release that they do not accept.
pub(crate) fn resolve_among(
    project: &Project,
    sources: &Sources,
    manifest: &Manifest,
    old_lockfile: &Lockfile,
    upgrade: &UpgradePolicy,
    reviews: Option<&Reviews>,
) -> Result<ResolvedPackages> {
    let lookup = RegistryLookup {
        sources,
        registries: manifest.registries.clone(),
    };
    let mut requests = Requests::new();
    for (name, dependency) in &manifest.dependencies {
        requests.push((name.clone(), dependency.request(&manifest.registries)?));
    }

    let mut widened = BTreeSet::new();
    loop {
        let mut catalogue =
            ReleaseCatalogue::new(&lookup, old_lockfile, upgrade, &widened, reviews);
        let roots = catalogue.add_requests(None, &requests)?;
        let conflict = match solve::solve(&roots, &mut catalogue)? {
            Solution::Chosen(chosen) => {
                return read_all(project, manifest, &catalogue, old_lockfile, chosen);
            }
            Solution::Conflict(conflict) => conflict,
        };

        let more = catalogue.packages_to_widen();
        if more.is_empty() || *upgrade == UpgradePolicy::Frozen {
            return Err(conflict.into());
        }
        widened.extend(more);
    }
}

/// Reads the `chosen` release of each package.
fn read_all(
    project: &Project,
    manifest: &Manifest,
    catalogue: &ReleaseCatalogue,
    old_lockfile: &Lockfile,
    chosen: BTreeMap<PackageName, usize>,
) -> Result<ResolvedPackages> {
    require_distinct_names(chosen.keys())?;
    let results = parallel::map(&Vec::from_iter(chosen), |(name, position)| {
        read(project, catalogue, name, *position)
    });

    let mut resolved = ResolvedPackages::default();
    resolved.lock.unknown.clone_from(&old_lockfile.unknown);
    for result in results {
        let (mut locked, package) = result?;
        let name = locked.name.clone();
        if let Some(old) = old_lockfile.packages.get(&name)
            && old.has_same_files(&locked)
        {
            locked.unknown.clone_from(&old.unknown);
        }
        if let Some(newest) = catalogue.package(&name).newest_version()
            && locked.version.as_ref() < Some(&newest)
        {
            resolved.newer.insert(name.clone(), newest);
        }
        if let Some(error) = &catalogue.package(&name).unreachable {
            resolved.unreachable.insert(name.clone(), error.clone());
        }

        let package = lean::with_parts(package, &manifest.parts_of(&name))?;
        resolved.packages.push(Arc::new(package));
        resolved.lock.packages.insert(name, locked);
    }
    Ok(resolved)
}

/// Reads one release, and completes its entry in the lock from its files.
fn read(
    project: &Project,
    catalogue: &ReleaseCatalogue,
    name: &PackageName,
    position: usize,
) -> Result<(Locked, Package)> {
    let (mut locked, fetched) = catalogue.fetch(name, position)?;
    let kept = catalogue.kept_entry(&locked);
    locked.baseline = Some(!kept.is_some_and(Locked::ignores_rules));
    locked.is_agent_plugin = kept.is_none_or(|kept| kept.is_agent_plugin);
    let mut package = load::package(project, &locked, fetched)?;
    if !baseline::is_declared(package.manifest()) {
        locked.baseline = None;
    }
    if package.metadata.agent_plugin.is_none() {
        locked.is_agent_plugin = false;
    } else if let Some(kept) = kept
        && !kept.is_agent_plugin
    {
        // skillpm 0.1 did not read the version in its manifest either.
        locked.version.clone_from(&kept.version);
        package.version.clone_from(&kept.version);
    }

    let capabilities = package.capabilities();
    locked.capabilities = capabilities.iter().map(ToString::to_string).collect();
    locked.capabilities.dedup();
    locked.dependencies = package.manifest().dependencies.keys().cloned().collect();
    Ok((locked, package))
}

/// Fails if two names differ only in ways that clients ignore.
fn require_distinct_names<'a>(names: impl Iterator<Item = &'a PackageName>) -> Result<()> {
    let mut seen = BTreeMap::new();
    for name in names {
        if let Some(first) = seen.insert(NameKey::new(name.as_str()), name) {
            bail!(
                Code::AmbiguousPackage,
                "clients take the packages `{first}` and `{name}` for one";
                "install one under another name with `--as NAME`"
            );
        }
    }
    Ok(())
}
