//! One thing that a user approves, and the file in the state directory that holds their answer.

use std::collections::BTreeSet;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::base::diagnostic::Result;
use crate::base::digest::Digest;
use crate::base::format::{self, FormatVersion};
use crate::base::name::PackageName;
use crate::formats::lockfile::PackageSource;
use crate::formats::package::capability::Capability;
use crate::formats::package::{Package, custom};
use crate::sys::atomic;
use crate::sys::settings::Settings;

/// Version 1 is an empty file in `approvals-v1/`, which approves all that skillpm 0.1 saw.
const VERSION: FormatVersion = FormatVersion(2);

/// A package, or a repository's own files, and what it asks to be allowed.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct TrustSubject {
    /// `None` for the project's own files.
    pub(crate) package: Option<PackageName>,
    pub(crate) capabilities: BTreeSet<Capability>,
    /// The name of the file that holds the answer. For a package it covers every file.
    pub(super) key: Digest,
}

/// The file that holds a user's answer for one subject.
#[derive(Serialize, Deserialize)]
struct ApprovalFile {
    version: u32,
    /// The digest of each approved capability. With none, the user saw them and approved none.
    capabilities: BTreeSet<Digest>,
    #[serde(flatten)]
    unknown: serde_json::Map<String, serde_json::Value>,
}

impl TrustSubject {
    /// Returns the subject for `package`, or `None` if it is built in or has no capability.
    pub(crate) fn of_package(package: &Package) -> Option<Self> {
        let capabilities = package.capabilities();
        let is_builtin =
            package.source == Some(PackageSource::Builtin) && custom::own_code(package).is_none();
        if capabilities.is_empty() || is_builtin {
            return None;
        }
        Some(Self {
            package: Some(package.name.clone()),
            capabilities,
            key: custom::approval_key(package),
        })
    }

    /// Returns the package's name, or `this project`.
    pub(crate) fn name(&self) -> &str {
        match &self.package {
            Some(package) => package.as_str(),
            None => "this project",
        }
    }

    /// Returns its name as it stands in a sentence, with a package's in backticks.
    pub(crate) fn label(&self) -> String {
        match &self.package {
            Some(package) => format!("`{package}`"),
            None => self.name().to_owned(),
        }
    }

    /// Returns the capabilities that the user approved.
    ///
    /// `None` if they were never shown this subject.
    pub(crate) fn approved(&self, settings: &Settings) -> Option<BTreeSet<Capability>> {
        let mut approved = self.capabilities.clone();
        if let Some(file) = self.read_file(settings) {
            approved.retain(|capability| file.capabilities.contains(&capability.digest()));
        } else if self.path_in_v1(settings).exists() {
            approved.retain(Capability::is_in_v1);
        } else {
            return None;
        }
        Some(approved)
    }

    /// Returns whether the user has approved every capability.
    pub(crate) fn is_approved(&self, settings: &Settings) -> bool {
        self.approved(settings)
            .is_some_and(|approved| approved.len() == self.capabilities.len())
    }

    /// Records that the user approves `approved`, and no other capability of this subject.
    pub(crate) fn record(
        &self,
        approved: &BTreeSet<Capability>,
        settings: &Settings,
    ) -> Result<()> {
        let old = self.read_file(settings);
        let file = ApprovalFile {
            version: VERSION.0,
            capabilities: approved.iter().map(Capability::digest).collect(),
            unknown: old.map(|old| old.unknown).unwrap_or_default(),
        };
        atomic::put(&self.path(settings), format::to_json(&file).as_bytes())
    }

    /// Records that the user approves every capability.
    pub(crate) fn approve(&self, settings: &Settings) -> Result<()> {
        self.record(&self.capabilities, settings)
    }

    /// Forgets the user's answer, in every version of the format.
    pub(crate) fn revoke(&self, settings: &Settings) -> Result<()> {
        for path in [self.path_in_v1(settings), self.path(settings)] {
            if path.exists() {
                fs_err::remove_file(path)?;
            }
        }
        Ok(())
    }

    /// Writes a project's approval of version 1 again in today's format.
    ///
    /// Version 1 does not cover the project's scripts. From now on, a change to one is noticed.
    pub(super) fn upgrade_record(
        &self,
        approved: &BTreeSet<Capability>,
        settings: &Settings,
    ) -> Result<()> {
        if self.package.is_none() && !self.path(settings).exists() {
            self.record(approved, settings)?;
        }
        Ok(())
    }

    /// Returns this subject with only the capabilities that are not in `approved`.
    pub(super) fn without(mut self, approved: &BTreeSet<Capability>) -> Self {
        self.capabilities
            .retain(|capability| !approved.contains(capability));
        self
    }

    /// Reads the user's answer. A file that cannot be read approves nothing.
    fn read_file(&self, settings: &Settings) -> Option<ApprovalFile> {
        let path = self.path(settings);
        let bytes = std::fs::read(&path).ok()?;
        VERSION.json(&bytes, &path.display()).ok()
    }

    fn path(&self, settings: &Settings) -> PathBuf {
        settings.state_dir.join("approvals-v2").join(self.key.hex())
    }

    fn path_in_v1(&self, settings: &Settings) -> PathBuf {
        settings.state_dir.join("approvals-v1").join(self.key.hex())
    }
}
