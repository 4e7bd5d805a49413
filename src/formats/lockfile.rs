//! `skillpm.lock`: the exact bytes of every package, and nothing about the machine that chose them.

use std::collections::BTreeMap;
use std::fmt::{self, Display};

use schemars::JsonSchema;
use semver::Version;
use serde::{Deserialize, Serialize};

use crate::base::code::Code;
use crate::base::conflict;
use crate::base::diagnostic::{Diagnostic, Location, Result, bail};
use crate::base::digest::Digest;
use crate::base::format::{self, FormatVersion, Versioned};
use crate::base::language::Language;
use crate::base::name::PackageName;
use crate::base::path::RelPath;

pub(crate) const FILE: &str = "skillpm.lock";
const VERSION: FormatVersion = FormatVersion(1);

/// How much this release sees in a package. It rises when the same bytes give other `capabilities`.
const REVISION: u32 = 1;

/// The keys that `Pin` reads. serde does not take them away from the unknown ones.
const PIN_KEYS: [&str; 5] = ["git", "commit", "subdir", "archive", "path"];

/// A lock, as read.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Lockfile {
    /// Whether a release that saw fewer capabilities wrote it.
    pub(crate) has_earlier_revision: bool,
    /// The keys of a later release, which are written back as they are.
    pub(crate) unknown: toml::Table,
    pub(crate) language: Option<Language>,
    pub(crate) packages: BTreeMap<PackageName, Locked>,
}

/// `skillpm.lock`: the exact bytes of every package. skillpm writes it; commit it.
#[derive(Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "Lockfile")]
pub(crate) struct Wire {
    /// The version of this format.
    version: u32,
    /// Which capabilities were looked for. Left out, they are those of skillpm 0.1.
    revision: Option<u32>,
    /// The project's language, if a rule reads it.
    language: Option<Language>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    package: Vec<Locked>,
    #[serde(flatten)]
    #[schemars(skip)]
    unknown: toml::Table,
}

/// One package.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Locked {
    pub(crate) name: PackageName,
    /// Its name at the source, if it is installed under another.
    pub(crate) package: Option<PackageName>,
    pub(crate) version: Option<Version>,
    /// What was asked: `builtin`, or `registry+`, `git+`, `archive+` or `path+` and an address.
    pub(crate) source: String,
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
    /// The keys of a later release. They stay for as long as the package is the same.
    #[serde(flatten)]
    #[schemars(skip)]
    pub(crate) unknown: toml::Table,
}

/// Where the bytes are.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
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

/// A full commit id.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(try_from = "String")]
pub(crate) struct Commit(String);

impl TryFrom<String> for Commit {
    type Error = String;

    fn try_from(id: String) -> Result<Self, String> {
        let valid = matches!(id.len(), 40 | 64) && id.bytes().all(|byte| byte.is_ascii_hexdigit());
        if valid {
            Ok(Self(id.to_lowercase()))
        } else {
            Err(format!("`{id}` is not a commit id"))
        }
    }
}

impl Display for Commit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.0)
    }
}

impl Pin {
    pub(crate) fn address(&self) -> Option<&str> {
        match self {
            Self::Git { git: address, .. }
            | Self::Archive {
                archive: address, ..
            }
            | Self::Folder { path: address, .. } => Some(address),
            Self::Registry {} => None,
        }
    }
}

impl Locked {
    pub(crate) fn upstream_name(&self) -> &PackageName {
        self.package.as_ref().unwrap_or(&self.name)
    }

    /// Whether both entries name the same files, or the same live folder.
    pub(crate) fn has_same_files(&self, other: &Self) -> bool {
        let is_same_folder = self.digest.is_some() || self.pin == other.pin;
        self.digest == other.digest && self.entry == other.entry && is_same_folder
    }

    /// The address of the static registry that it is from, if it is from one.
    pub(crate) fn registry(&self) -> Option<&str> {
        self.source.strip_prefix("registry+")
    }

    /// Its version and commit, for a person to read.
    pub(crate) fn label(&self) -> String {
        let version = self.version.as_ref().map(|version| format!("v{version}"));
        let pin = match &self.pin {
            Pin::Git { commit, .. } => Some(format!("({commit:.8})")),
            Pin::Folder { path, .. } => Some(format!("({path})")),
            Pin::Archive { .. } | Pin::Registry {} => None,
        };
        version.into_iter().chain(pin).collect::<Vec<_>>().join(" ")
    }
}

impl Lockfile {
    /// Reads a lock. One that holds git's conflict markers is merged, and comes with a warning.
    pub(crate) fn parse(source: &str, path: &dyn Display) -> Result<(Self, Option<Diagnostic>)> {
        let Some(marker) = conflict::line(source) else {
            return Ok((Self::parse_clean(source, path)?, None));
        };
        let (ours, theirs) = conflict::sides(source);
        let (mut merged, theirs) = (
            Self::parse_clean(&ours, path)?,
            Self::parse_clean(&theirs, path)?,
        );
        merged.language = merged.language.or(theirs.language);
        merged.has_earlier_revision |= theirs.has_earlier_revision;
        for (key, value) in theirs.unknown {
            merged.unknown.entry(key).or_insert(value);
        }
        for (name, their) in theirs.packages {
            if merged
                .packages
                .get(&name)
                .is_none_or(|our| our.version < their.version)
            {
                merged.packages.insert(name, their);
            }
        }
        let conflict = Diagnostic::error(
            Code::Todo,
            format!("`{path}` has merge conflict markers"),
        )
        .at(Location::line(path, source, marker))
        .hint("`skillpm install` merges both sides, keeping the higher version where they differ");
        Ok((merged, Some(conflict)))
    }

    fn parse_clean(source: &str, path: &dyn Display) -> Result<Self> {
        let read = || {
            let wire = format::toml::<Wire>(source, path);
            match &wire {
                Ok(wire) => VERSION.check(wire.version, path)?,
                Err(_) => VERSION.check(format::toml::<Versioned>(source, path)?.version, path)?,
            }
            wire
        };
        let Wire {
            language,
            mut package,
            revision,
            unknown,
            ..
        } = read()?;
        for locked in &mut package {
            locked.unknown.retain(|key, _| !PIN_KEYS.contains(&key));
        }
        // Trust goes by the source and the bytes come from the pin, so the one must not pass for another.
        let is_posing = |it: &&Locked| {
            (it.source == "builtin" || it.registry().is_some()) != (it.pin == Pin::Registry {})
        };
        if let Some(Locked { name, source, .. }) = package.iter().find(is_posing) {
            bail!(Code::Todo,
                "in `{path}`, the files of `{name}` do not come from its source `{source}`";
                "restore the lock, or delete that entry and run `skillpm install`"
            );
        }
        Ok(Self {
            has_earlier_revision: revision.unwrap_or_default() < REVISION,
            unknown,
            language,
            packages: package
                .into_iter()
                .map(|locked| (locked.name.clone(), locked))
                .collect(),
        })
    }

    pub(crate) fn render(&self) -> String {
        let package = self.packages.values().cloned().collect();
        let wire = Wire {
            version: VERSION.0,
            revision: Some(REVISION),
            unknown: self.unknown.clone(),
            language: self.language.clone(),
            package,
        };
        format!(
            "# Written by skillpm. Commit it; do not edit it.\n{}",
            toml::to_string_pretty(&wire).expect("a lock is a table")
        )
    }
}
