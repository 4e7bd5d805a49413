//! The files of a static registry. The docs of these types are published in its JSON Schemas.

use std::cmp::Reverse;

use semver::Version;
use serde::{Deserialize, Serialize};

use crate::base::code::Code;
use crate::base::diagnostic::{Result, bail};
use crate::base::digest::Digest;
use crate::base::format::FormatVersion;
use crate::base::name::PackageName;
use crate::base::path::RelPath;
use crate::formats::address::{Address, without_credentials};
use crate::formats::lockfile::Commit;
use crate::formats::manifest::origin::{Place, RefKind, Repo};
use crate::formats::manifest::range::Range;

/// The version of the registry format.
pub(crate) const VERSION: FormatVersion = FormatVersion(1);
pub(crate) const CONFIG: &str = "config.json";
pub(crate) const CATALOGUE: &str = "catalogue.json";

/// The most bytes that one JSON file may have.
pub(crate) const MAX_JSON_BYTES: u64 = 32 << 20;

/// The fields that a later release or another tool wrote. They are written back as they were read.
pub(crate) type Unknown = serde_json::Map<String, serde_json::Value>;

/// Returns where the [`Index`] of a package is in a registry.
pub(crate) fn index_path(name: &PackageName) -> String {
    format!("index/{name}.json")
}

/// Returns where the archive of a release is in a registry.
///
/// Each package has a directory, since `a-1.0.0` could otherwise be the start of
/// two packages' archives.
pub(crate) fn archive_path(name: &PackageName, version: &Version) -> String {
    format!("archives/{name}/{name}-{version}.tar.gz")
}

/// `config.json`: marks a folder as a registry.
#[derive(Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub(crate) struct Config {
    /// The version of this format.
    pub(crate) version: u32,
}

/// `index/NAME.json`: every release of one package.
#[derive(Clone, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub(crate) struct Index {
    /// The version of this format.
    pub(crate) version: u32,
    pub(crate) name: PackageName,
    /// Lowest version first.
    pub(crate) releases: Vec<Release>,
    #[serde(flatten)]
    #[cfg_attr(test, schemars(skip))]
    pub(crate) unknown: Unknown,
}

/// One published version. Only `yanked` and `yank_reason` ever change.
#[derive(Clone, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub(crate) struct Release {
    pub(crate) version: Version,
    #[serde(default)]
    pub(crate) description: String,
    /// The digest of the unpacked files, as the lockfile holds it.
    pub(crate) digest: Digest,
    #[serde(default)]
    pub(crate) dependencies: Vec<Requirement>,
    /// Yanked, it is installed only from a lock that already has it.
    #[serde(default)]
    pub(crate) yanked: bool,
    /// Why it is yanked, in its publisher's words.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) yank_reason: Option<String>,
    #[serde(flatten)]
    #[cfg_attr(test, schemars(skip))]
    pub(crate) unknown: Unknown,
}

/// One dependency of a release.
#[derive(Clone, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub(crate) struct Requirement {
    pub(crate) name: PackageName,
    /// Its name in its registry, if that is another.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) package: Option<PackageName>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) version: Option<Range>,
    /// The URL of another static registry, or `builtin`. Left out, this registry is tried first.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) registry: Option<String>,
    /// Where it is, if it is in no registry.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) git: Option<GitCommit>,
    #[serde(flatten)]
    #[cfg_attr(test, schemars(skip))]
    pub(crate) unknown: Unknown,
}

/// A package in one commit of a git repository.
#[derive(Clone, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub(crate) struct GitCommit {
    url: String,
    commit: Commit,
    /// The package's folder in the repository.
    #[serde(default, skip_serializing_if = "RelPath::is_root")]
    subdir: RelPath,
    #[serde(flatten)]
    #[cfg_attr(test, schemars(skip))]
    unknown: Unknown,
}

impl GitCommit {
    /// Returns the commit that the dependency `name` has in `repo`. It fails for anything that could
    /// move, or mean another place on another machine, since a release never changes.
    pub(crate) fn of(name: &PackageName, repo: &Repo) -> Result<Self> {
        if let Place::Git {
            url,
            reference: Some(reference),
            kind: RefKind::Any,
        } = &repo.place
            && Address::parse(url).as_path().is_none()
            && let Ok(commit) = Commit::try_from(reference.clone())
            && commit.to_string() == *reference
        {
            return Ok(Self {
                url: without_credentials(url),
                commit,
                subdir: repo.subdir.clone(),
                unknown: Unknown::new(),
            });
        }
        bail!(
            Code::PublishRefused,
            "a published package cannot have the dependency `{name}`, which is neither in a \
             static registry nor a git commit";
            "publish `{name}` too, or give a `git` URL and as `rev` a commit's full id, in lower case"
        );
    }

    /// Returns the directory that it names.
    pub(crate) fn repo(&self) -> Result<Repo> {
        Ok(Repo {
            place: Place::git(&self.url, Some(&self.commit.to_string()))?,
            subdir: self.subdir.clone(),
        })
    }
}

/// `catalogue.json`: what `search` reads, and `install` only if an index is forbidden.
#[derive(Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub(crate) struct Catalogue {
    /// The version of this format.
    pub(crate) version: u32,
    /// Sorted by name.
    pub(crate) packages: Vec<Listing>,
    #[serde(flatten)]
    #[cfg_attr(test, schemars(skip))]
    pub(crate) unknown: Unknown,
}

/// A package's newest release that is not yanked.
#[derive(Clone, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub(crate) struct Listing {
    pub(crate) name: String,
    pub(crate) version: Option<Version>,
    pub(crate) description: String,
    #[serde(flatten)]
    #[cfg_attr(test, schemars(skip))]
    pub(crate) unknown: Unknown,
}

impl Catalogue {
    /// Returns the catalogue of a registry that has no package yet.
    pub(super) fn empty() -> Self {
        Self {
            version: VERSION.0,
            packages: Vec::new(),
            unknown: Unknown::new(),
        }
    }

    /// Lists `newest` for the package `name` or, with no release to offer, takes the package out.
    pub(crate) fn set(&mut self, name: &PackageName, newest: Option<&Release>) {
        let old = self
            .packages
            .extract_if(.., |listing| listing.name == name.as_str())
            .last();
        if let Some(release) = newest {
            self.packages.push(Listing {
                name: name.to_string(),
                version: Some(release.version.clone()),
                description: release.description.clone(),
                unknown: old.map(|old| old.unknown).unwrap_or_default(),
            });
        }
        self.packages.sort_by(|a, b| a.name.cmp(&b.name));
    }
}

impl Index {
    /// Returns the index of a package that has no release yet.
    pub(super) fn empty(name: &PackageName) -> Self {
        Self {
            version: VERSION.0,
            name: name.clone(),
            releases: Vec::new(),
            unknown: Unknown::new(),
        }
    }

    /// Returns the release `version`, if it is there and is yanked.
    pub(crate) fn yanked(&self, version: &Version) -> Option<&Release> {
        let mut releases = self.releases.iter();
        releases.find(|release| release.yanked && release.version == *version)
    }

    /// Returns the releases that may be chosen anew: stable before pre-releases,
    /// and then the highest first.
    pub(crate) fn offered(&self) -> Vec<&Release> {
        let mut offered: Vec<_> = self
            .releases
            .iter()
            .filter(|release| !release.yanked)
            .collect();
        offered.sort_by_key(|release| Reverse((release.version.pre.is_empty(), &release.version)));
        offered
    }
}
