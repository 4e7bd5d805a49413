//! How installed files say that skillpm wrote them: a record in each folder, a marker in each lone file.
//!
//! Both travel with the files, so a `git pull` is never taken for a hand edit. Both fold CRLF.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Display;

use serde::{Deserialize, Serialize};

use crate::base::diagnostic::Result;
use crate::base::digest::Digest;
use crate::base::format::FormatVersion;
use crate::base::path::RelPath;
use crate::base::tree::Tree;
use crate::base::{conflict, text};

pub(crate) const FILE: &str = ".skillpm.json";
pub(crate) const VERSION: FormatVersion = FormatVersion(1);
const MARKER_VERSION: FormatVersion = FormatVersion(1);
/// A comment in YAML and in TOML. The format's version and a digest follow it.
const MARKER: &str = "# skillpm:generated v";

/// Rises when a release writes other files from the same inputs, so that `check` can tell those apart.
const REVISION: u32 = 1;

/// What skillpm wrote in one folder.
#[derive(Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct InstallRecord {
    version: u32,
    #[serde(default)]
    revision: u32,
    /// The folder's own name. A copy under another name is the user's.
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

/// The digest that a record holds for a file.
pub(crate) fn digest(bytes: &[u8]) -> Digest {
    Digest::of(text::lf_bytes(bytes))
}

impl InstallRecord {
    /// The record of `tree`, installed in a folder named `folder`.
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
        self.version > 0 && self.revision < REVISION
    }
}

/// `text` with a marker that covers it and its file's name.
pub(crate) fn mark(file_name: &str, text: &str) -> String {
    mark_as(MARKER_VERSION.0, file_name, text)
}

fn mark_as(version: u32, file_name: &str, text: &str) -> String {
    let (fence, rest) = text
        .strip_prefix("---\n")
        .map_or(("", text), |rest| ("---\n", rest));
    format!(
        "{fence}{MARKER}{version} {}\n{rest}",
        Digest::of_parts([file_name, text])
    )
}

/// The marker's line, which is the first or the second, unless a merge conflict has opened above it.
fn marker(text: &str) -> Option<&str> {
    text.split_inclusive('\n')
        .filter(|line| !line.starts_with(conflict::OPENING))
        .take(2)
        .find(|line| line.starts_with(MARKER))
}

/// Whether a file has a marker, intact or not.
pub(crate) fn is_marked(bytes: &[u8]) -> bool {
    marker(String::from_utf8_lossy(&bytes[..bytes.len().min(512)]).trim_start_matches('\u{feff}'))
        .is_some()
}

/// Whether two texts were generated as the same text.
pub(crate) fn has_same_marker(one: &str, other: &str) -> bool {
    marker(one) == marker(other)
}

/// LF `text` without its marker.
pub(crate) fn unmark(text: &str) -> String {
    marker(text).map_or(text.to_owned(), |line| text.replacen(line, "", 1))
}

/// Whether LF `text` is still what its marker covers, by the version that the marker names.
pub(crate) fn is_intact(file_name: &str, text: &str, path: &dyn Display) -> Result<bool> {
    let version =
        marker(text).and_then(|line| line[MARKER.len()..].split(' ').next()?.parse().ok());
    let Some(version) = version else {
        return Ok(false);
    };
    MARKER_VERSION.check(version, path)?;
    Ok(mark_as(version, file_name, &unmark(text)) == text)
}
