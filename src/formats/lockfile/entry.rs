//! One package's entry in the lock.

use std::fmt;

use semver::Version;
use serde::{Deserialize, Serialize};

use super::source::PackageSource;
use crate::base::digest::Digest;
use crate::base::name::PackageName;
use crate::base::path::RelPath;

/// One package.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub(crate) struct Locked {
    pub(crate) name: PackageName,
    /// Its name at the source, if it is installed under another.
    pub(crate) package: Option<PackageName>,
    pub(crate) version: Option<Version>,
    /// What was asked: `builtin`, or `registry+`, `git+`, `archive+` or `path+` and an address.
    #[cfg_attr(test, schemars(with = "String"))]
    pub(crate) source: PackageSource,
    #[serde(flatten)]
    pub(crate) pin: Pin,
    /// Covers sorted path, executable bit and content. A folder is live and has none.
    pub(crate) digest: Option<Digest>,
    /// What its marketplace entry adds to its own manifest, as JSON.
    pub(crate) entry: Option<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) dependencies: Vec<PackageName>,
    /// What it may do besides give a model text.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) capabilities: Vec<String>,
    /// If it has overrides or patches for its dependencies, whether they apply. Those of a package
    /// that skillpm 0.1 locked do not, until it is updated.
    pub(crate) baseline: Option<bool>,
    /// Whether it is read as an Agent Plugin. One that skillpm 0.1 locked is not, until it is updated.
    #[serde(
        default,
        rename = "agent-plugin",
        skip_serializing_if = "std::ops::Not::not"
    )]
    pub(crate) is_agent_plugin: bool,
    /// The keys of a later release. They stay for as long as the package is the same.
    #[serde(flatten)]
    #[cfg_attr(test, schemars(skip))]
    pub(crate) unknown: toml::Table,
}

impl Locked {
    /// Returns the row of a package of which only the place is known so far.
    pub(crate) fn new(name: PackageName, source: PackageSource, pin: Pin) -> Self {
        Self {
            name,
            package: None,
            version: None,
            source,
            pin,
            digest: None,
            entry: None,
            dependencies: Vec::new(),
            capabilities: Vec::new(),
            baseline: None,
            is_agent_plugin: true,
            unknown: toml::Table::new(),
        }
    }

    /// Returns the name that the package has at its source.
    pub(crate) fn upstream_name(&self) -> &PackageName {
        self.package.as_ref().unwrap_or(&self.name)
    }

    /// Whether it is a directory, which is read anew each time.
    pub(crate) fn is_live(&self) -> bool {
        matches!(self.pin, Pin::Folder { .. })
    }

    /// Whether any overrides and patches of its own are kept out of force.
    pub(crate) fn ignores_rules(&self) -> bool {
        self.baseline == Some(false)
    }

    /// Whether both entries name the same files, or the same live directory.
    pub(crate) fn has_same_files(&self, other: &Self) -> bool {
        let is_same_directory = self.digest.is_some() || self.pin == other.pin;
        self.digest == other.digest && self.entry == other.entry && is_same_directory
    }

    /// Returns the address of the static registry that the package is from, if it is from one.
    pub(crate) fn registry(&self) -> Option<&str> {
        if let PackageSource::Registry(address) = &self.source {
            Some(address)
        } else {
            None
        }
    }

    /// Returns its version and its commit or directory, as messages show them.
    pub(crate) fn label(&self) -> String {
        let mut parts = Vec::new();
        if let Some(version) = &self.version {
            parts.push(format!("v{version}"));
        }
        match &self.pin {
            Pin::Git { commit, .. } => parts.push(format!("({commit:.8})")),
            Pin::Folder { path, .. } => parts.push(format!("({path})")),
            Pin::Archive { .. } | Pin::Registry {} => {}
        }
        parts.join(" ")
    }

    /// Whether the pin is of a kind that the source can give.
    ///
    /// Trust goes by the source and the bytes come from the pin. So a git pin must not pass under
    /// the source `builtin`.
    pub(super) fn has_pin_of_its_source(&self) -> bool {
        self.source.is_registry() == (self.pin == Pin::Registry {})
    }
}

/// Where the bytes are.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(untagged)]
pub(crate) enum Pin {
    Git {
        git: String,
        commit: Commit,
        #[serde(default, skip_serializing_if = "RelPath::is_root")]
        subdir: RelPath,
    },
    Archive {
        archive: String,
        #[serde(default, skip_serializing_if = "RelPath::is_root")]
        subdir: RelPath,
    },
    Folder {
        path: String,
        #[serde(default, skip_serializing_if = "RelPath::is_root")]
        subdir: RelPath,
    },
    /// In the registry that `source` names, under the package's name and version.
    Registry {},
}

impl Pin {
    /// Takes a pin's keys out of `unknown`, where serde's `flatten` also leaves them.
    pub(crate) fn remove_keys(unknown: &mut toml::Table) {
        const KEYS: [&str; 5] = ["git", "commit", "subdir", "archive", "path"];
        unknown.retain(|key, _| !KEYS.contains(&key));
    }

    /// Returns the URL or path that the files are fetched from, unless that is a registry's affair.
    pub(crate) fn address(&self) -> Option<&str> {
        match self {
            Self::Git { git, .. } => Some(git),
            Self::Archive { archive, .. } => Some(archive),
            Self::Folder { path, .. } => Some(path),
            Self::Registry {} => None,
        }
    }
}

/// A full commit id.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(try_from = "String")]
pub(crate) struct Commit(String);

impl TryFrom<String> for Commit {
    type Error = String;

    fn try_from(id: String) -> Result<Self, String> {
        // A repository names its objects by SHA-1 or by SHA-256.
        let is_valid =
            matches!(id.len(), 40 | 64) && id.bytes().all(|byte| byte.is_ascii_hexdigit());
        if is_valid {
            Ok(Self(id.to_lowercase()))
        } else {
            Err(format!("`{id}` is not a commit id"))
        }
    }
}

impl fmt::Display for Commit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.0)
    }
}
