//! Where a package's versions come from, and what is asked of that place.

use std::fmt;

use super::range::Range;
use crate::base::code::Code;
use crate::base::diagnostic::{Result, bail};
use crate::base::name::PackageName;
use crate::base::path::RelPath;
use crate::formats::address::{Address, is_json_url, without_credentials};
use crate::formats::lockfile::PackageSource;

/// Somewhere that holds files. A path on this machine is relative to the manifest.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Place {
    /// A directory, whose files are read live.
    Folder(String),
    Git {
        url: String,
        /// A branch, a tag or a commit. `None` leaves the choice to the solver.
        reference: Option<String>,
        kind: RefKind,
    },
    /// The URL or path of a `.tar.gz`. The URL of a marketplace's JSON counts as an archive that
    /// holds only that file.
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
    /// Makes a git place. It fails if git could take the URL or the ref for an option or a command.
    pub(crate) fn git(url: &str, reference: Option<&str>) -> Result<Self> {
        Self::checked_git(url, reference, RefKind::Any)
    }

    /// Makes a git place at the branch `name`, even if there is a tag of that name too.
    pub(crate) fn branch(url: &str, name: &str) -> Result<Self> {
        Self::checked_git(url, Some(name), RefKind::Branch)
    }

    fn checked_git(url: &str, reference: Option<&str>, kind: RefKind) -> Result<Self> {
        check_git_url(url)?;
        if let Some(reference) = reference {
            check_git_ref(reference)?;
        }
        Ok(Self::Git {
            url: url.to_owned(),
            reference: reference.map(str::to_owned),
            kind,
        })
    }

    /// Returns the URL or path, as it was written.
    pub(crate) fn address(&self) -> &str {
        match self {
            Self::Folder(path) => path,
            Self::Git { url, .. } => url,
            Self::Archive(address) => address,
        }
    }

    /// Returns the same kind of place, at another address.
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

    /// Whether it is a marketplace's JSON alone, with no files beside it.
    pub(crate) fn is_marketplace_json(&self) -> bool {
        matches!(self, Self::Archive(address) if is_json_url(address))
    }

    /// Whether it is on this machine.
    pub(crate) fn is_local(&self) -> bool {
        matches!(self, Self::Folder(_)) || Address::parse(self.address()).is_local()
    }
}

fn check_git_url(url: &str) -> Result<()> {
    // `ext::COMMAND` and its like make git run a program. An IPv6 host has `::` too.
    let names_remote_helper = url
        .split_once("::")
        .is_some_and(|(transport, _)| !transport.contains(['/', '[']));
    if url.is_empty()
        || url.starts_with('-')
        || url.contains(char::is_control)
        || names_remote_helper
    {
        bail!(
            Code::InvalidSource,
            "`{}` is not a git URL", without_credentials(url);
            "use `https://`, `ssh://`, `git@` or `file://`"
        );
    }
    Ok(())
}

fn check_git_ref(reference: &str) -> Result<()> {
    if reference.is_empty()
        || reference.starts_with(['-', '+'])
        || reference.contains(|c: char| c.is_control() || " ~^:?*[\\".contains(c))
    {
        bail!(
            Code::InvalidSource,
            "`{reference}` is not a branch, tag or commit"
        );
    }
    Ok(())
}

/// A directory in a place, which holds one package or a marketplace of them.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Repo {
    pub(crate) place: Place,
    pub(crate) subdir: RelPath,
}

impl Repo {
    /// Reads the address of a static registry that is kept in git: `git+URL[?subdir=DIR][#REF]`.
    /// `None` for any other registry.
    pub(crate) fn of_registry(address: &str) -> Result<Option<Self>> {
        let Some(location) = address.strip_prefix("git+") else {
            return Ok(None);
        };
        let (location, reference) = match location.split_once('#') {
            Some((location, reference)) => (location, Some(reference)),
            None => (location, None),
        };
        let (url, subdir) = location.split_once("?subdir=").unwrap_or((location, ""));
        Ok(Some(Self {
            place: Place::git(url, reference)?,
            subdir: RelPath::new(subdir)?,
        }))
    }

    /// Returns the form that the lock records.
    pub(crate) fn to_source(&self) -> PackageSource {
        let mut location = without_credentials(self.place.address());
        if !self.subdir.is_root() {
            location.push_str(&format!("?subdir={}", self.subdir));
        }

        match &self.place {
            Place::Folder(_) => PackageSource::Folder(location),
            Place::Archive(_) => PackageSource::Archive(location),
            Place::Git { reference, .. } => match reference {
                Some(reference) => PackageSource::Git(format!("{location}#{reference}")),
                None => PackageSource::Git(location),
            },
        }
    }
}

impl From<Place> for Repo {
    fn from(place: Place) -> Self {
        Self {
            place,
            subdir: RelPath::default(),
        }
    }
}

/// Where the versions of a package are listed and fetched from.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Origin {
    /// The packages inside skillpm's own binary.
    Builtin,
    /// A static registry, by its URL or path, or as [`Repo::of_registry`] reads it.
    Registry(String),
    Repo(Repo),
}

impl Origin {
    /// Returns the URL or path as it was written, or `builtin`.
    pub(crate) fn address(&self) -> &str {
        match self {
            Self::Builtin => "builtin",
            Self::Registry(address) => address,
            Self::Repo(repo) => repo.place.address(),
        }
    }

    /// Returns the form that the lock records, which has no credentials.
    pub(crate) fn to_source(&self) -> PackageSource {
        match self {
            Self::Builtin => PackageSource::Builtin,
            Self::Registry(address) => PackageSource::Registry(without_credentials(address)),
            Self::Repo(repo) => repo.to_source(),
        }
    }
}

impl fmt::Display for Origin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.to_source().fmt(f)
    }
}

/// What one dependency asks for, once the name of its registry has been looked up.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct PackageRequest {
    /// `None` leaves the package to be found by its name.
    pub(crate) origin: Option<Origin>,
    /// Its name at the origin, if it is installed under another.
    pub(crate) package: Option<PackageName>,
    pub(crate) version: Option<Range>,
}

#[cfg(test)]
mod tests {
    use super::*;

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
