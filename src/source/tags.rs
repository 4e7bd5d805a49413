//! Reading the releases of a package from a repository's tags.

use std::cmp::Reverse;

use semver::Version;

use crate::base::path::RelPath;
use crate::formats::manifest::origin::{Place, Repo};

/// A release that a git tag marks.
#[derive(Clone)]
pub(crate) struct TaggedRelease {
    pub(crate) version: Version,
    /// The package's directory, at that tag.
    pub(crate) repo: Repo,
}

/// Returns a release for each of `refs` that is a tag of the form `PREFIXv1.2.3` or `PREFIX1.2.3`.
///
/// The most wanted comes first: stable releases before pre-releases, and then the highest.
pub(super) fn releases(
    refs: &[String],
    prefix: &str,
    url: &str,
    subdir: &RelPath,
) -> Vec<TaggedRelease> {
    let mut releases = Vec::new();
    for full_name in refs {
        if let Some(version) = version_in(full_name, prefix)
            && let Ok(place) = Place::git(url, Some(full_name))
        {
            let repo = Repo {
                place,
                subdir: subdir.clone(),
            };
            releases.push(TaggedRelease { version, repo });
        }
    }
    releases
        .sort_by_key(|release| Reverse((release.version.pre.is_empty(), release.version.clone())));
    releases
}

/// Splits a name such as `kit--v1.2.3` into what comes before its version, and the version.
pub(super) fn split(name: &str) -> Option<(&str, Version)> {
    let name = name.strip_prefix("refs/tags/").unwrap_or(name);
    name.char_indices().find_map(|(start, _)| {
        let version = Version::parse(name[start..].trim_start_matches('v')).ok()?;
        Some((&name[..start], version))
    })
}

/// Returns the highest tag of `refs` that has `prefix` and is above `pinned`, with its version.
///
/// A pre-release counts only above another.
pub(super) fn highest_above(
    refs: &[String],
    prefix: &str,
    pinned: &Version,
) -> Option<(String, Version)> {
    let mut higher = Vec::new();
    for full_name in refs {
        if let Some(version) = version_in(full_name, prefix)
            && version.cmp_precedence(pinned).is_gt()
            && (version.pre.is_empty() || !pinned.pre.is_empty())
        {
            let tag = full_name.trim_start_matches("refs/tags/");
            higher.push((tag.to_owned(), version));
        }
    }
    let higher = higher.into_iter();
    higher.max_by_key(|(_, version)| (version.pre.is_empty(), version.clone()))
}

fn version_in(full_name: &str, prefix: &str) -> Option<Version> {
    let tag = full_name.strip_prefix("refs/tags/")?;
    let version = tag.strip_prefix(prefix)?.trim_start_matches('v');
    Version::parse(version).ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn versions(prefix: &str) -> Vec<String> {
        let refs = [
            "refs/heads/v9.0.0",
            "refs/tags/1.10.0",
            "refs/tags/kit--v0.1.0",
            "refs/tags/nightly",
            "refs/tags/v1.2.0",
            "refs/tags/v2.0.0-rc.1",
        ];
        let refs = refs.map(str::to_owned);
        releases(&refs, prefix, "https://example.test/r", &RelPath::default())
            .iter()
            .map(|release| release.version.to_string())
            .collect()
    }

    #[test]
    fn stable_releases_come_first_and_the_highest_before_the_rest() {
        assert_eq!(versions(""), ["1.10.0", "1.2.0", "2.0.0-rc.1"]);
    }

    #[test]
    fn a_prefix_selects_one_packages_tags() {
        assert_eq!(versions("kit--"), ["0.1.0"]);
    }
}
