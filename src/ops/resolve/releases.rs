//! The releases of one package that the solver may choose from, and their files.

use std::sync::Arc;

use semver::Version;

use super::lookup::RegistryLookup;
use crate::base::code::Code;
use crate::base::diagnostic::{Error, Result, bail};
use crate::base::format;
use crate::base::name::PackageName;
use crate::formats::address::without_credentials;
use crate::formats::lockfile::{Locked, Pin};
use crate::formats::manifest::origin::{Origin, Repo};
use crate::formats::manifest::range::Range;
use crate::registry::wire;
use crate::source::{Fetched, Sources, TaggedRelease, builtin};

/// One release of a package, known well enough to fetch it.
#[derive(Clone)]
pub(super) enum CandidateRelease {
    /// The one that the old lock has.
    Locked(Locked),
    Builtin(Version),
    /// One that a static registry lists.
    Published(wire::Release),
    /// A tag of a git repository.
    Tagged(TaggedRelease),
    /// A repository as it is now.
    Head(Arc<Fetched>),
}

impl CandidateRelease {
    /// Returns its version, if it has one.
    pub(super) fn version(&self) -> Option<Version> {
        match self {
            Self::Locked(locked) => locked.version.clone(),
            Self::Builtin(version) => Some(version.clone()),
            Self::Published(published) => Some(published.version.clone()),
            Self::Tagged(tagged) => Some(tagged.version.clone()),
            Self::Head(fetched) => fetched.version.clone(),
        }
    }
}

/// How many releases of a repository are asked for. A registry always lists all of its own.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Breadth {
    /// The tags if there is a range to meet, and otherwise the default branch.
    Narrow,
    /// Both.
    Wide,
}

/// A package that something depends on, with the releases of it that are known so far.
pub(super) struct PackageReleases {
    /// The name that it is installed under.
    pub(super) name: PackageName,
    /// Its name at the source.
    pub(super) upstream: PackageName,
    pub(super) origin: Origin,
    /// The package that first asked for it, or `None` if the scope's manifest did.
    pub(super) required_by: Option<PackageName>,
    /// The most wanted comes first. The solver knows each by its position.
    pub(super) releases: Vec<CandidateRelease>,
    /// Why its origin could not be asked for an update, if the locked release is all there is.
    pub(super) unreachable: Option<Error>,
}

impl PackageReleases {
    /// Asks the origin for its releases, and adds them after those that are known.
    pub(super) fn add_from_origin(
        &mut self,
        range: Option<&Range>,
        breadth: Breadth,
        lookup: &RegistryLookup,
    ) -> Result<()> {
        let sources = lookup.sources;
        let offered = match &self.origin {
            Origin::Builtin => {
                let versions = builtin::versions(self.upstream.as_str());
                if versions.is_empty() {
                    return Err(self.not_at_origin(lookup));
                }
                versions
                    .into_iter()
                    .map(CandidateRelease::Builtin)
                    .collect()
            }
            Origin::Registry(address) => {
                let index = sources.index(address, &self.upstream)?;
                let Some(index) = &*index else {
                    return Err(self.not_at_origin(lookup));
                };
                let published = index.offered().into_iter().cloned();
                published.map(CandidateRelease::Published).collect()
            }
            Origin::Repo(repo) => self.releases_of_repo(repo, range, breadth, sources)?,
        };

        self.releases.extend(offered);
        Ok(())
    }

    /// Adds the releases to which the locked release `old` may be updated.
    ///
    /// If the origin no longer gives the package, and the locked files can still be had, they stay.
    pub(super) fn add_updates(
        &mut self,
        old: &Locked,
        range: Option<&Range>,
        breadth: Breadth,
        lookup: &RegistryLookup,
    ) -> Result<()> {
        let offered = self
            .add_from_origin(range, breadth, lookup)
            .and_then(|()| self.require_best_tag(range, lookup.sources));
        if let Err(error) = offered {
            // A source in a newer format is not gone: skillpm itself is too old to go on.
            if error.first().code == Code::NewerFormat || lookup.sources.restore(old).is_err() {
                return Err(error);
            }
            self.releases = vec![CandidateRelease::Locked(old.clone())];
            self.unreachable = Some(error);
            return Ok(());
        }

        // A yanked release is no longer offered, and a branch may have moved out of the range. The
        // locked one stays if nothing else will do.
        if old.pin == (Pin::Registry {}) || breadth == Breadth::Wide {
            self.releases.push(CandidateRelease::Locked(old.clone()));
        }
        Ok(())
    }

    /// Fails if the most wanted release in `range` is a tag that does not hold the package.
    fn require_best_tag(&self, range: Option<&Range>, sources: &Sources) -> Result<()> {
        let best = self
            .releases
            .iter()
            .find(|release| range.is_none_or(|range| range.admits(release.version().as_ref())));
        if let Some(CandidateRelease::Tagged(tagged)) = best {
            sources.fetch(&tagged.repo, &self.upstream)?;
        }
        Ok(())
    }

    fn releases_of_repo(
        &self,
        repo: &Repo,
        range: Option<&Range>,
        breadth: Breadth,
        sources: &Sources,
    ) -> Result<Vec<CandidateRelease>> {
        let prefers_tags = range.is_some_and(|range| !range.is_any());
        let mut releases = Vec::new();
        if prefers_tags || breadth == Breadth::Wide {
            let tags = sources.tagged(repo, &self.upstream)?;
            releases.extend(tags.into_iter().map(CandidateRelease::Tagged));
        }

        if releases.is_empty() || breadth == Breadth::Wide {
            let head = CandidateRelease::Head(sources.fetch(repo, &self.upstream)?);
            if prefers_tags {
                releases.push(head);
            } else {
                releases.insert(0, head);
            }
        }
        Ok(releases)
    }

    fn not_at_origin(&self, lookup: &RegistryLookup) -> Error {
        let address = without_credentials(self.origin.address());
        let searched = [(address.as_str(), &self.origin)];
        lookup.unknown_package(&self.upstream, &searched).into()
    }

    /// Returns whether any known release is in `range`.
    pub(super) fn has_release_in(&self, range: &Range) -> bool {
        self.releases
            .iter()
            .any(|release| range.admits(release.version().as_ref()))
    }

    /// Returns the highest known version that is not a pre-release.
    pub(super) fn newest_version(&self) -> Option<Version> {
        let versions = self.releases.iter().filter_map(CandidateRelease::version);
        versions.filter(|version| version.pre.is_empty()).max()
    }

    /// Fetches the release at `position`. `old` is what the old lock has for the package.
    ///
    /// Returns its files and its new row for the lock. The row lacks its dependencies and
    /// capabilities, which are known only once the files have been read.
    pub(super) fn fetch(
        &self,
        position: usize,
        old: Option<&Locked>,
        sources: &Sources,
    ) -> Result<(Locked, Fetched)> {
        let release = &self.releases[position];
        let mut locked = self.unpinned_row(release);
        let fetched = match release {
            CandidateRelease::Locked(kept) => return Ok((kept.clone(), sources.restore(kept)?)),
            CandidateRelease::Builtin(version) => {
                let tree = builtin::tree(self.upstream.as_str(), version);
                locked.digest = tree.map(|tree| tree.digest());
                sources.restore(&locked)?
            }
            CandidateRelease::Published(published) => {
                locked.digest = Some(published.digest.clone());
                if old.is_some_and(|old| is_replaced(old, &locked)) {
                    bail!(
                        Code::DigestMismatch,
                        "the registry has replaced the files of `{}` {}", self.name, published.version;
                        "ask its owner why; to take the new files, remove the package and install it again"
                    );
                }
                sources.restore(&locked)?
            }
            CandidateRelease::Tagged(tagged) => {
                Arc::unwrap_or_clone(sources.fetch(&tagged.repo, &self.upstream)?)
            }
            CandidateRelease::Head(fetched) => Fetched::clone(fetched),
        };

        locked.pin = fetched.pin.clone();
        locked.digest = fetched.digest.clone();
        // This is the package's entry in its marketplace's listing, if it came from one.
        locked.entry = fetched.entry.as_ref().map(format::to_json_line);
        Ok((locked, fetched))
    }

    /// Returns enough of the lock's row for the release at `position` to look up its reviews.
    pub(super) fn row_for_review(&self, position: usize, sources: &Sources) -> Result<Locked> {
        let release = &self.releases[position];
        // A registry's index has the digest, so the files are not needed.
        if let CandidateRelease::Published(published) = release {
            let mut row = self.unpinned_row(release);
            row.digest = Some(published.digest.clone());
            return Ok(row);
        }
        Ok(self.fetch(position, None, sources)?.0)
    }

    /// Returns the lock's row for `release`, as far as it is known before a fetch. Its pin is the
    /// empty one that a registry's release has, and `fetch` puts the real one in.
    fn unpinned_row(&self, release: &CandidateRelease) -> Locked {
        let package = if self.upstream == self.name {
            None
        } else {
            Some(self.upstream.clone())
        };
        Locked {
            package,
            version: release.version(),
            ..Locked::new(self.name.clone(), self.origin.to_source(), Pin::Registry {})
        }
    }
}

/// Returns whether two rows are for the same release, and yet have other files.
fn is_replaced(old: &Locked, new: &Locked) -> bool {
    old.source == new.source
        && old.package == new.package
        && old.version == new.version
        && old.digest != new.digest
}
