//! The solver's view of the sources. It asks them as little as it can: a package whose locked release
//! will do has no other, unless a conflict has widened it.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use semver::Version;

use super::origins::{self, Lookup};
use crate::base::code::Code;
use crate::base::diagnostic::{Diagnostic, Error, Result, bail};
use crate::base::format;
use crate::base::name::PackageName;
use crate::formats::address::without_credentials;
use crate::formats::lockfile::{self, Locked, Lockfile, Pin};
use crate::formats::manifest::dependency::BUILTIN;
use crate::formats::manifest::origin::{Origin, PackageRequest, Place, Repo};
use crate::formats::package::PackageMetadata;
use crate::registry::wire;
use crate::solve::{self, Need};
use crate::source::{Fetched, TaggedRelease, builtin};
use crate::sys::parallel;

/// Which locked packages may move.
#[derive(Clone, Default, PartialEq)]
pub(crate) enum UpgradePolicy {
    /// None, and none may be added.
    Frozen,
    /// Only those that no longer fit the manifest.
    #[default]
    Needed,
    These(BTreeSet<PackageName>),
    All,
}

#[derive(Clone)]
enum Release {
    Locked(Locked),
    Builtin(Version),
    Published(wire::Release),
    Tagged(Version, Repo),
    /// A repository as it is now.
    Head(Arc<Fetched>),
}

pub(super) struct Entry {
    origin: Origin,
    upstream: PackageName,
    /// `None` for the project.
    asked_by: Option<PackageName>,
    releases: Vec<Release>,
}

pub(super) struct Catalogue<'a> {
    pub(super) lookup: &'a Lookup<'a>,
    pub(super) lock: &'a Lockfile,
    pub(super) moving: &'a UpgradePolicy,
    /// The packages all of whose releases are on offer.
    pub(super) wide: &'a BTreeSet<PackageName>,
    pub(super) entries: BTreeMap<PackageName, Entry>,
    /// The packages of which someone asked what no release on offer is.
    pub(super) lacking: BTreeSet<PackageName>,
}

pub(super) fn stale(reason: &str) -> Error {
    Diagnostic::error(
        Code::Todo,
        format!("`{}` is out of date: {reason}", lockfile::FILE),
    )
    .hint("run `skillpm install`, and commit the lock")
    .into()
}

impl Release {
    fn version(&self) -> Option<Version> {
        match self {
            Self::Locked(locked) => locked.version.clone(),
            Self::Head(fetched) => fetched.version.clone(),
            Self::Builtin(version)
            | Self::Tagged(version, _)
            | Self::Published(wire::Release { version, .. }) => Some(version.clone()),
        }
    }
}

impl Catalogue<'_> {
    /// Takes in what `parent`, or the project, asks for.
    pub(super) fn meet(
        &mut self,
        parent: Option<&PackageName>,
        requests: &[(PackageName, PackageRequest)],
    ) -> Result<Vec<Need>> {
        let new: Vec<_> = requests
            .iter()
            .filter(|(name, _)| !self.entries.contains_key(name))
            .collect();
        for ((name, _), entry) in new.iter().zip(parallel::map(&new, |(name, request)| {
            self.entry(name, request, parent)
        })) {
            self.entries.insert(name.clone(), entry?);
        }
        for (name, request) in requests {
            let entry = &self.entries[name];
            let differs = |origin: &&Origin| {
                origin.to_string() != entry.origin.to_string()
                    || request.package.as_ref().unwrap_or(name) != &entry.upstream
            };
            if let (Some(other), Some(first), Some(second)) = (
                request.origin.as_ref().filter(differs),
                &entry.asked_by,
                parent,
            ) {
                return Err(Diagnostic::error(
                    Code::Todo,
                    format!("two packages need `{name}` from different sources"),
                )
                .detail([
                    format!("`{first}` takes it from `{}`", entry.origin),
                    format!("`{second}` takes it from `{other}`"),
                ])
                .hint(format!("choose one by installing `{name}` yourself, first"))
                .into());
            }
            if request.version.as_ref().is_some_and(|range| {
                !entry
                    .releases
                    .iter()
                    .any(|release| range.admits(release.version().as_ref()))
            }) {
                self.lacking.insert(name.clone());
            }
        }
        Ok(requests
            .iter()
            .map(|(name, request)| Need {
                name: name.clone(),
                range: request.version.clone(),
            })
            .collect())
    }

    fn entry(
        &self,
        name: &PackageName,
        request: &PackageRequest,
        parent: Option<&PackageName>,
    ) -> Result<Entry> {
        let upstream = request.package.as_ref().unwrap_or(name);
        let old = self.lock.packages.get(name);
        let is_frozen = *self.moving == UpgradePolicy::Frozen;
        if is_frozen && old.is_none() {
            return Err(stale(&format!("it does not have `{name}`")));
        }
        let near = parent.map(|parent| &self.entries[parent].origin);
        let origin = request
            .origin
            .clone()
            .map_or_else(|| self.lookup.origin(upstream, near, old), Ok)?;
        let is_live = old.is_some_and(|old| matches!(old.pin, Pin::Folder { .. }));
        let same =
            old.filter(|old| old.source == origin.to_source() && old.upstream_name() == upstream);
        let fitting = same.filter(|old| {
            is_live
                || request
                    .version
                    .as_ref()
                    .is_none_or(|range| range.admits(old.version.as_ref()))
        });
        if let (true, Some(old), None) = (is_frozen, old, fitting) {
            return Err(stale(&match &request.version {
                Some(range) if same.is_some() => {
                    format!("it has `{name}` {}, which is not in `{range}`", old.label())
                }
                _ => format!("it has `{name}` from `{}`, not from `{origin}`", old.source),
            }));
        }

        let moves = match self.moving {
            UpgradePolicy::These(names) => names.contains(name),
            all => *all == UpgradePolicy::All,
        };
        let kept = fitting.filter(|_| !is_live && !moves);
        let mut entry = Entry {
            origin,
            upstream: upstream.clone(),
            asked_by: parent.cloned(),
            releases: kept.cloned().map(Release::Locked).into_iter().collect(),
        };
        match kept {
            // Here it is read beside the others. Any failure is met again where it matters.
            Some(kept) if !self.wide.contains(name) => drop(self.lookup.sources.restore(kept)),
            _ => entry
                .releases
                .extend(self.offered(&entry, request, self.wide.contains(name))?),
        }
        // A release that was yanked stays, if nothing else will do.
        entry.releases.extend(
            fitting
                .filter(|old| moves && old.pin == Pin::Registry {})
                .cloned()
                .map(Release::Locked),
        );
        Ok(entry)
    }

    /// Most wanted first. Of a repository, a range takes the tags, and no range the default branch.
    fn offered(
        &self,
        Entry {
            origin, upstream, ..
        }: &Entry,
        request: &PackageRequest,
        is_wide: bool,
    ) -> Result<Vec<Release>> {
        let sources = self.lookup.sources;
        let absent = || {
            Err(self
                .lookup
                .absent(
                    upstream,
                    &[(&without_credentials(origin.address()), origin)],
                )
                .into())
        };
        match origin {
            Origin::Builtin if !sources.offers(origin, upstream)? => absent(),
            Origin::Builtin => Ok(builtin::versions(upstream.as_str())
                .into_iter()
                .map(Release::Builtin)
                .collect()),
            Origin::Registry(address) => match &*sources.index(address, upstream)? {
                // As in Cargo, a pre-release is chosen only by a range that names one.
                Some(index) => Ok(index
                    .offered()
                    .into_iter()
                    .cloned()
                    .map(Release::Published)
                    .collect()),
                None => absent(),
            },
            Origin::Repo(repo) => {
                let has_range = request
                    .version
                    .as_ref()
                    .is_some_and(|range| !range.is_any());
                let tags = if has_range || is_wide {
                    sources.tagged(repo, upstream)?
                } else {
                    Vec::new()
                };
                let mut releases: Vec<_> = tags
                    .into_iter()
                    .map(|TaggedRelease { version, repo }| Release::Tagged(version, repo))
                    .collect();
                if releases.is_empty() || is_wide {
                    releases.insert(
                        if has_range { releases.len() } else { 0 },
                        Release::Head(sources.fetch(repo, upstream)?),
                    );
                }
                Ok(releases)
            }
        }
    }

    /// The highest stable version on offer.
    pub(super) fn newest(&self, name: &PackageName) -> Option<Version> {
        self.entries[name]
            .releases
            .iter()
            .filter_map(Release::version)
            .filter(|version| version.pre.is_empty())
            .max()
    }

    /// The files of a release, and its entry in the lock, less what only those files can tell.
    pub(super) fn get(&self, name: &PackageName, release: usize) -> Result<(Locked, Fetched)> {
        let (
            sources,
            Entry {
                origin,
                upstream,
                releases,
                ..
            },
        ) = (self.lookup.sources, &self.entries[name]);
        let mut locked = Locked {
            name: name.clone(),
            package: (upstream != name).then(|| upstream.clone()),
            version: releases[release].version(),
            source: origin.to_source(),
            pin: Pin::Registry {},
            digest: None,
            entry: None,
            dependencies: Vec::new(),
            capabilities: Vec::new(),
            unknown: toml::Table::new(),
        };
        let fetched = match &releases[release] {
            Release::Locked(old) => return Ok((old.clone(), sources.restore(old)?)),
            Release::Head(fetched) => fetched.clone(),
            Release::Tagged(_, repo) => sources.fetch(repo, upstream)?,
            Release::Builtin(version) => {
                locked.digest = builtin::tree(upstream.as_str(), version).map(|tree| tree.digest());
                Arc::new(sources.restore(&locked)?)
            }
            Release::Published(published) => {
                locked.digest = Some(published.digest.clone());
                let is_replaced = |old: &Locked| {
                    (&old.source, &old.package, &old.version)
                        == (&locked.source, &locked.package, &locked.version)
                        && old.digest != locked.digest
                };
                if self.lock.packages.get(name).is_some_and(is_replaced) {
                    bail!(Code::Todo,
                        "the registry has replaced the files of `{name}` {}", published.version;
                        "ask its owner why; to take the new files, remove the package and install it again"
                    );
                }
                Arc::new(sources.restore(&locked)?)
            }
        };
        locked.entry = fetched.entry.as_ref().map(format::to_json_line);
        Ok((
            Locked {
                pin: fetched.pin.clone(),
                digest: fetched.digest.clone(),
                ..locked
            },
            Arc::unwrap_or_clone(fetched),
        ))
    }

    fn requests(
        &self,
        name: &PackageName,
        release: usize,
    ) -> Result<Vec<(PackageName, PackageRequest)>> {
        let Entry {
            origin, releases, ..
        } = &self.entries[name];
        let in_parent =
            |error: Error| error.context(format!("cannot find what `{name}` depends on"));
        if let Release::Published(published) = &releases[release] {
            let request = |it: &wire::Requirement| {
                let registry = it.registry.as_ref().map(|address| {
                    if address == BUILTIN {
                        Origin::Builtin
                    } else {
                        Origin::Registry(address.clone())
                    }
                });
                let origin = registry
                    .map(|registry| origins::beside(registry, origin, &Pin::Registry {}))
                    .transpose()
                    .map_err(in_parent)?;
                Ok((
                    it.name.clone(),
                    PackageRequest {
                        origin,
                        package: it.package.clone(),
                        version: it.version.clone(),
                    },
                ))
            };
            return published.dependencies.iter().map(request).collect();
        }
        let (_, fetched) = self.get(name, release)?;
        let manifest = PackageMetadata::read(&fetched.tree, fetched.entry.as_ref())
            .map_err(in_parent)?
            .manifest;
        let is_settled = |needed: &PackageName| {
            self.entries
                .get(needed)
                .is_some_and(|entry| entry.asked_by.is_none())
        };
        let request = |(needed, dependency): (
            &PackageName,
            &crate::formats::manifest::dependency::Dependency,
        )| {
            match is_settled(needed) {
                true => Ok((
                    needed.clone(),
                    PackageRequest {
                        version: dependency.version.clone(),
                        ..PackageRequest::default()
                    },
                )),
                false => Ok((
                    needed.clone(),
                    self.lookup
                        .request(dependency, &manifest, origin, &fetched.pin)
                        .map_err(in_parent)?,
                )),
            }
        };
        manifest.dependencies.iter().map(request).collect()
    }

    /// Whether more releases of `name` could be had by asking.
    pub(super) fn can_widen(&self, name: &PackageName) -> bool {
        !self.wide.contains(name)
            && !matches!(
                &self.entries[name].origin,
                Origin::Repo(Repo {
                    place: Place::Folder(_),
                    ..
                })
            )
    }
}

impl solve::ReleaseSource for Catalogue<'_> {
    fn releases(&mut self, name: &PackageName) -> Result<Vec<Option<Version>>> {
        Ok(self.entries[name]
            .releases
            .iter()
            .map(Release::version)
            .collect())
    }

    fn needs(&mut self, name: &PackageName, release: usize) -> Result<Vec<Need>> {
        let requests = self.requests(name, release)?;
        self.meet(Some(name), &requests)
            .map_err(|error| error.context(format!("for `{name}`")))
    }
}
