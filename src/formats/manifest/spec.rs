//! What a user types after `skillpm install`.

use super::origin::{Place, Repo};
use super::range::Range;
use crate::base::code::Code;
use crate::base::diagnostic::{Diagnostic, Error, Result, bail};
use crate::base::name::PackageName;
use crate::base::path::RelPath;
use crate::formats::address::{github_url, http_url, without_credentials};

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Spec {
    Named {
        name: PackageName,
        registry: Option<String>,
        version: Option<Range>,
    },
    /// A path here is still relative to the working folder.
    Repo { repo: Repo, version: Option<Range> },
    /// A pasted web URL. Only the repository's refs can tell where the ref ends and the folder starts.
    Pasted { url: String, ref_and_path: String },
}

impl Spec {
    /// `is_folder` says whether a relative path exists, which settles `a/b` against `owner/repo`.
    pub(crate) fn parse(text: &str, is_folder: impl Fn(&str) -> bool) -> Result<Self> {
        let text = text.trim();
        let folder = |path: &str| Self::Repo {
            repo: Place::Folder(path.to_owned()).into(),
            version: None,
        };
        if text.contains('/') && is_folder(text) {
            return Ok(folder(text));
        }
        let (address, fragment) = text
            .split_once('#')
            .map_or((text, None), |(address, rest)| (address, Some(rest)));
        let is_url = address.contains("://");
        let is_path = address.starts_with(['.', '/', '\\'])
            || address.starts_with("~/")
            || address.get(1..3) == Some(":\\");
        if [".tar.gz", ".tgz"]
            .iter()
            .any(|end| address.split('?').next().unwrap_or(address).ends_with(end))
        {
            return Ok(Self::Repo {
                repo: Place::Archive(text.to_owned()).into(),
                version: None,
            });
        }
        if let Some(pasted) = http_url(address).and_then(|_| Self::pasted(address)) {
            return Ok(pasted);
        }
        if http_url(address)
            .is_some_and(|url| url.path().to_lowercase().ends_with("/marketplace.json"))
        {
            return Err(json_url(address));
        }
        let (url, subdir) = match address.strip_prefix("github:") {
            Some(short) => shorthand(short)?,
            None if is_path && fragment.is_none() => return Ok(folder(address)),
            None if is_url || is_path || address.contains(':') => (
                address.trim_start_matches("git+").to_owned(),
                RelPath::default(),
            ),
            None if address.contains('/') => shorthand(address)?,
            None => return Self::named(text),
        };
        let is_range = fragment.is_some_and(Range::is_one);
        let version = fragment.filter(|_| is_range).map(Range::npm).transpose()?;
        Ok(Self::Repo {
            repo: Repo {
                place: Place::git(&url, fragment.filter(|_| !is_range))?,
                subdir,
            },
            version,
        })
    }

    fn pasted(address: &str) -> Option<Self> {
        // The search starts after `https://host/owner/repo`, since either may be called `tree`.
        let start = address.match_indices('/').nth(4)?.0;
        let markers = ["/-/tree/", "/-/blob/", "/tree/", "/blob/"].into_iter();
        let (at, marker) = markers
            .filter_map(|marker| Some((start + address[start..].find(marker)?, marker)))
            .min()?;
        let rest = address[at + marker.len()..]
            .split('?')
            .next()?
            .trim_end_matches('/');
        let rest = percent_encoding::percent_decode_str(rest).decode_utf8_lossy();
        let rest = if marker.contains("blob") {
            rest.rsplit_once('/')?.0
        } else {
            &rest
        };
        // A manifest's own folder is no package: the one above it is.
        let rest = rest.strip_suffix("/.claude-plugin").unwrap_or(rest);
        Some(Self::Pasted {
            url: address[..at].to_owned(),
            ref_and_path: rest.to_owned(),
        })
    }

    fn named(text: &str) -> Result<Self> {
        let is_range = |part: &str| {
            Range::is_one(part)
                || part
                    .trim_start_matches('v')
                    .starts_with(|c: char| c.is_ascii_digit())
        };
        let (name, registry, version) = match *text.split('@').collect::<Vec<_>>() {
            [name] | [name, "latest"] => (name, None, None),
            [name, version] if is_range(version) => (name, None, Some(version)),
            [name, registry] | [name, registry, "latest"] if !registry.is_empty() => {
                (name, Some(registry), None)
            }
            [name, registry, version] if !registry.is_empty() => {
                (name, Some(registry), Some(version))
            }
            _ => {
                bail!(Code::Todo, "`{text}` is not a package"; "write `NAME`, `NAME@RANGE` or `NAME@REGISTRY@RANGE`")
            }
        };
        Ok(Self::Named {
            name: PackageName::new(name)?,
            registry: registry.map(str::to_owned),
            version: version.map(Range::npm).transpose()?,
        })
    }
}

/// The error for an address that names a JSON file, where a repository or a registry is needed.
pub(crate) fn json_url(address: &str) -> Error {
    let address = without_credentials(address);
    Diagnostic::error(Code::Todo, format!(
        "`{address}` is a JSON file, and a marketplace by the URL of its JSON is not supported"
    ))
    .hint(
        "give the git repository or the folder that holds the marketplace, or the URL of a registry's folder",
    )
    .into()
}

/// `owner/repo[/subdir]`, over HTTPS so that a public repository needs no key.
fn shorthand(text: &str) -> Result<(String, RelPath)> {
    let plain = |part: &str| {
        !part.is_empty()
            && part
                .chars()
                .all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c))
    };
    let mut parts = text.splitn(3, '/');
    match (parts.next(), parts.next()) {
        (Some(owner), Some(repo)) if plain(owner) && plain(repo) => Ok((
            github_url(&format!("{owner}/{repo}")),
            RelPath::new(parts.next().unwrap_or_default())?,
        )),
        _ => {
            bail!(Code::Todo,
                "`{text}` is neither a folder nor a repository";
                "write `./FOLDER` or `OWNER/REPO[/SUBDIR][#REF]`"
            )
        }
    }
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
