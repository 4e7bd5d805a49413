//! The lines of a Markdown file that are its own words, and not an example in a block of code.

use std::ops::Range;

use pulldown_cmark::{Event, Parser, Tag};

/// One line of a file, with its line ending.
pub(super) struct ProseLine<'a> {
    pub(super) text: &'a str,
    /// The bytes of the file that it is.
    pub(super) span: Range<usize>,
}

/// Returns the lines of `markdown` that are outside every block of code.
pub(super) fn outside_code(markdown: &str) -> Vec<ProseLine<'_>> {
    let mut blocks = Vec::new();
    for (event, span) in Parser::new(markdown).into_offset_iter() {
        if let Event::Start(Tag::CodeBlock(_)) = event {
            blocks.push(span);
        }
    }

    let mut lines = Vec::new();
    let mut start = 0;
    for text in markdown.split_inclusive('\n') {
        let end = start + text.len();
        let is_code = blocks
            .iter()
            .any(|block| block.start < end && start < block.end);
        if !is_code {
            lines.push(ProseLine {
                text,
                span: start..end,
            });
        }
        start = end;
    }
    lines
}
