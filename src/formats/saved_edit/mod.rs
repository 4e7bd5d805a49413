//! A scope's saved edit of one file of a package, and its merge with any release of that file.
//!
//! An edit holds the text that it was made to, so a merge needs nothing but the edit and the new
//! file. All texts here are [plain](plain_text).

mod diff;
mod transfer;

use std::collections::BTreeMap;
use std::fmt::{self, Display};

use similar::TextMerge;

pub(crate) use self::transfer::transfer;
use crate::base::code::Code;
use crate::base::diagnostic::{Result, bail};
use crate::base::name::PackageName;
use crate::base::path::RelPath;
use crate::base::tree::File;
use crate::base::{conflict, text};

/// The directory, beside a scope's manifest, that holds its saved edits.
pub(crate) const DIRECTORY: &str = "skillpm-edits";

/// The ending of a saved edit's file name.
pub(crate) const EXTENSION: &str = ".diff";

const OUR_LABEL: &str = "your edit";
const THEIR_LABEL: &str = "the package";

/// All the saved edits of a scope.
pub(crate) type SavedEdits = BTreeMap<EditedFile, SavedEdit>;

/// The file that an edit is for. It is shown as `PACKAGE:PATH`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct EditedFile {
    pub(crate) package: PackageName,
    pub(crate) path: RelPath,
}

impl EditedFile {
    /// Returns where its edit is kept, from the manifest's directory.
    pub(crate) fn diff_path(&self) -> RelPath {
        let Self { package, path } = self;
        RelPath::trusted(format!("{DIRECTORY}/{package}/{path}{EXTENSION}"))
    }
}

impl Display for EditedFile {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.package, self.path)
    }
}

/// A file before and after the user's edit. `None` stands for no file.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct SavedEdit {
    pub(crate) original: Option<String>,
    pub(crate) edited: Option<String>,
    /// The file's mode where the package has no such file. Otherwise the package's holds.
    pub(crate) executable: bool,
}

/// What comes of merging an edit with a release of its file.
pub(crate) enum Merge {
    /// The same edit, made to that release.
    Clean(SavedEdit),
    /// The merged text, with markers around the lines that both sides changed.
    Conflict(String),
}

impl SavedEdit {
    /// Whether it leaves the file as it is.
    pub(crate) fn is_empty(&self) -> bool {
        self.original == self.edited
    }

    /// Merges it with `upstream`, which is the text that the package has now.
    pub(crate) fn merge(&self, upstream: Option<&str>) -> Merge {
        if upstream == self.original.as_deref() {
            return Merge::Clean(self.clone());
        }

        let mut merge = TextMerge::from_lines(
            self.original.as_deref().unwrap_or_default(),
            self.edited.as_deref().unwrap_or_default(),
            upstream.unwrap_or_default(),
        );
        merge.labels("", OUR_LABEL, THEIR_LABEL);
        if merge.is_conflicted() {
            Merge::Conflict(merge.to_string())
        } else {
            Merge::Clean(self.settled_as(upstream, merge.to_string()))
        }
    }

    /// Returns the edit that turns `upstream` into `merged`, the result of merging it with this one.
    ///
    /// Where either side has no file, no text means no file.
    pub(crate) fn settled_as(&self, upstream: Option<&str>, merged: String) -> Self {
        let is_deleted = merged.trim().is_empty() && (self.edited.is_none() || upstream.is_none());
        Self {
            original: upstream.map(str::to_owned),
            edited: if is_deleted { None } else { Some(merged) },
            executable: self.executable,
        }
    }

    /// Returns the edited file in the form of `original`: with its mode, line endings and BOM.
    pub(crate) fn file_like(&self, original: Option<&File>) -> Option<File> {
        let edited = self.edited.as_deref()?;
        let Some(original) = original else {
            return Some(File {
                executable: self.executable,
                ..File::plain(edited)
            });
        };

        let (old_text, ..) = encoding_rs::UTF_8.decode(&original.bytes);
        let mut new_text = if old_text.is_empty() || old_text.ends_with('\n') {
            text::ending_like(&old_text, edited)
        } else {
            text::ending_like(&old_text, edited.strip_suffix('\n').unwrap_or(edited))
        };
        if encoding_rs::Encoding::for_bom(&original.bytes).is_some() {
            new_text.insert(0, '\u{feff}');
        }
        Some(File {
            executable: original.executable,
            ..File::plain(new_text)
        })
    }
}

/// Returns the lines of each conflict that is left in `merged`, with its markers.
pub(crate) fn conflicts(merged: &str) -> Vec<&str> {
    let opening = format!("{} {OUR_LABEL}", conflict::OPENING);
    let closing = format!(">>>>>>> {THEIR_LABEL}");

    let mut lines = Vec::new();
    let mut is_inside = false;
    for line in merged.lines() {
        if is_inside || line == opening || line == closing {
            lines.push(line);
            is_inside = line != closing;
        }
    }
    lines
}

/// Returns a file's text without what editors and git vary: no BOM, and an LF after each line.
pub(crate) fn plain_text(bytes: &[u8], path: &dyn Display) -> Result<String> {
    let decoded = text::decode(bytes, path)?;
    if decoded.contains('\0') {
        bail!(Code::NotText, "`{path}` is not text");
    }

    let mut plain = String::with_capacity(decoded.len() + 1);
    for line in decoded.lines() {
        plain.push_str(line.trim_end_matches('\r'));
        plain.push('\n');
    }
    Ok(plain)
}

/// Returns the plain text of `file`, if there is one.
pub(crate) fn text_of(file: Option<&File>, path: &dyn Display) -> Result<Option<String>> {
    file.map(|file| plain_text(&file.bytes, path)).transpose()
}
