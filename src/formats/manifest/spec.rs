//! What a user types after `skillpm install`.

use percent_encoding::percent_decode_str;

use super::origin::{Place, Repo};
use super::range::Range;
use crate::base::code::Code;
use crate::base::diagnostic::{Result, bail};
use crate::base::name::PackageName;
use crate::base::path::RelPath;
use crate::formats::address::{Address, github_url, http_url};

/// What a web page's URL has between a repository and a ref, on GitLab and on GitHub.
const WEB_MARKERS: [&str; 4] = ["/-/tree/", "/-/blob/", "/tree/", "/blob/"];

/// A package as a user names it.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Spec {
    /// `NAME[@REGISTRY][@RANGE]`
    Named {
        name: PackageName,
        registry: Option<String>,
        version: Option<Range>,
    },
    /// A repository, an archive or a directory. A path is still relative to the working directory.
    Repo { repo: Repo, version: Option<Range> },
    /// The URL of a web page. Only the repository's refs can tell where the ref ends and the path starts.
    Pasted { url: String, ref_and_path: String },
}

impl Spec {
    /// Reads a spec. `is_directory` says whether a path exists, which tells `a/b` from `owner/repo`.
    pub(crate) fn parse(text: &str, is_directory: impl Fn(&str) -> bool) -> Result<Self> {
        let text = text.trim();
        if text.contains('/') && is_directory(text) {
            return Ok(Self::whole(Place::Folder(text.to_owned())));
        }

        let (address, fragment) = match text.split_once('#') {
            Some((address, fragment)) => (address, Some(fragment)),
            None => (text, None),
        };
        if is_archive(address) {
            return Ok(Self::whole(Place::Archive(text.to_owned())));
        }
        if let Some(url) = http_url(address) {
            if let Some(pasted) = Self::pasted(address) {
                return Ok(pasted);
            }
            if url.path().to_lowercase().ends_with("/marketplace.json") {
                return Ok(Self::whole(Place::Archive(address.to_owned())));
            }
        }
        if let Some(shorthand) = address.strip_prefix("github:") {
            return Self::github(shorthand, fragment);
        }
        // With a fragment, a path is that of a git repository.
        if is_explicit_path(address) {
            return match fragment {
                None => Ok(Self::whole(Place::Folder(address.to_owned()))),
                Some(_) => Self::git(address, RelPath::default(), fragment),
            };
        }

        match Address::parse(address) {
            Address::FileUrl(_) | Address::Url(_) | Address::Scp { .. } => {
                let url = address.trim_start_matches("git+");
                Self::git(url, RelPath::default(), fragment)
            }
            Address::Path(shorthand) if shorthand.contains('/') => {
                Self::github(shorthand, fragment)
            }
            Address::Path(_) => Self::named(text),
        }
    }

    /// Makes the spec of all of `place`, at any version.
    fn whole(place: Place) -> Self {
        Self::Repo {
            repo: place.into(),
            version: None,
        }
    }

    /// Makes the spec of a git repository. `fragment` is a version range or a ref.
    fn git(url: &str, subdir: RelPath, fragment: Option<&str>) -> Result<Self> {
        let (version, reference) = match fragment {
            Some(range) if Range::has_operator(range) => (Some(Range::npm(range)?), None),
            reference => (None, reference),
        };
        let place = Place::git(url, reference)?;
        Ok(Self::Repo {
            repo: Repo { place, subdir },
            version,
        })
    }

    /// Reads `owner/repo[/subdir]`.
    fn github(shorthand: &str, fragment: Option<&str>) -> Result<Self> {
        let mut parts = shorthand.splitn(3, '/');
        let owner = parts.next().unwrap_or_default();
        let repository = parts.next().unwrap_or_default();
        if !is_github_name(owner) || !is_github_name(repository) {
            bail!(
                Code::InvalidSource,
                "`{shorthand}` is neither a folder nor a repository";
                "write `./FOLDER` or `OWNER/REPO[/SUBDIR][#REF]`"
            );
        }

        let subdir = RelPath::new(parts.next().unwrap_or_default())?;
        Self::git(
            &github_url(&format!("{owner}/{repository}")),
            subdir,
            fragment,
        )
    }

    /// Reads the URL of a page that shows a directory or a file of a repository.
    fn pasted(url: &str) -> Option<Self> {
        // The search starts after `https://host/owner/repo`, since either name may be `tree`.
        let (after_repo, _) = url.match_indices('/').nth(4)?;
        let (marker_start, marker) = WEB_MARKERS
            .into_iter()
            .filter_map(|marker| Some((after_repo + url[after_repo..].find(marker)?, marker)))
            .min()?;

        let encoded = url[marker_start + marker.len()..].split('?').next()?;
        let decoded = percent_decode_str(encoded.trim_end_matches('/')).decode_utf8_lossy();
        let mut ref_and_path = decoded.as_ref();
        // A file's page stands for its directory, and a manifest's directory for the one above it.
        if marker.contains("blob") {
            (ref_and_path, _) = ref_and_path.rsplit_once('/')?;
        }
        if let Some(above) = ref_and_path.strip_suffix("/.claude-plugin") {
            ref_and_path = above;
        }

        Some(Self::Pasted {
            url: url[..marker_start].to_owned(),
            ref_and_path: ref_and_path.to_owned(),
        })
    }

    /// Reads `NAME[@REGISTRY][@RANGE]`.
    fn named(text: &str) -> Result<Self> {
        let parts: Vec<_> = text.split('@').collect();
        let (name, registry, version) = match parts[..] {
            [name] | [name, "latest"] => (name, None, None),
            [name, version] if is_version_or_range(version) => (name, None, Some(version)),
            [name, registry] | [name, registry, "latest"] if !registry.is_empty() => {
                (name, Some(registry), None)
            }
            [name, registry, version] if !registry.is_empty() => {
                (name, Some(registry), Some(version))
            }
            _ => bail!(
                Code::InvalidArgument,
                "`{text}` is not a package";
                "write `NAME`, `NAME@RANGE` or `NAME@REGISTRY@RANGE`"
            ),
        };

        Ok(Self::Named {
            name: PackageName::new(name)?,
            registry: registry.map(str::to_owned),
            version: version.map(Range::npm).transpose()?,
        })
    }
}

fn is_archive(address: &str) -> bool {
    let without_query = address.split('?').next().unwrap_or(address);
    without_query.ends_with(".tar.gz") || without_query.ends_with(".tgz")
}

/// Whether `address` starts as only a path does, on Unix or on Windows.
fn is_explicit_path(address: &str) -> bool {
    let has_drive = address.get(1..3) == Some(":\\");
    has_drive || address.starts_with(['.', '/', '\\']) || address.starts_with("~/")
}

fn is_github_name(name: &str) -> bool {
    !name.is_empty()
        && name
            .chars()
            .all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c))
}

fn is_version_or_range(text: &str) -> bool {
    let without_v = text.trim_start_matches('v');
    Range::has_operator(text) || without_v.starts_with(|c: char| c.is_ascii_digit())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::formats::manifest::origin::Origin;

    fn read(text: &str) -> String {
        let version =
            |range: Option<Range>| range.map(|range| format!(" {range}")).unwrap_or_default();
        match Spec::parse(text, |path| path == "tools/local").unwrap() {
            Spec::Named {
                name,
                registry,
                version: range,
            } => {
                format!("{name} in {registry:?}{}", version(range))
            }
            Spec::Repo {
                repo,
                version: range,
            } => format!("{}{}", Origin::Repo(repo), version(range)),
            Spec::Pasted { url, ref_and_path } => format!("{url} at {ref_and_path}"),
        }
    }

    #[test]
    fn every_spelling_is_understood() {
        for (typed, meant) in [
            ("a", "a in None"),
            ("a@^1", "a in None ^1"),
            ("a@1.2.3", "a in None =1.2.3"),
            ("a@acme", "a in Some(\"acme\")"),
            ("a@acme@1.2", "a in Some(\"acme\") =1.2"),
            ("o/r", "git+https://github.com/o/r"),
            (
                "o/r/x/y#feature/z",
                "git+https://github.com/o/r?subdir=x/y#feature/z",
            ),
            ("github:o/r#^1.0", "git+https://github.com/o/r ^1.0"),
            ("git@host:o/r.git#v2", "git+git@host:o/r.git#v2"),
            ("ssh://git@host/o/r", "git+ssh://git@host/o/r"),
            ("file:///srv/r#abc1234", "git+file:///srv/r#abc1234"),
            (
                "https://host/o/tree/tree/feature/x/a%20b",
                "https://host/o/tree at feature/x/a b",
            ),
            (
                "https://host/g/s/r/-/blob/main/a/SKILL.md",
                "https://host/g/s/r at main/a",
            ),
            (
                "https://host/o/r/blob/main/.claude-plugin/marketplace.json",
                "https://host/o/r at main",
            ),
            (
                "https://host/o/schema.json",
                "git+https://host/o/schema.json",
            ),
            ("https://host/a.tar.gz", "archive+https://host/a.tar.gz"),
            ("a.tgz", "archive+a.tgz"),
            ("./a", "path+./a"),
            ("tools/local", "path+tools/local"),
        ] {
            assert_eq!(read(typed), meant);
        }
    }
}
