//! What became of one file, as numbered lines.
//!
//! The lines are compared here and not by git, so that no attribute or setting has a say in them.

use std::time::{Duration, Instant};

use encoding_rs::{Encoding, UTF_8};
use similar::{Algorithm, ChangeTag};

use super::checkout::Checkout;
use super::files::{ChangedFile, Version};
use crate::base::diagnostic::Result;
use crate::base::language::Language;

/// A larger file is not compared.
const MAX_FILE_BYTES: usize = 8 << 20;

/// How many unchanged lines are given on each side of a changed one.
const CONTEXT_LINES: usize = 5;

/// After this long, a diff is finished in a way that is right but may not be the shortest.
const SEARCH_TIME: Duration = Duration::from_secs(1);

const SUBMODULE_MODE: &str = "160000";
const LINK_MODE: &str = "120000";

/// The difference between a file's two versions.
#[derive(Debug, PartialEq)]
pub(crate) enum FileDiff {
    /// Each line has its number in the new version, then `+`, `-` or a space, then `|` and its text.
    /// A removed line has no number, and a line `...` stands for unchanged ones.
    Lines(Vec<String>),
    /// The two have the same lines, though not always the same line endings.
    SameText,
    Binary,
    TooLarge,
}

impl FileDiff {
    /// Compares the versions of `file`. A link is never followed.
    pub(crate) fn of(checkout: &Checkout, file: &ChangedFile) -> Result<Self> {
        let old = content(checkout, &file.path, file.old.as_ref())?;
        let new = content(checkout, &file.path, file.new.as_ref())?;
        match (old, new) {
            (Some(old), Some(new)) => Ok(Self::between(&file.path, &old, &new)),
            _ => Ok(Self::TooLarge),
        }
    }

    fn between(path: &str, old: &[u8], new: &[u8]) -> Self {
        let (old, new) = match (text_of(path, old), text_of(path, new)) {
            (Some(old), Some(new)) => (old, new),
            (None, Some(new)) if !new.is_empty() => (String::new(), new),
            _ => return Self::Binary,
        };
        let old: Vec<_> = old.lines().collect();
        let new: Vec<_> = new.lines().collect();
        if old == new {
            return Self::SameText;
        }
        Self::Lines(numbered_lines(&old, &new))
    }
}

/// Returns the bytes of one version of the file at `path`, or `None` if there are too many.
fn content(checkout: &Checkout, path: &str, version: Option<&Version>) -> Result<Option<Vec<u8>>> {
    let Some(version) = version else {
        return Ok(Some(Vec::new()));
    };
    let mut bytes = Vec::new();
    let mode = version.mode.as_deref();

    if let Some(id) = &version.id {
        if mode == Some(SUBMODULE_MODE) {
            bytes.extend(format!("a submodule, at commit {id}").bytes());
        } else {
            if mode == Some(LINK_MODE) {
                bytes.extend(b"a link to ");
            }
            bytes.extend(checkout.blob(id)?);
        }
    } else {
        let path = checkout.root().join(path);
        let metadata = fs_err::symlink_metadata(&path)?;
        if metadata.is_symlink() {
            bytes.extend(format!("a link to {}", fs_err::read_link(&path)?.display()).bytes());
        } else if !metadata.is_file() {
            bytes.extend(b"a repository of its own, or a special file");
        } else if metadata.len() > MAX_FILE_BYTES as u64 {
            return Ok(None);
        } else {
            bytes = fs_err::read(&path)?;
        }
    }

    if bytes.len() > MAX_FILE_BYTES {
        return Ok(None);
    }
    Ok(Some(bytes))
}

/// Returns `bytes` as text, unless they are those of a binary file.
///
/// For git one zero byte makes a file binary, so a script could hide behind one in a comment.
fn text_of(path: &str, bytes: &[u8]) -> Option<String> {
    let encoding = Encoding::for_bom(bytes).map_or(UTF_8, |(encoding, _)| encoding);
    let (text, _) = encoding.decode_with_bom_removal(bytes);
    if Language::of_file(path).is_some() || text.starts_with("#!") || !text.contains('\0') {
        return Some(text.into_owned());
    }

    let unreadable = text.chars().filter(|c| is_unreadable(*c)).count();
    if unreadable * 10 > text.chars().count() {
        return None;
    }
    Some(text.into_owned())
}

fn is_unreadable(c: char) -> bool {
    c == char::REPLACEMENT_CHARACTER || (c.is_control() && !c.is_whitespace())
}

fn numbered_lines(old: &[&str], new: &[&str]) -> Vec<String> {
    let deadline = Some(Instant::now() + SEARCH_TIME);
    let operations = similar::capture_diff_slices_deadline(Algorithm::Myers, old, new, deadline);
    let width = new.len().to_string().len();

    let mut lines = Vec::new();
    for hunk in similar::group_diff_ops(operations, CONTEXT_LINES) {
        if !lines.is_empty() {
            lines.push("...".to_owned());
        }
        for line in hunk.iter().flat_map(|step| step.iter_changes(old, new)) {
            let number = line.new_index().map(|index| (index + 1).to_string());
            let sign = match line.tag() {
                ChangeTag::Equal => ' ',
                ChangeTag::Delete => '-',
                ChangeTag::Insert => '+',
            };
            let number = number.unwrap_or_default();
            lines.push(format!("{number:>width$} {sign}|{}", line.value()));
        }
    }
    lines
}

#[cfg(test)]
mod tests {
    use super::*;

    fn lines(lines: &[&str]) -> FileDiff {
        FileDiff::Lines(lines.iter().map(ToString::to_string).collect())
    }

    #[test]
    fn a_line_has_its_number_in_the_new_version() {
        assert_eq!(
            FileDiff::between("a", b"one\ntwo\nthree\n", b"two\n2.5\nthree"),
            lines(&["  -|one", "1  |two", "2 +|2.5", "3  |three"])
        );
    }

    #[test]
    fn the_way_that_a_file_is_saved_changes_no_line() {
        for saved in [
            &b"a\r\nb\r\n"[..],
            b"\xEF\xBB\xBFa\nb\n",
            b"\xFF\xFEa\0\n\0b\0",
        ] {
            assert_eq!(FileDiff::between("a", b"a\nb\n", saved), FileDiff::SameText);
        }
    }

    #[test]
    fn a_zero_byte_does_not_make_text_binary() {
        assert_eq!(
            FileDiff::between("Makefile", b"", b"all: # \0 and more"),
            lines(&["1 +|all: # \0 and more"])
        );
    }

    #[test]
    fn an_image_is_binary_whether_it_comes_or_goes() {
        let image = b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR";
        assert_eq!(FileDiff::between("a.png", b"", image), FileDiff::Binary);
        assert_eq!(FileDiff::between("a.png", image, b""), FileDiff::Binary);
    }
}
