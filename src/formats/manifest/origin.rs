//! Where a package's versions come from, and what is asked of that place.

use std::fmt;

use url::Url;

use super::range::Range;
use crate::base::code::Code;
use crate::base::diagnostic::{Result, bail};
use crate::base::name::PackageName;
use crate::base::path::RelPath;

/// Somewhere that holds files. A folder or archive on disk is relative to the manifest.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Place {
    Folder(String),
    Git {
        url: String,
        reference: Option<String>,
        kind: RefKind,
    },
    Archive(String),
}

/// Which ref a name means, in a repository that has both a branch and a tag of that name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum RefKind {
    /// The tag, as in git.
    Any,
    Branch,
}

impl Place {
    /// A repository, with nothing in its URL or ref that git could take for an option or a command.
    pub(crate) fn git(url: &str, reference: Option<&str>) -> Result<Self> {
        let helper = url
            .split_once("::")
            .is_some_and(|(transport, _)| !transport.contains(['/', '[']));
        if url.is_empty() || url.starts_with('-') || helper || url.contains(char::is_control) {
            bail!(Code::Todo,
                "`{}` is not a git URL", without_credentials(url);
                "use `https://`, `ssh://`, `git@` or `file://`"
            );
        }
        if let Some(reference) = reference {
            let odd = |c: char| c.is_control() || " ~^:?*[\\".contains(c);
            if reference.is_empty() || reference.starts_with(['-', '+']) || reference.contains(odd)
            {
                bail!(Code::Todo, "`{reference}` is not a branch, tag or commit");
            }
        }
        Ok(Self::Git {
            url: url.to_owned(),
            reference: reference.map(str::to_owned),
            kind: RefKind::Any,
        })
    }

    /// A repository at the branch `name`, even if it has a tag of that name too.
    pub(crate) fn branch(url: &str, name: &str) -> Result<Self> {
        Self::git(url, Some(name))?;
        Ok(Self::Git {
            url: url.to_owned(),
            reference: Some(name.to_owned()),
            kind: RefKind::Branch,
        })
    }

    /// The URL or path.
    pub(crate) fn address(&self) -> &str {
        match self {
            Self::Folder(address) | Self::Archive(address) | Self::Git { url: address, .. } => {
                address
            }
        }
    }

    /// The same kind of place, at another address.
    pub(crate) fn at(&self, address: String) -> Self {
        match self {
            Self::Folder(_) => Self::Folder(address),
            Self::Archive(_) => Self::Archive(address),
            Self::Git {
                reference, kind, ..
            } => Self::Git {
                url: address,
                reference: reference.clone(),
                kind: *kind,
            },
        }
    }

    /// Whether it is on this machine.
    pub(crate) fn is_local(&self) -> bool {
        matches!(self, Self::Folder(_)) || is_local(self.address())
    }
}

/// Whether `address` is a path or a `file:` URL.
pub(crate) fn is_local(address: &str) -> bool {
    address.starts_with("file:") || !address.split('/').next().unwrap_or_default().contains(':')
}

/// A folder in a place: one package, or a marketplace of them.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Repo {
    pub(crate) place: Place,
    pub(crate) subdir: RelPath,
}

impl From<Place> for Repo {
    fn from(place: Place) -> Self {
        Self {
            place,
            subdir: RelPath::default(),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Origin {
    Builtin,
    /// A static registry, by its URL or folder.
    Registry(String),
    Repo(Repo),
}

impl Origin {
    /// The URL or path, or `builtin`.
    pub(crate) fn address(&self) -> &str {
        match self {
            Self::Builtin => "builtin",
            Self::Registry(address) => address,
            Self::Repo(repo) => repo.place.address(),
        }
    }
}

/// The lockfile holds this form, so it must not change.
impl fmt::Display for Origin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let address = without_credentials(self.address());
        let Repo { place, subdir } = match self {
            Self::Builtin => return f.write_str(&address),
            Self::Registry(_) => return write!(f, "registry+{address}"),
            Self::Repo(repo) => repo,
        };
        match place {
            Place::Folder(_) => write!(f, "path+{address}")?,
            Place::Archive(_) => write!(f, "archive+{address}")?,
            Place::Git { .. } => write!(f, "git+{address}")?,
        }
        if !subdir.is_root() {
            write!(f, "?subdir={subdir}")?;
        }
        match place {
            Place::Git {
                reference: Some(reference),
                ..
            } => write!(f, "#{reference}"),
            _ => Ok(()),
        }
    }
}

/// One dependency, with its registry's name looked up.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Request {
    /// `None` leaves it to be found by name.
    pub(crate) origin: Option<Origin>,
    /// Its name at the origin, if it is installed under another.
    pub(crate) package: Option<PackageName>,
    pub(crate) version: Option<Range>,
}

/// `url` as typed, less any password, and for HTTP any user, since tokens are given as both.
pub(crate) fn without_credentials(url: &str) -> String {
    let Some((scheme, rest)) = url.split_once("://") else {
        return url.to_owned();
    };
    let (authority, path) = rest.split_at(rest.find('/').unwrap_or(rest.len()));
    match authority.rsplit_once('@') {
        Some((_, host)) if scheme.to_lowercase().starts_with("http") => {
            format!("{scheme}://{host}{path}")
        }
        Some((user, host)) => format!(
            "{scheme}://{}@{host}{path}",
            user.split(':').next().unwrap_or(user)
        ),
        None => url.to_owned(),
    }
}

/// Whether two git addresses name one repository, over whichever protocol.
pub(crate) fn is_same_repository(first: &str, second: &str) -> bool {
    host_and_path(first) == host_and_path(second)
}

/// `host/owner/repo`, from a URL or from `user@host:owner/repo.git`.
fn host_and_path(address: &str) -> String {
    let location = match Url::parse(address) {
        Ok(url) if address.contains("://") => {
            format!("{}{}", url.host_str().unwrap_or_default(), url.path())
        }
        _ => address
            .split_once('@')
            .map_or(address, |(_, rest)| rest)
            .replacen(':', "/", 1),
    };
    location
        .to_lowercase()
        .trim_end_matches('/')
        .trim_end_matches(".git")
        .trim_end_matches('/')
        .to_owned()
}

pub(crate) fn github(repository: &str) -> String {
    format!("https://github.com/{repository}")
}

/// `address` as an HTTP URL, if it is one.
pub(crate) fn http(address: &str) -> Option<Url> {
    Url::parse(address)
        .ok()
        .filter(|url| matches!(url.scheme(), "http" | "https"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn credentials_are_dropped_and_the_rest_stays_as_typed() {
        assert_eq!(
            without_credentials("https://me:p@ss@Host/a@b.git"),
            "https://Host/a@b.git"
        );
        assert_eq!(
            without_credentials("ssh://git:secret@host/a"),
            "ssh://git@host/a"
        );
        assert_eq!(without_credentials("git@host:a/b"), "git@host:a/b");
    }

    #[test]
    fn a_repository_is_the_same_over_any_protocol() {
        let plain = "https://host.example/acme/kit";
        for same in [
            "https://me@Host.example/Acme/kit.git/",
            "git@host.example:acme/kit.git",
            "ssh://git@host.example:22/acme/kit",
        ] {
            assert!(is_same_repository(plain, same), "{same}");
        }
        for other in [
            "https://host.example/acme/kit-extras",
            "https://other.example/acme/kit",
        ] {
            assert!(!is_same_repository(plain, other), "{other}");
        }
    }

    #[test]
    fn nothing_becomes_an_option_or_a_command_to_git() {
        for (url, reference) in [
            ("--upload-pack=x", None),
            ("ext::sh -c x", None),
            ("https://h/a", Some("--x")),
        ] {
            assert!(Place::git(url, reference).is_err(), "{url} {reference:?}");
        }
    }
}
