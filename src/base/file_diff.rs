//! How the files of two trees differ, line by line.

use similar::{ChangeTag, TextDiff};

use super::path::RelPath;
use super::tree::Tree;

/// How one file differs between two trees.
pub(crate) struct FileDiff {
    pub(crate) path: RelPath,
    /// The lines that only the new file has.
    pub(crate) added: Vec<String>,
    /// How many lines only the old file has.
    pub(crate) removed: usize,
    /// A unified diff with no header. `None` if the file is not text.
    pub(crate) hunks: Option<String>,
}

impl FileDiff {
    /// Returns a diff of each file that differs, in order of path.
    pub(crate) fn all(before: &Tree, after: &Tree) -> Vec<Self> {
        let paths = before.differing(after).into_iter();
        paths.map(|path| Self::of(path, before, after)).collect()
    }

    fn of(path: &RelPath, before: &Tree, after: &Tree) -> Self {
        let mut diff = Self {
            path: path.clone(),
            added: Vec::new(),
            removed: 0,
            hunks: None,
        };
        let Some((old, new)) = text_of(before, path).zip(text_of(after, path)) else {
            return diff;
        };

        let lines = TextDiff::from_lines(old, new);
        for change in lines.iter_all_changes() {
            match change.tag() {
                ChangeTag::Insert => diff.added.push(change.value().trim_end().to_owned()),
                ChangeTag::Delete => diff.removed += 1,
                ChangeTag::Equal => {}
            }
        }
        diff.hunks = Some(lines.unified_diff().to_string());
        diff
    }
}

/// Returns the text at `path`, or `None` if the file is not text. An absent file is empty.
fn text_of<'a>(tree: &'a Tree, path: &RelPath) -> Option<&'a str> {
    match tree.get(path.as_str()) {
        Some(file) => std::str::from_utf8(&file.bytes).ok(),
        None => Some(""),
    }
}
