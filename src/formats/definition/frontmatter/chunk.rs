//! Cutting frontmatter into one chunk of lines for each key, without a YAML parser.
//!
//! Each chunk can then be read alone, so one broken field does not lose the others.

use crate::formats::definition::field::{Field, is_known_key};

/// The colons that may follow a key. Japanese and Chinese keyboards type the second.
const COLONS: [char; 2] = [':', '：'];

/// A line that starts with a key, and the lines that belong to it.
#[derive(Clone, Copy)]
pub(super) struct Chunk<'a> {
    /// The line of the frontmatter that it starts on, counted from 0.
    pub(super) line: usize,
    /// The byte of the frontmatter that it starts at.
    start: usize,
    pub(super) key: &'a str,
    /// All its lines, with the key.
    pub(super) text: &'a str,
}

impl<'a> Chunk<'a> {
    /// Returns the text after the key and its colon, trimmed.
    pub(super) fn raw_value(&self) -> &'a str {
        let rest = self.after_key().trim_start_matches(' ');
        rest.strip_prefix(COLONS).unwrap_or(rest).trim()
    }

    /// Returns the value if it needs no parser. It stays as written, so `1.10` is not a number.
    pub(super) fn plain_value(&self) -> Option<&'a str> {
        let value = self.after_key().strip_prefix(": ")?;
        let value = value.trim_start_matches(' ').trim_end();

        let has_syntax = !value.starts_with(char::is_alphanumeric)
            || value.contains(char::is_control)
            || value.contains(": ")
            || value.ends_with(':')
            || has_comment(value)
            || value == "null";
        if has_syntax { None } else { Some(value) }
    }

    /// Returns the text with spaces for tabs that indent, and an ASCII colon after the key.
    pub(super) fn with_yaml_punctuation(&self) -> String {
        let text = self.text.replace("\n\t", "\n  ");
        if self.after_key().starts_with('：') {
            text.replacen('：', ": ", 1)
        } else {
            text
        }
    }

    fn after_key(&self) -> &'a str {
        &self.text[self.key.len()..]
    }

    /// Whether it goes on over lines that YAML would have needed indented.
    fn has_unindented_lines(&self) -> bool {
        let mut later_lines = self.text.lines().skip(1);
        later_lines.any(|line| !line.is_empty() && !line.starts_with([' ', '\t', '#', '-']))
    }

    /// Whether its key is a label of an example conversation, such as `user:`.
    fn is_dialogue(&self) -> bool {
        match self.key.to_lowercase().as_str() {
            "user" | "assistant" | "example" | "examples" => true,
            "context" => !self.raw_value().eq_ignore_ascii_case("fork"),
            _ => false,
        }
    }

    /// Whether it only looks like a field, and is really more of the description in `previous`.
    fn continues_description(&self, previous: &Self) -> bool {
        if !previous.key.eq_ignore_ascii_case(Field::Description.key()) {
            return false;
        }
        let is_among_prose = previous.has_unindented_lines() || self.has_unindented_lines();
        self.is_dialogue() || (is_among_prose && !is_known_key(self.key))
    }
}

/// Cuts `source` before each line that starts with a key. Lines before the first are in no chunk.
pub(super) fn split(source: &str) -> Vec<Chunk<'_>> {
    let mut chunks: Vec<Chunk> = Vec::new();
    let mut start = 0;
    for (line, text) in source.split_inclusive('\n').enumerate() {
        let end = start + text.len();
        if let Some(key) = key_of(text) {
            chunks.push(Chunk {
                line,
                start,
                key,
                text,
            });
        } else if let Some(last) = chunks.last_mut() {
            last.text = &source[last.start..end];
        }
        start = end;
    }
    chunks
}

/// Gives a description back the lines of its examples, which [`split`] took for fields.
pub(super) fn rejoin_description<'a>(source: &'a str, chunks: Vec<Chunk<'a>>) -> Vec<Chunk<'a>> {
    let mut joined: Vec<Chunk> = Vec::new();
    for chunk in chunks {
        match joined.last_mut() {
            Some(last) if chunk.continues_description(last) => {
                last.text = &source[last.start..chunk.start + chunk.text.len()];
            }
            _ => joined.push(chunk),
        }
    }
    joined
}

/// Returns the key that `line` starts with. A known key needs no space after its colon.
pub(super) fn key_of(line: &str) -> Option<&str> {
    if !line.starts_with(|c: char| c.is_ascii_alphabetic()) {
        return None;
    }
    let end = line.find(|c: char| !(c.is_ascii_alphanumeric() || "-_".contains(c)))?;
    let (key, rest) = line.split_at(end);

    let is_yaml_key = rest
        .trim_start_matches(' ')
        .strip_prefix(':')
        .is_some_and(|value| value.is_empty() || value.starts_with(char::is_whitespace));
    if is_yaml_key || (rest.starts_with(COLONS) && is_known_key(key)) {
        Some(key)
    } else {
        None
    }
}

/// Whether YAML would take a part of the unquoted `value` for a comment.
pub(super) fn has_comment(value: &str) -> bool {
    value.starts_with('#') || value.lines().any(|line| line.trim_start().contains(" #"))
}
