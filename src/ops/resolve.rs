//! From a manifest and the old lock to the new lock, with every package read.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use semver::Version;

use super::catalogue::{Catalogue, UpgradePolicy};
use super::load;
use super::origins::Lookup;
use crate::base::code::Code;
use crate::base::diagnostic::{Result, bail};
use crate::base::name::{NameKey, PackageName};
use crate::formats::lockfile::Lockfile;
use crate::formats::manifest::Manifest;
use crate::formats::package::Package;
use crate::project::Project;
use crate::solve::{self, Solution};
use crate::source::Sources;
use crate::sys::parallel;

#[derive(Default)]
pub(super) struct Resolved {
    pub(super) lock: Lockfile,
    pub(super) packages: Vec<Arc<Package>>,
    /// Versions that were seen, and are higher than the one chosen.
    pub(super) newer: BTreeMap<PackageName, Version>,
}

pub(super) fn resolve(
    project: &Project,
    sources: &Sources,
    manifest: &Manifest,
    lock: &Lockfile,
    moving: &UpgradePolicy,
) -> Result<Resolved> {
    let lookup = Lookup {
        sources,
        registries: &manifest.registries,
    };
    let requests = manifest
        .dependencies
        .iter()
        .map(|(name, dependency)| Ok((name.clone(), dependency.request(&manifest.registries)?)));
    let requests = requests.collect::<Result<Vec<_>>>()?;
    let mut wide = BTreeSet::new();
    loop {
        let mut catalogue = Catalogue {
            lookup: &lookup,
            lock,
            moving,
            wide: &wide,
            entries: BTreeMap::new(),
            lacking: BTreeSet::new(),
        };
        let roots = catalogue.meet(None, &requests)?;
        let conflict = match solve::solve(&roots, &mut catalogue)? {
            Solution::Chosen(chosen) => return read(project, &catalogue, chosen),
            Solution::Conflict(conflict) => conflict,
        };
        // First the packages that are plainly at fault are let go, and only then the rest.
        let mut more: Vec<_> = catalogue
            .lacking
            .iter()
            .filter(|name| catalogue.can_widen(name))
            .cloned()
            .collect();
        if more.is_empty() {
            more = catalogue
                .entries
                .keys()
                .filter(|name| catalogue.can_widen(name))
                .cloned()
                .collect();
        }
        if more.is_empty() || *moving == UpgradePolicy::Frozen {
            return Err(conflict.into());
        }
        wide.extend(more);
    }
}

fn read(
    project: &Project,
    catalogue: &Catalogue,
    chosen: BTreeMap<PackageName, usize>,
) -> Result<Resolved> {
    let mut folded = BTreeMap::new();
    if let Some((first, second)) = chosen
        .keys()
        .find_map(|name| Some((folded.insert(NameKey::new(name.as_str()), name)?, name)))
    {
        bail!(Code::Todo,
            "clients take the packages `{first}` and `{second}` for one";
            "install one under another name with `--as NAME`"
        );
    }
    let read = parallel::map(&Vec::from_iter(chosen), |(name, release)| {
        let (mut locked, fetched) = catalogue.get(name, *release)?;
        let package = load::package(project, &locked, fetched)?;
        locked.dependencies = package.manifest().dependencies.keys().cloned().collect();
        locked.capabilities = package
            .capabilities()
            .iter()
            .map(ToString::to_string)
            .collect();
        locked.capabilities.dedup();
        if let Some(old) = catalogue
            .lock
            .packages
            .get(name)
            .filter(|old| old.has_same_files(&locked))
        {
            locked.unknown.clone_from(&old.unknown);
        }
        Ok::<_, crate::Error>((locked, package))
    });
    let mut resolved = Resolved::default();
    resolved.lock.unknown.clone_from(&catalogue.lock.unknown);
    for one in read {
        let (locked, package) = one?;
        let newer = catalogue
            .newest(&locked.name)
            .filter(|newest| locked.version.as_ref() < Some(newest));
        resolved
            .newer
            .extend(newer.map(|newer| (locked.name.clone(), newer)));
        resolved.packages.push(Arc::new(package));
        resolved.lock.packages.insert(locked.name.clone(), locked);
    }
    Ok(resolved)
}
