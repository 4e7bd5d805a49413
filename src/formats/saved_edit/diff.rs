//! The file that holds a saved edit: a unified diff, and below it the original as a comment.

use std::fmt::Display;

use similar::Algorithm;
use similar::udiff::UnifiedHunkHeader;

use super::{SavedEdit, plain_text};
use crate::base::code::Code;
use crate::base::conflict;
use crate::base::diagnostic::{Diagnostic, Error, Location, Result};
use crate::base::format::FormatVersion;
use crate::base::path::RelPath;

const VERSION: FormatVersion = FormatVersion(1);

/// The start of the first line. The version follows.
const PREFIX: &str = "# skillpm:edit v";
const EXECUTABLE: &str = "# executable";
const ORIGINAL: &str = "# The original, with which updates are merged:";
const NO_FILE: &str = "/dev/null";
const CONTEXT_LINES: usize = 3;

/// One run of changed lines, with the lines around it.
#[derive(Default)]
struct Hunk<'a> {
    /// The number of its `@@` line in the diff.
    number: usize,
    /// The index of the original's line at which it says that it starts.
    start: usize,
    old: Vec<&'a str>,
    new: Vec<&'a str>,
}

/// What is wrong with a diff, and the number of the line.
struct Fault(&'static str, usize);

impl SavedEdit {
    /// Returns the text to store for this edit of the file at `path`.
    pub(crate) fn render(&self, path: &RelPath) -> String {
        let mut diff = format!("{PREFIX}{}\n", VERSION.0);
        if self.executable {
            diff += &format!("{EXECUTABLE}\n");
        }
        for (sign, side, text) in [("---", "a", &self.original), ("+++", "b", &self.edited)] {
            diff += &match text {
                Some(_) => format!("{sign} {side}/{path}\n"),
                None => format!("{sign} {NO_FILE}\n"),
            };
        }

        let old: Vec<_> = self.original.iter().flat_map(|text| text.lines()).collect();
        let new: Vec<_> = self.edited.iter().flat_map(|text| text.lines()).collect();
        let operations = similar::capture_diff_slices(Algorithm::Myers, &old, &new);
        for hunk in similar::group_diff_ops(operations, CONTEXT_LINES) {
            diff += &format!("{}\n", UnifiedHunkHeader::new(&hunk));
            for change in hunk.iter().flat_map(|part| part.iter_changes(&old, &new)) {
                diff += &format!("{}{}\n", change.tag(), change.value());
            }
        }

        diff += &format!("\n{ORIGINAL}\n");
        for line in old {
            let space = if line.is_empty() { "" } else { " " };
            diff += &format!("#{space}{line}\n");
        }
        diff
    }

    /// Reads the stored edit at `path`.
    pub(crate) fn parse(bytes: &[u8], path: &dyn Display) -> Result<Self> {
        let source = plain_text(bytes, path)?;
        if let Some(number) = conflict::line(&source) {
            let message = format!("`{path}` has merge conflict markers");
            let error = Diagnostic::error(Code::MergeConflict, message)
                .at(Location::line(path, &source, number))
                .hint("keep one side, run `skillpm install`, and make the other's edit again");
            return Err(error.into());
        }

        let lines: Vec<_> = source.lines().collect();
        let version = lines.first().and_then(|line| line.strip_prefix(PREFIX));
        let Some(version) = version.and_then(|digits| digits.parse().ok()) else {
            let fault = Fault("`skillpm patch` did not write it", 1);
            return Err(invalid(&fault, &source, path));
        };
        VERSION.check(version, path)?;
        parse_lines(&lines).map_err(|fault| invalid(&fault, &source, path))
    }
}

fn invalid(Fault(problem, number): &Fault, source: &str, path: &dyn Display) -> Error {
    let message = format!("`{path}` is not a valid saved edit: {problem}");
    Diagnostic::error(Code::InvalidFile, message)
        .at(Location::line(path, source, *number))
        .hint("restore it from git, or move it away and make the edit again")
        .into()
}

fn parse_lines(lines: &[&str]) -> Result<SavedEdit, Fault> {
    let Some(end) = lines.iter().position(|line| *line == ORIGINAL) else {
        return Err(Fault("it lacks the original", lines.len()));
    };
    let mut original = Vec::new();
    for (index, line) in lines.iter().enumerate().skip(end + 1) {
        let Some(text) = line.strip_prefix('#') else {
            return Err(Fault("a line of the original has no `#`", index + 1));
        };
        original.push(text.strip_prefix(' ').unwrap_or(text));
    }

    let diff = lines[..end].strip_suffix(&[""]).unwrap_or(&lines[..end]);
    let first_hunk = diff.iter().position(|line| line.starts_with("@@"));
    let header = &diff[..first_hunk.unwrap_or(diff.len())];
    let edited = apply(&hunks(diff, header.len())?, &original)?;
    Ok(SavedEdit {
        original: side(header, "---", &original),
        edited: side(header, "+++", &edited),
        executable: header.contains(&EXECUTABLE),
    })
}

/// Returns `lines` as a text, unless `header` says that the side with `sign` has no file.
fn side(header: &[&str], sign: &str, lines: &[&str]) -> Option<String> {
    if header.contains(&format!("{sign} {NO_FILE}").as_str()) {
        return None;
    }
    Some(lines.iter().flat_map(|line| [*line, "\n"]).collect())
}

/// Reads the hunks that follow the header. Their counts are not read, since git's merge of two
/// edits leaves them wrong.
fn hunks<'a>(diff: &[&'a str], header_lines: usize) -> Result<Vec<Hunk<'a>>, Fault> {
    let mut hunks = Vec::new();
    for (index, &line) in diff.iter().enumerate().skip(header_lines) {
        if let Some(ranges) = line.strip_prefix("@@ -") {
            let digits = ranges.split([',', ' ']).next().unwrap_or_default();
            hunks.push(Hunk {
                number: index + 1,
                start: digits.parse::<usize>().unwrap_or(0).saturating_sub(1),
                ..Hunk::default()
            });
            continue;
        }

        // An editor may have trimmed the space from an empty line.
        let (sign, text) = line.split_at_checked(1).unwrap_or((" ", line));
        let (Some(hunk), " " | "-" | "+") = (hunks.last_mut(), sign) else {
            return Err(Fault("this is not a line of a diff", index + 1));
        };
        if sign != "+" {
            hunk.old.push(text);
        }
        if sign != "-" {
            hunk.new.push(text);
        }
    }
    Ok(hunks)
}

/// Applies each hunk where it says, or else at the one place where it fits.
fn apply<'a>(hunks: &[Hunk<'a>], original: &[&'a str]) -> Result<Vec<&'a str>, Fault> {
    let mut edited = Vec::new();
    let mut next = 0;
    for hunk in hunks {
        let places: Vec<_> = (next..=original.len())
            .filter(|&start| original[start..].starts_with(&hunk.old))
            .collect();
        let start = match places[..] {
            [only] => only,
            _ if places.contains(&hunk.start) => hunk.start,
            _ => return Err(Fault("this hunk does not fit the original", hunk.number)),
        };
        edited.extend_from_slice(&original[next..start]);
        edited.extend_from_slice(&hunk.new);
        next = start + hunk.old.len();
    }
    edited.extend_from_slice(&original[next..]);
    Ok(edited)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::sample::select;

    use super::*;

    /// No file, or a text whose lines look like the format's own.
    fn file() -> impl Strategy<Value = Option<String>> {
        let lines = vec![
            "",
            " ",
            "a",
            "é",
            "#",
            "@@ -1 +1 @@",
            "-- /dev/null",
            "++ /dev/null",
            "<<<<<<<",
            ORIGINAL,
        ];
        let text = prop::collection::vec(select(lines), 0..20)
            .prop_map(|lines| lines.iter().flat_map(|line| [*line, "\n"]).collect());
        prop::option::of(text)
    }

    proptest! {
        #![proptest_config(crate::properties::seeded(300))]

        #[test]
        fn an_edit_is_read_as_it_was_written(original in file(), edited in file(), executable: bool) {
            let edit = SavedEdit { original, edited, executable };
            let stored = edit.render(&RelPath::trusted("a.md"));
            prop_assert_eq!(SavedEdit::parse(stored.as_bytes(), &"").unwrap(), edit);
        }
    }
}
