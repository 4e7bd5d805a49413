//! Putting anyone's text into Markdown.
//!
//! It always goes in as code. Backslashes would not do: GitHub and GitLab look for mentions, issue
//! numbers and addresses in the rendered text, and pass over only code.

use unicode_width::UnicodeWidthStr;

use crate::base::job_log::defuse;
use crate::base::text::{escape_for_terminal, one_line};

/// The most backticks in a row that a span holds. GitHub's parser gives up on long delimiters.
const LONGEST_RUN: &str = "````````";

/// The width at which prose is wrapped, since a browser does not wrap a block of code.
const PROSE_WIDTH: usize = 100;

/// Returns `text` with nothing that a terminal or a CI runner would act on.
pub(super) fn plain(text: &str) -> String {
    defuse(&escape_for_terminal(text))
}

/// Returns `text` as a code span on one line. It must not start a line, where it could open a fence.
pub(super) fn span(text: &str) -> String {
    let line = plain(&one_line(text, usize::MAX));
    let line = line.replace(LONGEST_RUN, &format!("{LONGEST_RUN} "));

    let runs = line.split(|c| c != '`');
    let longest = runs.map(str::len).max().unwrap_or_default();
    let delimiter = "`".repeat(longest + 1);
    if longest > 0 || line.is_empty() {
        format!("{delimiter} {line} {delimiter}")
    } else {
        format!("{delimiter}{line}{delimiter}")
    }
}

/// Returns `text` as a block of code, with a blank line after it. It must not follow a list.
///
/// The block is indented, since no text can close that as it can a fence.
pub(super) fn block(text: &str) -> String {
    if text.trim().is_empty() {
        return String::new();
    }

    let mut block = String::new();
    for line in plain(text.trim_end()).lines() {
        block += format!("    {line}").trim_end();
        block.push('\n');
    }
    block + "\n"
}

/// Returns `text` with its long lines broken after a space.
pub(super) fn wrap(text: &str) -> String {
    let mut wrapped = String::new();
    for line in text.lines() {
        let mut column = 0;
        for word in line.split_inclusive(' ') {
            if column > 0 && column + word.width() > PROSE_WIDTH {
                wrapped.push('\n');
                column = 0;
            }
            wrapped += word;
            column += word.width();
        }
        wrapped.push('\n');
    }
    wrapped
}
