//! `Grep`, on ripgrep's own searcher.

use std::io;
use std::path::PathBuf;

use grep_regex::{RegexMatcher, RegexMatcherBuilder};
use grep_searcher::{BinaryDetection, Searcher, SearcherBuilder, Sink, SinkContext, SinkMatch};
use serde::Deserialize;

use super::walk::{DEFAULT_RESULTS, Search, compile_glob, invalid_input, page};
use crate::base::diagnostic::Result;
use crate::model::Redactor;
use crate::runtime::tools::decode::note_undecoded;
use crate::runtime::workspace::Workspace;
use crate::sys::fs::canonicalize_lenient;

const MAX_LINE_CHARS: usize = 500;
const MAX_HEAP_BYTES: usize = 64 << 20;

/// The input of `Grep`.
#[derive(Default, Deserialize)]
#[serde(default)]
pub(crate) struct GrepInput {
    pattern: String,
    /// The file or directory to search, if that is not the root.
    path: String,
    glob: Option<String>,
    #[serde(rename = "type")]
    file_type: Option<String>,
    output_mode: OutputMode,
    #[serde(rename = "-i")]
    ignore_case: bool,
    #[serde(rename = "-A")]
    lines_after: Option<usize>,
    #[serde(rename = "-B")]
    lines_before: Option<usize>,
    #[serde(rename = "-C", alias = "context")]
    lines_around: usize,
    multiline: bool,
    /// How many results to give. 0 means the default.
    head_limit: usize,
    /// How many results to skip.
    offset: usize,
}

/// What one result of `Grep` is.
#[derive(Clone, Copy, Default, Deserialize)]
#[serde(rename_all = "snake_case")]
enum OutputMode {
    #[default]
    FilesWithMatches,
    Content,
    Count,
}

impl GrepInput {
    /// Returns the file or directory that it searches.
    pub(crate) fn base(&self, workspace: &Workspace) -> PathBuf {
        canonicalize_lenient(&workspace.resolve(&self.path))
    }

    /// Searches the files, and returns one page of results.
    pub(crate) async fn run(self, search: Search) -> Result<String> {
        search.run(move |search| self.search(search)).await
    }

    fn search(&self, search: &Search) -> Result<String> {
        let matcher = self.matcher()?;
        let mut searcher = self.searcher();
        let glob = self.glob.as_deref().map(compile_glob).transpose()?;
        let base = self.base(search.workspace());
        let limit = if self.head_limit == 0 {
            DEFAULT_RESULTS
        } else {
            self.head_limit
        };
        let wanted = self.offset.saturating_add(limit);

        let mut results = Vec::new();
        let mut has_undecoded_bytes = false;
        for path in search.files(&base, self.file_type.as_deref())? {
            // One result more than is wanted shows that there are more.
            if results.len() > wanted {
                break;
            }
            if let Some(glob) = &glob
                && path != base
                && !glob.is_match(path.strip_prefix(&base).unwrap_or(&path))
            {
                continue;
            }

            let mut hits = Hits::new(search.show(&path), wanted, search.workspace().redactor());
            if searcher.search_path(&matcher, &path, &mut hits).is_err() || hits.count == 0 {
                continue;
            }
            has_undecoded_bytes |= hits.has_undecoded_bytes;
            match self.output_mode {
                OutputMode::FilesWithMatches => results.push(hits.path),
                OutputMode::Count => results.push(format!("{}:{}", hits.path, hits.count)),
                OutputMode::Content => results.extend(hits.lines),
            }
        }

        let page = page(&results, self.offset, limit);
        if has_undecoded_bytes {
            return Ok(note_undecoded(page));
        }
        Ok(page)
    }

    fn matcher(&self) -> Result<RegexMatcher> {
        RegexMatcherBuilder::new()
            .case_insensitive(self.ignore_case)
            .multi_line(true)
            .crlf(!self.multiline)
            .dot_matches_new_line(self.multiline)
            .build(&self.pattern)
            .map_err(invalid_input)
    }

    fn searcher(&self) -> Searcher {
        let mut builder = SearcherBuilder::new();
        builder
            .binary_detection(BinaryDetection::quit(0))
            .multi_line(self.multiline)
            .heap_limit(Some(MAX_HEAP_BYTES))
            .before_context(self.lines_before.unwrap_or(self.lines_around))
            .after_context(self.lines_after.unwrap_or(self.lines_around));
        if !self.multiline {
            builder.line_terminator(grep_matcher::LineTerminator::crlf());
        }
        builder.build()
    }
}

/// What was found in one file.
struct Hits<'a> {
    path: String,
    /// How many lines can be shown at all. One more is kept, and the rest are only counted.
    wanted: usize,
    redactor: &'a Redactor,
    count: usize,
    lines: Vec<String>,
    has_undecoded_bytes: bool,
}

impl<'a> Hits<'a> {
    fn new(path: String, wanted: usize, redactor: &'a Redactor) -> Self {
        Self {
            path,
            wanted,
            redactor,
            count: 0,
            lines: Vec::new(),
            has_undecoded_bytes: false,
        }
    }

    /// Adds a line in grep's own form, where `mark` is `:` for a match and `-` for context.
    fn add_line(&mut self, mark: char, number: Option<u64>, bytes: &[u8]) {
        if self.lines.len() > self.wanted {
            return;
        }
        let (text, has_undecoded_bytes) = encoding_rs::UTF_8.decode_without_bom_handling(bytes);
        self.has_undecoded_bytes |= has_undecoded_bytes;

        let text = self.redactor.redact_text(text.trim_end()).into_inner();
        let number = number.unwrap_or_default();
        let path = &self.path;
        self.lines
            .push(format!("{path}{mark}{number}{mark}{text:.MAX_LINE_CHARS$}"));
    }
}

impl Sink for Hits<'_> {
    type Error = io::Error;

    fn matched(&mut self, _: &Searcher, found: &SinkMatch) -> io::Result<bool> {
        self.count += 1;
        self.add_line(':', found.line_number(), found.bytes());
        Ok(true)
    }

    fn context(&mut self, _: &Searcher, context: &SinkContext) -> io::Result<bool> {
        self.add_line('-', context.line_number(), context.bytes());
        Ok(true)
    }
}
