//! The solver's view of the sources.
//!
//! It asks them as little as it can. A package whose locked release still fits has no other
//! release, until a conflict has *widened* it to all that its source offers.

use std::collections::{BTreeMap, BTreeSet};

use semver::Version;

use super::lookup::RegistryLookup;
use super::releases::{Breadth, CandidateRelease, PackageReleases};
use super::upgrade::{UpgradePolicy, stale_lock};
use super::{relative, reviewed};
use crate::base::code::Code;
use crate::base::diagnostic::{Diagnostic, Result};
use crate::base::name::PackageName;
use crate::formats::lockfile::{Locked, Lockfile, Pin};
use crate::formats::manifest::dependency::BUILTIN;
use crate::formats::manifest::origin::{Origin, PackageRequest};
use crate::formats::package::PackageMetadata;
use crate::registry::wire;
use crate::solve::{Need, ReleaseSource};
use crate::source::Fetched;
use crate::sys::parallel;
use crate::vet::Reviews;

/// What a scope or a release depends on: each name, and what is asked of it.
pub(super) type Requests = Vec<(PackageName, PackageRequest)>;

/// The packages that one attempt to solve has met.
pub(super) struct ReleaseCatalogue<'a> {
    lookup: &'a RegistryLookup<'a>,
    old_lockfile: &'a Lockfile,
    upgrade: &'a UpgradePolicy,
    widened: &'a BTreeSet<PackageName>,
    /// If there are any, only the releases that they accept are offered.
    reviews: Option<&'a Reviews>,
    packages: BTreeMap<PackageName, PackageReleases>,
    /// The packages that can be widened, and have a requirement that no known release meets.
    unsatisfied: BTreeSet<PackageName>,
}

impl<'a> ReleaseCatalogue<'a> {
    /// Returns an empty catalogue, which will offer every release of the `widened` packages.
    pub(super) fn new(
        lookup: &'a RegistryLookup<'a>,
        old_lockfile: &'a Lockfile,
        upgrade: &'a UpgradePolicy,
        widened: &'a BTreeSet<PackageName>,
        reviews: Option<&'a Reviews>,
    ) -> Self {
        Self {
            lookup,
            old_lockfile,
            upgrade,
            widened,
            reviews,
            packages: BTreeMap::new(),
            unsatisfied: BTreeSet::new(),
        }
    }

    /// Returns a package that the solver has met.
    pub(super) fn package(&self, name: &PackageName) -> &PackageReleases {
        &self.packages[name]
    }

    /// Adds what the package `parent` asks for, or with `None` what the scope does.
    pub(super) fn add_requests(
        &mut self,
        parent: Option<&PackageName>,
        requests: &Requests,
    ) -> Result<Vec<Need>> {
        let new: Vec<_> = requests
            .iter()
            .filter(|(name, _)| !self.packages.contains_key(name))
            .collect();
        for package in parallel::map(&new, |(name, request)| self.look_up(name, request, parent)) {
            let package = package?;
            self.packages.insert(package.name.clone(), package);
        }

        let mut needs = Vec::new();
        for (name, request) in requests {
            let package = &self.packages[name];
            if let Some(parent) = parent {
                require_same_source(package, request, parent)?;
            }
            if let Some(range) = &request.version
                && self.can_widen(package)
                && !package.has_release_in(range)
            {
                self.unsatisfied.insert(name.clone());
            }
            needs.push(Need {
                name: name.clone(),
                range: request.version.clone(),
            });
        }
        Ok(needs)
    }

    /// Returns the packages to widen after a conflict: those that are plainly at fault, or else
    /// all that can be.
    pub(super) fn packages_to_widen(&self) -> Vec<PackageName> {
        let mut at_fault = Vec::new();
        let mut others = Vec::new();
        for (name, package) in &self.packages {
            if !self.can_widen(package) {
                continue;
            }
            if self.unsatisfied.contains(name) {
                at_fault.push(name.clone());
            } else {
                others.push(name.clone());
            }
        }
        if at_fault.is_empty() {
            others
        } else {
            at_fault
        }
    }

    /// Returns whether another attempt could offer more releases of `package`.
    fn can_widen(&self, package: &PackageReleases) -> bool {
        // A directory has only the one release, and a registry lists all of its own at once.
        let is_listed_whole = matches!(package.origin, Origin::Registry(_))
            && !self.old_lockfile.packages.contains_key(&package.name);
        !is_listed_whole
            && !relative::is_directory(&package.origin)
            && !self.widened.contains(&package.name)
    }

    /// Fetches the release of `name` at `position`, and returns it with its entry for the lock.
    pub(super) fn fetch(&self, name: &PackageName, position: usize) -> Result<(Locked, Fetched)> {
        let old = self.old_lockfile.packages.get(name);
        self.packages[name].fetch(position, old, self.lookup.sources)
    }

    /// Returns the old lock's entry for these very files, unless an update of them is asked.
    pub(super) fn kept_entry(&self, new: &Locked) -> Option<&Locked> {
        let old = self.old_lockfile.packages.get(&new.name);
        old.filter(|old| old.has_same_files(new) && !self.upgrade.upgrades(&new.name))
    }

    /// Finds the origin and the releases of a package that is met for the first time.
    fn look_up(
        &self,
        name: &PackageName,
        request: &PackageRequest,
        parent: Option<&PackageName>,
    ) -> Result<PackageReleases> {
        let old = self.old_lockfile.packages.get(name);
        let is_frozen = *self.upgrade == UpgradePolicy::Frozen;
        if is_frozen && old.is_none() {
            return Err(stale_lock(&format!("it does not have `{name}`")));
        }

        let upstream = request.package.as_ref().unwrap_or(name);
        let origin = match &request.origin {
            Some(origin) => origin.clone(),
            None => {
                let parent_origin = parent.map(|parent| &self.packages[parent].origin);
                self.lookup.origin_of(upstream, parent_origin, old)?
            }
        };
        let mut package = PackageReleases {
            name: name.clone(),
            upstream: upstream.clone(),
            origin,
            required_by: parent.cloned(),
            releases: Vec::new(),
            unreachable: None,
        };

        let mut fitting = None;
        if let Some(old) = old {
            match misfit(old, &package, request) {
                Some(reason) if is_frozen => return Err(stale_lock(&reason)),
                Some(_) => {}
                None => fitting = Some(old),
            }
        }
        self.add_releases(&mut package, request, fitting)?;
        if let Some(reviews) = self.reviews {
            let range = request.version.as_ref();
            reviewed::narrow(&mut package, fitting, range, reviews, self.lookup.sources)?;
        }
        Ok(package)
    }

    /// Gives `package` its releases. `fitting` is its locked one, if that still meets `request`.
    fn add_releases(
        &self,
        package: &mut PackageReleases,
        request: &PackageRequest,
        fitting: Option<&Locked>,
    ) -> Result<()> {
        let breadth = if self.widened.contains(&package.name) {
            Breadth::Wide
        } else {
            Breadth::Narrow
        };

        let range = request.version.as_ref();
        if let Some(old) = fitting
            && !old.is_live()
        {
            if self.upgrade.upgrades(&package.name) {
                return package.add_updates(old, range, breadth, self.lookup);
            }

            package.releases.push(CandidateRelease::Locked(old.clone()));
            if breadth == Breadth::Narrow {
                // This fetches in parallel with the other packages. A failure comes up again when
                // the files are needed.
                drop(self.lookup.sources.restore(old));
                return Ok(());
            }
        }
        package.add_from_origin(range, breadth, self.lookup)
    }

    /// Returns what the release of `name` at `position` depends on.
    fn requests_of(&self, name: &PackageName, position: usize) -> Result<Requests> {
        let package = &self.packages[name];
        let requests = match &package.releases[position] {
            // A registry's index lists the dependencies, so the files are not needed yet.
            CandidateRelease::Published(published) => requests_in_index(published, &package.origin),
            CandidateRelease::Locked(_)
            | CandidateRelease::Builtin(_)
            | CandidateRelease::Tagged(_)
            | CandidateRelease::Head(_) => {
                let (_, fetched) = self.fetch(name, position)?;
                self.requests_in_files(&fetched, &package.origin)
            }
        };
        requests.map_err(|error| error.context(format!("cannot find what `{name}` depends on")))
    }

    fn requests_in_files(&self, fetched: &Fetched, origin: &Origin) -> Result<Requests> {
        let manifest = PackageMetadata::read(&fetched.tree, fetched.entry.as_ref())?.manifest;

        let mut requests = Vec::new();
        for (name, dependency) in &manifest.dependencies {
            let known = self.packages.get(name);
            // The scope's own choice of a source stands, and the package adds only its range.
            let request = if known.is_some_and(|package| package.required_by.is_none()) {
                PackageRequest {
                    version: dependency.version.clone(),
                    ..PackageRequest::default()
                }
            } else {
                self.lookup
                    .request_of_package(dependency, &manifest, origin, &fetched.pin)?
            };
            if matches!(origin, Origin::Registry(_))
                && let Some(repo) = &dependency.repo
            {
                wire::GitCommit::of(name, repo)?;
            }
            requests.push((name.clone(), request));
        }
        Ok(requests)
    }
}

impl ReleaseSource for ReleaseCatalogue<'_> {
    fn releases(&mut self, name: &PackageName) -> Result<Vec<Option<Version>>> {
        let releases = &self.packages[name].releases;
        Ok(releases.iter().map(CandidateRelease::version).collect())
    }

    fn needs(&mut self, name: &PackageName, release: usize) -> Result<Vec<Need>> {
        let requests = self.requests_of(name, release)?;
        self.add_requests(Some(name), &requests)
            .map_err(|error| error.context(format!("for `{name}`")))
    }
}

/// Returns what a release of the registry `parent` depends on.
fn requests_in_index(published: &wire::Release, parent: &Origin) -> Result<Requests> {
    let mut requests = Vec::new();
    for requirement in &published.dependencies {
        let named = match (&requirement.git, requirement.registry.as_deref()) {
            (Some(git), _) => Some(Origin::Repo(git.repo()?)),
            (None, Some(BUILTIN)) => Some(Origin::Builtin),
            (None, Some(address)) => Some(Origin::Registry(address.to_owned())),
            (None, None) => None,
        };
        let origin = named
            .map(|named| relative::rebase(named, parent, &Pin::Registry {}))
            .transpose()?;
        let request = PackageRequest {
            origin,
            package: requirement.package.clone(),
            version: requirement.version.clone(),
        };
        requests.push((requirement.name.clone(), request));
    }
    Ok(requests)
}

/// Returns why the lock's entry `old` does not meet `request`, or `None` if it does.
fn misfit(old: &Locked, package: &PackageReleases, request: &PackageRequest) -> Option<String> {
    let PackageReleases { name, origin, .. } = package;
    if old.source != origin.to_source() || *old.upstream_name() != package.upstream {
        let source = &old.source;
        return Some(format!(
            "it has `{name}` from `{source}`, not from `{origin}`"
        ));
    }

    if let Some(range) = &request.version
        && !old.is_live()
        && !range.admits(old.version.as_ref())
    {
        let locked = old.label();
        return Some(format!(
            "it has `{name}` {locked}, which is not in `{range}`"
        ));
    }
    None
}

/// Fails if `parent` asks for `package` from another source than an earlier package did.
fn require_same_source(
    package: &PackageReleases,
    request: &PackageRequest,
    parent: &PackageName,
) -> Result<()> {
    let Some(first) = &package.required_by else {
        return Ok(());
    };
    let Some(asked) = &request.origin else {
        return Ok(());
    };

    let PackageReleases { name, origin, .. } = package;
    let asked_name = request.package.as_ref().unwrap_or(name);
    if asked.to_string() == origin.to_string() && *asked_name == package.upstream {
        return Ok(());
    }

    let message = format!("two packages need `{name}` from different sources");
    let conflict = Diagnostic::error(Code::VersionConflict, message)
        .detail([
            format!("`{first}` takes it from `{origin}`"),
            format!("`{parent}` takes it from `{asked}`"),
        ])
        .hint(format!("choose one by installing `{name}` yourself, first"));
    Err(conflict.into())
}
