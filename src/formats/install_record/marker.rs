//! The marker in a generated file that stands alone: a comment with a digest of the rest.

use std::fmt::Display;

use crate::base::conflict;
use crate::base::diagnostic::Result;
use crate::base::digest::Digest;
use crate::base::format::FormatVersion;

const VERSION: FormatVersion = FormatVersion(1);

/// The start of a marker, which is a comment in YAML and in TOML. The version and a digest follow.
const PREFIX: &str = "# skillpm:generated v";

/// How far into a file a marker is looked for.
const SEARCHED_BYTES: usize = 512;

/// Returns `text` with a marker that covers it and its file's name.
pub(crate) fn mark(file_name: &str, text: &str) -> String {
    mark_as(VERSION.0, file_name, text)
}

fn mark_as(version: u32, file_name: &str, text: &str) -> String {
    let marker = format!(
        "{PREFIX}{version} {}\n",
        Digest::of_parts([file_name, text])
    );
    match text.strip_prefix("---\n") {
        Some(after_fence) => format!("---\n{marker}{after_fence}"),
        None => marker + text,
    }
}

/// Returns the marker's line. It is the first or the second, but for the opening of a merge conflict.
fn marker(text: &str) -> Option<&str> {
    text.split_inclusive('\n')
        .filter(|line| !line.starts_with(conflict::OPENING))
        .take(2)
        .find(|line| line.starts_with(PREFIX))
}

/// Whether a file has a marker, intact or not.
pub(crate) fn is_marked(bytes: &[u8]) -> bool {
    let start = String::from_utf8_lossy(&bytes[..bytes.len().min(SEARCHED_BYTES)]);
    marker(start.trim_start_matches('\u{feff}')).is_some()
}

/// Whether two texts were generated as the same text, whatever was done to them since.
pub(crate) fn has_same_marker(one: &str, other: &str) -> bool {
    marker(one) == marker(other)
}

/// Returns `text`, which has LF line endings, without its marker.
pub(crate) fn unmark(text: &str) -> String {
    match marker(text) {
        Some(line) => text.replacen(line, "", 1),
        None => text.to_owned(),
    }
}

/// Whether `text`, which has LF line endings, is still what its marker covers.
///
/// It is judged by the version that the marker names. A version newer than ours is an error.
pub(crate) fn is_intact(file_name: &str, text: &str, path: &dyn Display) -> Result<bool> {
    let Some(version) = marker_version(text) else {
        return Ok(false);
    };
    VERSION.check(version, path)?;
    Ok(mark_as(version, file_name, &unmark(text)) == text)
}

fn marker_version(text: &str) -> Option<u32> {
    let after_prefix = marker(text)?.strip_prefix(PREFIX)?;
    after_prefix.split(' ').next()?.parse().ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    const TEXTS: [&str; 2] = ["---\nname: a\n---\nBody\n", "name = \"a\"\n"];

    #[test]
    fn a_marker_comes_off_without_a_trace() {
        for text in TEXTS {
            let marked = mark("a.md", text);
            assert!(is_marked(marked.as_bytes()), "{marked}");
            assert_eq!(unmark(&marked), text);
        }
    }

    #[test]
    fn an_edit_or_another_file_name_breaks_a_marker() {
        for text in TEXTS {
            let marked = mark("a.md", text);
            assert!(is_intact("a.md", &marked, &"").unwrap());
            assert!(!is_intact("b.md", &marked, &"").unwrap());
            assert!(!is_intact("a.md", &format!("{marked}more"), &"").unwrap());
        }
    }
}
