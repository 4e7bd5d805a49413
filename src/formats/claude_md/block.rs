//! The block that skillpm keeps at the top of CLAUDE.md, apart from the user's own text.

use std::fmt::Display;

use super::lines::{self, ProseLine};
use crate::base::code::Code;
use crate::base::diagnostic::{Diagnostic, Location, Result};
use crate::base::digest::Digest;
use crate::base::{conflict, text};

/// The start of the block's first line. A digest of the block follows it.
const BEGIN: &str = "<!-- skillpm:begin";
const END: &str = "<!-- skillpm:end -->";
const BYTE_ORDER_MARK: char = '\u{feff}';

/// A CLAUDE.md, taken apart. Put together again with the same block, it is the same text.
#[derive(Debug, Default)]
pub(crate) struct Instructions {
    has_byte_order_mark: bool,
    /// The text outside the block. `None` if there would be no file without the block.
    pub(crate) rest: Option<String>,
    /// The text inside the block, with LF line endings.
    pub(crate) block: Option<String>,
    /// Whether the text inside the block is not what skillpm wrote.
    pub(crate) edited: bool,
}

impl Instructions {
    /// Takes a file apart. It fails if the block is broken, or if the user's text has a merge conflict.
    pub(crate) fn parse(source: &str, path: &dyn Display) -> Result<Self> {
        let text = source.strip_prefix(BYTE_ORDER_MARK).unwrap_or(source);
        let mut markers = lines::outside_code(text);
        markers.retain(|line| is_begin(line) || line.text.trim_end() == END);

        let mut file = match markers.as_slice() {
            [] => Self {
                rest: Some(text.to_owned()),
                ..Self::default()
            },
            [begin, end] if is_begin(begin) && !is_begin(end) => Self::split(text, begin, end),
            _ if conflict::line(text).is_some() => Self::merge(text, path)?,
            [.., last] => return Err(broken_block(text, last, path).into()),
        };
        file.has_byte_order_mark = text.len() < source.len();
        Ok(file)
    }

    /// Returns the whole file, or `None` if there should be none.
    pub(crate) fn render(&self) -> Option<String> {
        if self.block.is_none() && self.rest.is_none() {
            return None;
        }
        let rest = self.rest.as_deref().unwrap_or_default();

        let mut file = String::new();
        if self.has_byte_order_mark {
            file.push(BYTE_ORDER_MARK);
        }
        if let Some(block) = &self.block {
            let mut marked = format!(
                "{BEGIN} {} (generated from skillpm.toml) -->\n{block}{END}\n",
                digest(block).short()
            );
            if self.rest.is_some() {
                marked.push('\n');
            }
            file.push_str(&text::ending_like(rest, &marked));
        }
        Some(file + rest)
    }

    /// Takes out the block that runs from the line `begin` to the line `end`.
    fn split(text: &str, begin: &ProseLine, end: &ProseLine) -> Self {
        let block = text::lf(&text[begin.span.end..end.span.start]).into_owned();
        let before = &text[..begin.span.start];
        let after = &text[end.span.end..];

        let rest = if before.is_empty() && after.is_empty() {
            None
        } else {
            // The blank line after the block was written with it.
            let after_gap = after.strip_prefix("\r\n").or(after.strip_prefix('\n'));
            Some(format!("{before}{}", after_gap.unwrap_or(after)))
        };
        Self {
            rest,
            edited: !begin.text.contains(digest(&block).short()),
            block: Some(block),
            ..Self::default()
        }
    }

    /// Reads a file whose block two branches changed.
    ///
    /// The result has the lines of both blocks, so it differs from any block that is wanted, and is
    /// written again.
    fn merge(text: &str, path: &dyn Display) -> Result<Self> {
        let (ours, theirs) = conflict::sides(text);
        let ours = Self::parse(&ours, path)?;
        let theirs = Self::parse(&theirs, path)?;
        if ours.rest != theirs.rest {
            return Err(conflict_outside_block(text, path).into());
        }

        Ok(Self {
            rest: ours.rest,
            block: Some(ours.block.into_iter().chain(theirs.block).collect()),
            edited: ours.edited || theirs.edited,
            ..Self::default()
        })
    }
}

fn is_begin(line: &ProseLine) -> bool {
    line.text.starts_with(BEGIN)
}

/// Returns a digest of the words of `block`, so that a Markdown formatter's blank lines are no edit.
fn digest(block: &str) -> Digest {
    Digest::of_parts(block.split_whitespace())
}

fn broken_block(text: &str, marker: &ProseLine, path: &dyn Display) -> Diagnostic {
    let message = format!("the skillpm block in `{path}` does not have one beginning and one end");
    Diagnostic::error(Code::InvalidFile, message)
        .at(Location::new(path, text, marker.span.clone()))
        .hint("delete the block's lines, and `skillpm install` will write it again")
}

fn conflict_outside_block(text: &str, path: &dyn Display) -> Diagnostic {
    let message = format!("`{path}` has merge conflict markers");
    Diagnostic::error(Code::MergeConflict, message)
        .at(conflict::line(text).map(|line| Location::line(path, text, line)))
        .hint("resolve the conflict in your own text; either side of the skillpm block will do")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn adding_and_removing_the_block_gives_back_the_same_bytes() {
        for original in [
            None,
            Some(""),
            Some("\n"),
            Some("\u{feff}# Ours\r\ntext"),
            Some("```\n<!-- skillpm:end -->\n```\n"),
        ] {
            let mut file = original.map_or_else(Instructions::default, |text| {
                Instructions::parse(text, &"").unwrap()
            });
            file.block = Some("- a -> b\n".to_owned());
            let mut again = Instructions::parse(&file.render().unwrap(), &"").unwrap();
            assert_eq!(
                (again.block.take().as_deref(), again.edited),
                (Some("- a -> b\n"), false)
            );
            assert_eq!(again.render().as_deref(), original);
        }
    }
}
