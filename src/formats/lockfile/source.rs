//! The `source` of a locked package: where it was asked for.

use std::fmt;

use serde::{Deserialize, Serialize};

/// Where a package was asked for, as the lock records it.
///
/// The text after the prefix is kept as it is. For a repository, an archive or a directory, it is
/// an address with any `?subdir=DIR` and `#REF`. An address may hold those characters too, so the
/// text is compared and never taken apart.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(from = "String", into = "String")]
pub(crate) enum PackageSource {
    Builtin,
    /// A static registry, by its address.
    Registry(String),
    Git(String),
    Archive(String),
    Folder(String),
    /// A kind that this release does not know, whole. No dependency asks for it.
    Unknown(String),
}

impl PackageSource {
    /// Whether packages are fetched from it by name and version, and so have no pin of their own.
    pub(super) fn is_registry(&self) -> bool {
        match self {
            Self::Builtin | Self::Registry(_) => true,
            Self::Git(_) | Self::Archive(_) | Self::Folder(_) | Self::Unknown(_) => false,
        }
    }
}

impl From<String> for PackageSource {
    fn from(text: String) -> Self {
        match text.split_once('+') {
            Some(("registry", address)) => Self::Registry(address.to_owned()),
            Some(("git", location)) => Self::Git(location.to_owned()),
            Some(("archive", location)) => Self::Archive(location.to_owned()),
            Some(("path", location)) => Self::Folder(location.to_owned()),
            None if text == "builtin" => Self::Builtin,
            Some(_) | None => Self::Unknown(text),
        }
    }
}

impl From<PackageSource> for String {
    fn from(source: PackageSource) -> Self {
        source.to_string()
    }
}

/// Locks hold this form, so it must not change.
impl fmt::Display for PackageSource {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Builtin => f.write_str("builtin"),
            Self::Registry(address) => write!(f, "registry+{address}"),
            Self::Git(location) => write!(f, "git+{location}"),
            Self::Archive(location) => write!(f, "archive+{location}"),
            Self::Folder(location) => write!(f, "path+{location}"),
            Self::Unknown(text) => f.write_str(text),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_text_is_written_back_as_it_was_read() {
        for text in [
            "builtin",
            "builtin+x",
            "registry+https://host/a+b",
            "git+git@host:o/r?subdir=a#v1",
            "archive+a.tgz",
            "path+../kit",
            "oci+host/kit",
            "",
        ] {
            assert_eq!(PackageSource::from(text.to_owned()).to_string(), text);
        }
    }

    #[test]
    fn only_the_exact_word_is_the_builtin_source() {
        for text in ["Builtin", "builtin+", "path+builtin", "builtin "] {
            assert_ne!(PackageSource::from(text.to_owned()), PackageSource::Builtin);
        }
    }
}
