//! The lines that `Grep` finds in one file, in grep's own form.

use std::io;

use grep_matcher::Matcher;
use grep_regex::RegexMatcher;
use grep_searcher::{Searcher, Sink, SinkContext, SinkMatch};

use crate::model::Redactor;

const MAX_LINE_CHARS: usize = 500;

/// The line between two groups of matches with their context.
pub(super) const GROUP_SEPARATOR: &str = "--";

/// How the lines of one search are written.
#[derive(Clone, Copy)]
pub(super) struct LineFormat<'a> {
    pub(super) has_numbers: bool,
    /// The pattern, if only what it matches is to be shown of a line.
    pub(super) only_matching: Option<&'a RegexMatcher>,
    /// How many lines can be shown at all. One more is kept, and the rest are only counted.
    pub(super) wanted: usize,
    pub(super) redactor: &'a Redactor,
}

/// What was found in one file.
pub(super) struct Hits<'a> {
    pub(super) path: String,
    format: LineFormat<'a>,
    pub(super) count: usize,
    pub(super) lines: Vec<String>,
    pub(super) has_undecoded_bytes: bool,
}

impl<'a> Hits<'a> {
    /// Returns an empty list for the file that is shown as `path`.
    pub(super) fn new(path: String, format: LineFormat<'a>) -> Self {
        Self {
            path,
            format,
            count: 0,
            lines: Vec::new(),
            has_undecoded_bytes: false,
        }
    }

    fn is_full(&self) -> bool {
        self.lines.len() > self.format.wanted
    }

    /// Returns `bytes` as text without keys. That comes before any cut, which could split a key.
    fn decode(&mut self, bytes: &[u8]) -> String {
        let (text, has_undecoded_bytes) = encoding_rs::UTF_8.decode_without_bom_handling(bytes);
        self.has_undecoded_bytes |= has_undecoded_bytes;
        self.format.redactor.redact_text(text).into_inner()
    }

    /// Adds the lines of `text`, where `mark` is `:` for a match and `-` for context.
    fn add(&mut self, mark: char, first_number: u64, text: &str) {
        for (number, line) in (first_number..).zip(text.lines()) {
            if self.is_full() {
                return;
            }
            let mut place = format!("{}{mark}", self.path);
            if self.format.has_numbers {
                place += &format!("{number}{mark}");
            }
            self.lines.push(format!("{place}{line:.MAX_LINE_CHARS$}"));
        }
    }

    /// Adds each part of `text` that `matcher` matches.
    fn add_parts(&mut self, matcher: &RegexMatcher, mut number: u64, text: &str) -> io::Result<()> {
        let mut counted = 0;
        matcher.find_iter(text.as_bytes(), |part| {
            let skipped = &text.as_bytes()[counted..part.start()];
            number += skipped.iter().filter(|byte| **byte == b'\n').count() as u64;
            counted = part.start();
            self.add(
                ':',
                number,
                &String::from_utf8_lossy(&text.as_bytes()[part]),
            );
            !self.is_full()
        })?;
        Ok(())
    }
}

impl Sink for Hits<'_> {
    type Error = io::Error;

    fn matched(&mut self, _: &Searcher, found: &SinkMatch) -> io::Result<bool> {
        self.count += 1;
        if self.is_full() {
            return Ok(true);
        }

        let number = found.line_number().unwrap_or_default();
        let text = self.decode(found.bytes());
        match self.format.only_matching {
            Some(matcher) => self.add_parts(matcher, number, &text)?,
            None => self.add(':', number, &text),
        }
        Ok(true)
    }

    fn context(&mut self, _: &Searcher, context: &SinkContext) -> io::Result<bool> {
        if !self.is_full() {
            let text = self.decode(context.bytes());
            self.add('-', context.line_number().unwrap_or_default(), &text);
        }
        Ok(true)
    }

    fn context_break(&mut self, _: &Searcher) -> io::Result<bool> {
        if !self.is_full() {
            self.lines.push(GROUP_SEPARATOR.to_owned());
        }
        Ok(true)
    }
}
