//! How installed files say that skillpm wrote them: a record in each folder, a marker in each lone file.
//!
//! Both travel with the files, so a `git pull` is never taken for a hand edit. Both fold CRLF.

use std::collections::BTreeMap;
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

#[derive(Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Record {
    version: u32,
    /// The folder's own name. A copy under another name is the user's.
    pub(crate) folder: String,
    pub(crate) files: BTreeMap<RelPath, Digest>,
    /// Whether it was read from both sides of a merge conflict, and so must be written again.
    #[serde(skip)]
    is_merged: bool,
}

pub(crate) fn digest(bytes: &[u8]) -> Digest {
    Digest::of(text::lf_bytes(bytes))
}

impl Record {
    pub(crate) fn of(folder: &str, tree: &Tree) -> Self {
        let files = tree
            .iter()
            .filter(|(path, _)| path.as_str() != FILE)
            .map(|(path, file)| (path.clone(), digest(&file.bytes)));
        Self { version: VERSION.0, folder: folder.to_owned(), files: files.collect(), is_merged: false }
    }

    pub(crate) fn parse(bytes: &[u8], path: &dyn Display) -> Result<Self> {
        let source = text::decode(bytes, path)?;
        if conflict::line(&source).is_none() {
            return VERSION.json(bytes, path);
        }
        let (ours, theirs) = conflict::sides(&source);
        let mut merged: Self = VERSION.json(theirs.as_bytes(), path)?;
        merged.files.extend(VERSION.json::<Self>(ours.as_bytes(), path)?.files);
        Ok(Self { is_merged: true, ..merged })
    }
}

/// `text` with a marker that covers it and its file's name.
pub(crate) fn mark(file_name: &str, text: &str) -> String {
    let (fence, rest) = text.strip_prefix("---\n").map_or(("", text), |rest| ("---\n", rest));
    format!("{fence}{MARKER}{} {}\n{rest}", MARKER_VERSION.0, Digest::of_parts([file_name, text]))
}

/// The marker's line, which is the first or the second, unless a merge conflict has opened above it.
fn marker(text: &str) -> Option<&str> {
    text.split_inclusive('\n')
        .filter(|line| !line.starts_with(conflict::OPENING))
        .take(2)
        .find(|line| line.starts_with(MARKER))
}

pub(crate) fn is_marked(bytes: &[u8]) -> bool {
    marker(String::from_utf8_lossy(&bytes[..bytes.len().min(512)]).trim_start_matches('\u{feff}')).is_some()
}

/// LF `text` without its marker.
pub(crate) fn unmark(text: &str) -> String {
    marker(text).map_or(text.to_owned(), |line| text.replacen(line, "", 1))
}

/// Whether `text` is a merge conflict with nothing in it but markers and what is `wanted`.
pub(crate) fn conflicts_in_marker_alone(text: &str, wanted: &str) -> bool {
    let (ours, theirs) = conflict::sides(text);
    ours != theirs && [ours, theirs].iter().all(|side| unmark(side) == unmark(wanted))
}

/// Whether LF `text` is still what its marker covers.
pub(crate) fn is_intact(file_name: &str, text: &str, path: &dyn Display) -> Result<bool> {
    let version = marker(text).and_then(|line| line[MARKER.len()..].split(' ').next()?.parse().ok());
    MARKER_VERSION.check(version.unwrap_or_default(), path)?;
    Ok(mark(file_name, &unmark(text)) == text)
}
