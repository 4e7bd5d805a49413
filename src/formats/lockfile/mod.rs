//! `skillpm.lock`: the exact bytes of every package, and nothing about the machine that chose them.

mod entry;
mod source;

use std::collections::BTreeMap;
use std::fmt::Display;

use serde::{Deserialize, Serialize};

pub(crate) use self::entry::{Commit, Locked, Pin};
pub(crate) use self::source::PackageSource;
use crate::base::code::Code;
use crate::base::conflict;
use crate::base::diagnostic::{Diagnostic, Result, bail};
use crate::base::format::{self, FormatVersion, Versioned};
use crate::base::language::Language;
use crate::base::name::PackageName;

pub(crate) const FILE: &str = "skillpm.lock";
const VERSION: FormatVersion = FormatVersion(1);

/// How much this release sees in a package. It rises when the same bytes give other `capabilities`.
const REVISION: u32 = 1;

/// The packages that a scope has settled on.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Lockfile {
    /// Whether a release that saw fewer capabilities wrote it.
    pub(crate) has_earlier_revision: bool,
    /// The keys of a later release, which are written back as they are.
    pub(crate) unknown: toml::Table,
    /// The project's language, if a rule reads it.
    pub(crate) language: Option<Language>,
    pub(crate) packages: BTreeMap<PackageName, Locked>,
}

impl Lockfile {
    /// Reads a lock. One that holds git's conflict markers is merged, and comes with a diagnostic.
    pub(crate) fn parse(source: &str, path: &dyn Display) -> Result<(Self, Option<Diagnostic>)> {
        let hint =
            "`skillpm install` merges both sides, keeping the higher version where they differ";
        conflict::parse_merging(source, path, Self::parse_clean, Self::merge, hint)
    }

    /// Writes the lock in the current format.
    pub(crate) fn render(&self) -> String {
        let stored = StoredLockfile {
            version: VERSION.0,
            revision: Some(REVISION),
            language: self.language.clone(),
            package: self.packages.values().cloned().collect(),
            unknown: self.unknown.clone(),
        };
        let toml = toml::to_string_pretty(&stored).expect("a lock is a table");
        format!("# Written by skillpm. Commit it; do not edit it.\n{toml}")
    }

    /// Reads a lock that has no conflict markers.
    fn parse_clean(source: &str, path: &dyn Display) -> Result<Self> {
        let stored = StoredLockfile::parse(source, path)?;
        let has_earlier_revision = stored.revision.unwrap_or_default() < REVISION;

        let mut packages = BTreeMap::new();
        for mut locked in stored.package {
            if !locked.has_pin_of_its_source() {
                let Locked { name, source, .. } = locked;
                bail!(
                    Code::InvalidFile,
                    "in `{path}`, the files of `{name}` do not come from its source `{source}`";
                    "restore the lock, or delete that entry and run `skillpm install`"
                );
            }
            Pin::remove_keys(&mut locked.unknown);
            // Rules apply only to dependencies. Whether a package has any rules is in its files.
            if has_earlier_revision && !locked.dependencies.is_empty() {
                locked.baseline = Some(false);
            }
            packages.insert(locked.name.clone(), locked);
        }

        Ok(Self {
            has_earlier_revision,
            unknown: stored.unknown,
            language: stored.language,
            packages,
        })
    }

    /// Adds the other side of a merge conflict. Of two versions of a package, the higher stays.
    fn merge(&mut self, theirs: Self) {
        self.has_earlier_revision |= theirs.has_earlier_revision;
        if self.language.is_none() {
            self.language = theirs.language;
        }
        for (key, value) in theirs.unknown {
            self.unknown.entry(key).or_insert(value);
        }

        for (name, their_entry) in theirs.packages {
            let our_entry = self.packages.get(&name);
            if our_entry.is_none_or(|ours| ours.version < their_entry.version) {
                self.packages.insert(name, their_entry);
            }
        }
    }
}

/// `skillpm.lock`: the exact bytes of every package. skillpm writes it; commit it.
#[derive(Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[cfg_attr(test, schemars(rename = "Lockfile"))]
pub(crate) struct StoredLockfile {
    /// The version of this format.
    version: u32,
    /// Which capabilities were looked for. Left out, they are those of skillpm 0.1.
    revision: Option<u32>,
    /// The project's language, if a rule reads it.
    language: Option<Language>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    package: Vec<Locked>,
    #[serde(flatten)]
    #[cfg_attr(test, schemars(skip))]
    unknown: toml::Table,
}

impl StoredLockfile {
    fn parse(source: &str, path: &dyn Display) -> Result<Self> {
        let parsed = format::toml::<Self>(source, path);
        // A newer format may not parse at all, and then its version is the real cause.
        let version = match &parsed {
            Ok(stored) => stored.version,
            Err(_) => format::toml::<Versioned>(source, path)?.version,
        };
        VERSION.check(version, path)?;
        parsed
    }
}
