//! Finding where a file's frontmatter starts and ends.

use std::ops::Range;

use super::chunk::key_of;
use crate::formats::definition::field::is_known_key;

/// Where the frontmatter and the body are in a file.
pub(crate) struct Fenced {
    /// The bytes between the two `---` lines.
    pub(crate) yaml: Range<usize>,
    /// The byte that the body starts at.
    pub(crate) body_start: usize,
    /// What would keep Claude Code from finding this frontmatter.
    pub(crate) problem: Option<&'static str>,
}

impl Fenced {
    /// Finds the frontmatter of `text`, even after blank lines or comments, or with no closing fence.
    ///
    /// To miss it would give an agent every tool.
    pub(crate) fn find(text: &str) -> Option<Self> {
        let from_fence = skip_comments(text)?;
        let opening = first_line(from_fence).filter(|line| is_fence(line))?;
        let is_late = from_fence.len() < text.len();
        let start = text.len() - from_fence.len() + opening.len();

        let fenced = start..start + length_before(&text[start..], is_fence);
        let found = match first_line(&text[fenced.end..]) {
            Some(closing) => Self {
                body_start: fenced.end + closing.len(),
                yaml: fenced,
                problem: if is_late {
                    Some("the header does not start on the first line")
                } else {
                    None
                },
            },
            None => {
                let end = start + length_before(&text[start..], |line| line.trim().is_empty());
                Self {
                    yaml: start..end,
                    body_start: end,
                    problem: Some("the header has no closing `---`"),
                }
            }
        };

        // A `---` out of place may as well be a horizontal rule.
        if found.problem.is_some() && !has_known_key(&text[found.yaml.clone()]) {
            return None;
        }
        Some(found)
    }
}

/// Skips leading space and HTML comments. Returns `None` if a comment never ends.
fn skip_comments(text: &str) -> Option<&str> {
    let mut rest = text.trim_start();
    while let Some(comment) = rest.strip_prefix("<!--") {
        let (_, after) = comment.split_once("-->")?;
        rest = after.trim_start();
    }
    Some(rest)
}

fn first_line(text: &str) -> Option<&str> {
    text.split_inclusive('\n').next()
}

fn is_fence(line: &str) -> bool {
    line.trim_end() == "---"
}

/// Returns how many bytes of `text` come before the first line for which `is_end` holds.
fn length_before(text: &str, is_end: impl Fn(&str) -> bool) -> usize {
    text.split_inclusive('\n')
        .take_while(|line| !is_end(line))
        .map(str::len)
        .sum()
}

fn has_known_key(yaml: &str) -> bool {
    yaml.lines()
        .filter_map(|line| key_of(line.trim_start()))
        .any(is_known_key)
}
