//! Text in which git has left the markers of a merge conflict.

pub(crate) const OPENING: &str = "<<<<<<<";

/// The number, from 1, of the line that opens the first conflict.
pub(crate) fn line(source: &str) -> Option<usize> {
    source.lines().position(|line| line.starts_with(OPENING)).map(|index| index + 1)
}

/// The two files that a conflicted one was made from.
pub(crate) fn sides(source: &str) -> (String, String) {
    let (mut ours, mut theirs) = (String::new(), String::new());
    let mut into = (true, true);
    for line in source.split_inclusive('\n') {
        match line.get(..7) {
            Some(OPENING) => into = (true, false),
            Some("|||||||") => into = (false, false),
            Some("=======") => into = (false, true),
            Some(">>>>>>>") => into = (true, true),
            _ => {
                ours.extend(into.0.then_some(line));
                theirs.extend(into.1.then_some(line));
            }
        }
    }
    (ours, theirs)
}
