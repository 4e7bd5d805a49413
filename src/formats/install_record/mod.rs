//! How installed files say that skillpm wrote them: a record in each directory, and a marker in
//! each file that stands alone.
//!
//! Both travel with the files, so a `git pull` is never taken for a hand edit. Neither is changed by
//! CRLF line endings.

mod marker;

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Display;

use serde::{Deserialize, Serialize};

pub(crate) use self::marker::{has_same_marker, is_intact, is_marked, mark, unmark};
use crate::base::diagnostic::Result;
use crate::base::digest::Digest;
use crate::base::format::FormatVersion;
use crate::base::path::RelPath;
use crate::base::tree::Tree;
use crate::base::{conflict, text};

pub(crate) const FILE: &str = ".skillpm.json";
pub(crate) const VERSION: FormatVersion = FormatVersion(1);

/// A number that rises when a release writes other files from the same inputs, so that `check` can tell those apart.
const REVISION: u32 = 1;

/// The list of the files that skillpm wrote in one directory.
#[derive(Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct InstallRecord {
    version: u32,
    #[serde(default)]
    revision: u32,
    /// The directory's own name. A copy under another name is the user's.
    pub(crate) folder: String,
    pub(crate) files: BTreeMap<RelPath, Digest>,
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub(crate) executable: BTreeSet<RelPath>,
    /// The fields of a later release, which are written back as they are.
    #[serde(flatten)]
    unknown: serde_json::Map<String, serde_json::Value>,
    /// The files of the other branch, if the record was read from a merge conflict.
    #[serde(skip)]
    other_side: Option<BTreeMap<RelPath, Digest>>,
}

/// Returns the digest that a record holds for a file, which is blind to CRLF.
pub(crate) fn digest(bytes: &[u8]) -> Digest {
    Digest::of(text::lf_bytes(bytes))
}

impl InstallRecord {
    /// Makes the record of `tree`, installed in a directory named `folder`.
    pub(crate) fn of(folder: &str, tree: &Tree) -> Self {
        let mut record = Self {
            version: VERSION.0,
            revision: REVISION,
            folder: folder.to_owned(),
            ..Self::default()
        };
        for (path, file) in tree.iter().filter(|(path, _)| path.as_str() != FILE) {
            record.files.insert(path.clone(), digest(&file.bytes));
            if file.executable {
                record.executable.insert(path.clone());
            }
        }
        record
    }

    /// Reads a record. One that holds git's conflict markers has the files of both sides.
    pub(crate) fn parse(bytes: &[u8], path: &dyn Display) -> Result<Self> {
        let source = text::decode(bytes, path)?;
        if conflict::line(&source).is_none() {
            return VERSION.json(bytes, path);
        }

        let (ours, theirs) = conflict::sides(&source);
        let mut merged: Self = VERSION.json(ours.as_bytes(), path)?;
        let theirs: Self = VERSION.json(theirs.as_bytes(), path)?;
        for (path, digest) in &theirs.files {
            merged
                .files
                .entry(path.clone())
                .or_insert_with(|| digest.clone());
        }
        merged.executable.extend(theirs.executable);
        merged.other_side = Some(theirs.files);
        Ok(merged)
    }

    /// Returns the record with the fields that a later release put in `other`.
    pub(crate) fn with_unknown_fields_of(mut self, other: &Self) -> Self {
        self.unknown.clone_from(&other.unknown);
        self
    }

    /// Whether skillpm wrote the content `digest` at `path`, on either side of a merge.
    pub(crate) fn has(&self, path: &RelPath, digest: &Digest) -> bool {
        let mut sides = std::iter::once(&self.files).chain(&self.other_side);
        sides.any(|files| files.get(path) == Some(digest))
    }

    /// Whether it was read from a merge conflict, and so must be written again.
    pub(crate) fn is_merged(&self) -> bool {
        self.other_side.is_some()
    }

    /// Whether the two branches of a merge installed different content at `path`.
    pub(crate) fn differs_between_sides(&self, path: &RelPath) -> bool {
        self.other_side
            .as_ref()
            .is_some_and(|other| other.get(path) != self.files.get(path))
    }

    /// Whether a release that rendered packages differently wrote it.
    pub(crate) fn is_of_earlier_release(&self) -> bool {
        // A version of 0 is that of a default record, which no release wrote.
        self.version > 0 && self.revision < REVISION
    }
}
