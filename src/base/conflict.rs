//! Text in which git has left the markers of a merge conflict.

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
