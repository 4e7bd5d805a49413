//! `Grep`, on ripgrep's own searcher.

use std::cmp::Reverse;
use std::path::PathBuf;

use grep_regex::{RegexMatcher, RegexMatcherBuilder};
use grep_searcher::{BinaryDetection, Searcher, SearcherBuilder};
use serde::Deserialize;

use super::hits::{GROUP_SEPARATOR, Hits, LineFormat};
use super::walk::{FileFilter, Ignored, Search, invalid_input, modified, page};
use crate::base::diagnostic::Result;
use crate::runtime::tools::decode::note_undecoded;
use crate::runtime::workspace::Workspace;
use crate::sys::fs::canonicalize_lenient;

/// How many results a search gives, unless the call says.
const DEFAULT_RESULTS: usize = 250;

/// More results than fit in a tool's output.
const MAX_RESULTS: usize = 25_000;

const MAX_HEAP_BYTES: usize = 64 << 20;

/// The input of `Grep`.
#[derive(Default, Deserialize)]
#[serde(default)]
pub(crate) struct GrepInput {
    pattern: String,
    /// The file or directory to search, if that is not the root.
    path: String,
    /// Globs, with spaces or commas between them.
    glob: String,
    #[serde(rename = "type")]
    file_type: Option<String>,
    output_mode: OutputMode,
    #[serde(rename = "-i")]
    ignore_case: bool,
    #[serde(rename = "-n")]
    line_numbers: Option<bool>,
    #[serde(rename = "-o")]
    only_matching: bool,
    #[serde(rename = "-A")]
    lines_after: usize,
    #[serde(rename = "-B")]
    lines_before: usize,
    #[serde(rename = "-C")]
    lines_around: Option<usize>,
    /// Another name for `-C`, which it beats.
    context: Option<usize>,
    multiline: bool,
    /// How many results to give. 0 means all.
    head_limit: Option<usize>,
    /// How many results to skip.
    offset: usize,
}

/// What one result of `Grep` is.
#[derive(Clone, Copy, Default, Deserialize, PartialEq)]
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
        let limit = match self.head_limit {
            None => DEFAULT_RESULTS,
            Some(0) => MAX_RESULTS,
            Some(limit) => limit.min(MAX_RESULTS),
        };
        let mut format = LineFormat {
            has_numbers: self.line_numbers.unwrap_or(true),
            only_matching: None,
            wanted: self.offset.saturating_add(limit),
            redactor: search.workspace().redactor(),
        };
        if self.only_matching {
            format.only_matching = Some(&matcher);
        }
        let has_context = searcher.before_context() > 0 || searcher.after_context() > 0;

        let mut results = Vec::new();
        let mut has_undecoded_bytes = false;
        for path in self.files(search)? {
            // One result more than is wanted shows that there are more.
            if results.len() > format.wanted {
                break;
            }
            let mut hits = Hits::new(search.show(&path), format);
            if searcher.search_path(&matcher, &path, &mut hits).is_err() || hits.count == 0 {
                continue;
            }
            has_undecoded_bytes |= hits.has_undecoded_bytes;
            match self.output_mode {
                OutputMode::FilesWithMatches => results.push(hits.path),
                OutputMode::Count => results.push(format!("{}:{}", hits.path, hits.count)),
                OutputMode::Content => {
                    if has_context && !results.is_empty() {
                        results.push(GROUP_SEPARATOR.to_owned());
                    }
                    results.extend(hits.lines);
                }
            }
        }

        let page = page(&results, self.offset, limit);
        if has_undecoded_bytes {
            return Ok(note_undecoded(page));
        }
        Ok(page)
    }

    /// Returns the files to search, in the order of their results. A list of files has the newest
    /// first.
    fn files(&self, search: &Search) -> Result<Vec<PathBuf>> {
        let base = self.base(search.workspace());
        let file_type = self.file_type.as_deref().filter(|name| !name.is_empty());
        let filter = FileFilter::new(&base, &split_globs(&self.glob), file_type, Ignored::Skip)?;

        let mut files = search.files(&base, &filter)?;
        if self.output_mode == OutputMode::FilesWithMatches {
            files.sort_by_cached_key(|path| Reverse(modified(path)));
        }
        Ok(files)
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
        let around = self.context.or(self.lines_around);
        let mut builder = SearcherBuilder::new();
        builder
            .binary_detection(BinaryDetection::quit(0))
            .multi_line(self.multiline)
            .heap_limit(Some(MAX_HEAP_BYTES))
            .before_context(around.unwrap_or(self.lines_before))
            .after_context(around.unwrap_or(self.lines_after));
        if !self.multiline {
            builder.line_terminator(grep_matcher::LineTerminator::crlf());
        }
        builder.build()
    }
}

/// Splits `list` at spaces, and at the commas that are outside braces.
fn split_globs(list: &str) -> Vec<&str> {
    let mut depth = 0;
    let globs = list.split(|c: char| {
        match c {
            '{' => depth += 1,
            '}' => depth -= 1,
            _ => {}
        }
        c.is_whitespace() || (c == ',' && depth == 0)
    });
    globs.filter(|glob| !glob.is_empty()).collect()
}
