//! Text in which git has left the markers of a merge conflict.

use std::fmt::Display;

use super::code::Code;
use super::diagnostic::{Diagnostic, Location, Result};

/// The marker that opens a conflict.
pub(crate) const OPENING: &str = "<<<<<<<";

/// Which part of a conflicted file a line is in.
#[derive(Clone, Copy)]
enum Part {
    Common,
    Ours,
    Base,
    Theirs,
}

/// Returns the number, from 1, of the line that opens the first conflict.
pub(crate) fn line(source: &str) -> Option<usize> {
    source
        .lines()
        .position(|line| is_marker(line, OPENING))
        .map(|index| index + 1)
}

/// Returns the two files that a conflicted one was made from: ours, and then theirs.
///
/// A marker counts only where git would put one, since a line of `=` also underlines a heading.
pub(crate) fn sides(source: &str) -> (String, String) {
    let mut ours = String::new();
    let mut theirs = String::new();
    let mut part = Part::Common;
    for line in source.split_inclusive('\n') {
        match part {
            Part::Common if is_marker(line, OPENING) => part = Part::Ours,
            Part::Ours if is_marker(line, "|||||||") => part = Part::Base,
            Part::Ours | Part::Base if line.trim_end() == "=======" => part = Part::Theirs,
            Part::Theirs if is_marker(line, ">>>>>>>") => part = Part::Common,
            Part::Common => {
                ours.push_str(line);
                theirs.push_str(line);
            }
            Part::Ours => ours.push_str(line),
            Part::Base => {}
            Part::Theirs => theirs.push_str(line),
        }
    }
    (ours, theirs)
}

/// Reads `source` with `parse`. If it has a conflict, each side is read and the two are merged, and
/// the result comes with an error that has `hint`.
pub(crate) fn parse_merging<T>(
    source: &str,
    path: &dyn Display,
    parse: fn(&str, &dyn Display) -> Result<T>,
    merge: fn(&mut T, T),
    hint: &str,
) -> Result<(T, Option<Diagnostic>)> {
    let Some(marker_line) = line(source) else {
        return Ok((parse(source, path)?, None));
    };

    let (ours, theirs) = sides(source);
    let mut merged = parse(&ours, path)?;
    merge(&mut merged, parse(&theirs, path)?);

    let message = format!("`{path}` has merge conflict markers");
    let conflict = Diagnostic::error(Code::MergeConflict, message)
        .at(Location::line(path, source, marker_line))
        .hint(hint);
    Ok((merged, Some(conflict)))
}

fn is_marker(line: &str, marker: &str) -> bool {
    line.strip_prefix(marker)
        .is_some_and(|label| label.is_empty() || label.starts_with(char::is_whitespace))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_side_has_the_common_lines_and_its_own() {
        let merged = "a\n<<<<<<< HEAD\nb\n||||||| base\nc\n=======\nd\n>>>>>>> topic\ne\n";
        let (ours, theirs) = sides(merged);
        assert_eq!([ours, theirs], ["a\nb\ne\n", "a\nd\ne\n"]);
        assert_eq!(line(merged), Some(2));
    }

    #[test]
    fn an_underlined_heading_is_no_conflict() {
        let text = "Heading\n=======\n";
        let (ours, theirs) = sides(text);
        assert_eq!([ours, theirs], [text, text]);
    }
}
