//! `Glob` and `Grep`. They see hidden files and `.claude/`, and skip what git ignores elsewhere.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use globset::{GlobBuilder, GlobMatcher};
use grep_regex::RegexMatcherBuilder;
use grep_searcher::{BinaryDetection, Searcher, SearcherBuilder, Sink, SinkContext, SinkMatch};
use ignore::WalkBuilder;
use serde::Deserialize;

use crate::base::code::Code;
use crate::base::diagnostic::{Error, Result, bail};
use crate::model::keys::Redactor;
use crate::runtime::permission::Rules;
use crate::runtime::shared::Shared;
use crate::sys::fs::canonicalize_lenient;

const MAX_RESULTS: usize = 250;

#[derive(Deserialize)]
pub(in crate::runtime) struct Glob {
    #[serde(default)]
    pattern: String,
    path: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(in crate::runtime) struct Grep {
    pattern: String,
    path: Option<String>,
    glob: Option<String>,
    r#type: Option<String>,
    output_mode: OutputMode,
    #[serde(rename = "-i")]
    ignore_case: bool,
    #[serde(rename = "-A")]
    after: Option<usize>,
    #[serde(rename = "-B")]
    before: Option<usize>,
    #[serde(rename = "-C", alias = "context")]
    around: usize,
    multiline: bool,
    head_limit: usize,
    offset: usize,
}

#[derive(Clone, Copy, Default, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
enum OutputMode {
    #[default]
    FilesWithMatches,
    Content,
    Count,
}

/// The files that one agent may search.
pub(super) struct Search {
    shared: Arc<Shared>,
    rules: Rules,
}

/// A large tree takes a while, and the other agents should not wait for it.
pub(super) async fn off_thread(
    shared: &Arc<Shared>,
    rules: &Rules,
    run: impl FnOnce(&Search) -> Result<String> + Send + 'static,
) -> Result<String> {
    let search = Search {
        shared: shared.clone(),
        rules: rules.clone(),
    };
    tokio::task::spawn_blocking(move || run(&search))
        .await
        .map_err(|error| Error::caused(Code::Todo, "the search failed", &error))?
}

impl Search {
    /// Links are not followed, so a search never leaves the folder that was approved.
    fn files(&self, base: &Path, file_type: Option<&str>) -> Result<BTreeSet<PathBuf>> {
        if !base.exists() {
            bail!(Code::Todo, "`{}` does not exist.", base.display());
        }
        let mut types = ignore::types::TypesBuilder::new();
        file_type.map(|name| types.add_defaults().select(name));
        let types = types
            .build()
            .map_err(|error| Error::new(Code::Todo, error.to_string()))?;
        let walk = |folder: &Path, ignores: bool| {
            let mut walk = WalkBuilder::new(folder);
            walk.standard_filters(ignores)
                .hidden(false)
                .git_global(false)
                .types(types.clone())
                .filter_entry(|entry| entry.file_name() != ".git")
                .build()
        };
        let claude = self.shared.path_policy.root.join(".claude");
        let in_claude = (claude.starts_with(base) && !claude.is_symlink())
            .then(|| walk(&claude, false))
            .into_iter()
            .flatten();
        let in_project =
            base.starts_with(&self.shared.path_policy.root) && !base.starts_with(&claude);
        let entries = walk(base, in_project)
            .chain(in_claude)
            .flatten()
            .filter(|entry| entry.file_type().is_some_and(|kind| kind.is_file()));
        Ok(entries
            .map(ignore::DirEntry::into_path)
            .filter(|path| self.rules.may_search(path, &self.shared.path_policy))
            .collect())
    }

    fn show(&self, path: &Path) -> String {
        path.strip_prefix(&self.shared.path_policy.root)
            .unwrap_or(path)
            .display()
            .to_string()
    }
}

/// A pattern with no `/` matches a file's name at any depth.
fn matcher(pattern: &str) -> Result<GlobMatcher> {
    let pattern = if pattern.contains('/') {
        pattern.trim_start_matches("./").to_owned()
    } else {
        format!("**/{pattern}")
    };
    Ok(GlobBuilder::new(&pattern)
        .literal_separator(true)
        .build()
        .map_err(|error| Error::new(Code::Todo, error.to_string()))?
        .compile_matcher())
}

fn page(lines: Vec<String>, offset: usize, limit: usize) -> String {
    let shown: Vec<_> = lines
        .iter()
        .skip(offset)
        .take(limit)
        .map(String::as_str)
        .collect();
    let more = if lines.len() > offset.saturating_add(limit) {
        "\n[truncated: there are more]"
    } else {
        ""
    };
    if shown.is_empty() {
        "No matches.".to_owned()
    } else {
        shown.join("\n") + more
    }
}

impl Glob {
    /// The folder that the pattern starts in, which is what needs approval, and the rest of the pattern.
    pub(super) fn base(&self, shared: &Shared) -> (PathBuf, String) {
        let wild = self
            .pattern
            .find(['*', '?', '[', '{'])
            .unwrap_or(self.pattern.len());
        let fixed = self.pattern[..wild].rfind('/').map_or(0, |slash| slash + 1);
        let rest = if fixed > 0 {
            format!("./{}", &self.pattern[fixed..])
        } else {
            self.pattern.clone()
        };
        let start = if self.pattern.starts_with("~/") {
            shared.place(&self.pattern[..fixed])
        } else {
            shared
                .place(self.path.as_deref().unwrap_or_default())
                .join(&self.pattern[..fixed])
        };
        (canonicalize_lenient(&start), rest)
    }

    pub(super) fn run(&self, search: &Search) -> Result<String> {
        let (base, pattern) = self.base(&search.shared);
        let (matcher, files) = (
            matcher(&pattern)?,
            if base.exists() {
                search.files(&base, None)?
            } else {
                BTreeSet::new()
            },
        );
        let found = files
            .iter()
            .filter(|path| matcher.is_match(path.strip_prefix(&base).unwrap_or(path)));
        Ok(page(
            found
                .take(MAX_RESULTS + 1)
                .map(|path| search.show(path))
                .collect(),
            0,
            MAX_RESULTS,
        ))
    }
}

impl Grep {
    pub(super) fn base(&self, shared: &Shared) -> PathBuf {
        canonicalize_lenient(&shared.place(self.path.as_deref().unwrap_or_default()))
    }

    pub(super) fn run(&self, search: &Search) -> Result<String> {
        let pattern = RegexMatcherBuilder::new()
            .case_insensitive(self.ignore_case)
            .multi_line(true)
            .crlf(!self.multiline)
            .dot_matches_new_line(self.multiline)
            .build(&self.pattern);
        let pattern = pattern.map_err(|error| Error::new(Code::Todo, error.to_string()))?;
        let mut searcher = SearcherBuilder::new();
        searcher
            .binary_detection(BinaryDetection::quit(0))
            .multi_line(self.multiline)
            .heap_limit(Some(64 << 20));
        if !self.multiline {
            searcher.line_terminator(grep_matcher::LineTerminator::crlf());
        }
        let mut searcher = searcher
            .before_context(self.before.unwrap_or(self.around))
            .after_context(self.after.unwrap_or(self.around))
            .build();
        let (base, only) = (
            self.base(&search.shared),
            self.glob.as_deref().map(matcher).transpose()?,
        );
        let limit = if self.head_limit == 0 {
            MAX_RESULTS
        } else {
            self.head_limit
        };
        let room = self.offset.saturating_add(limit);
        let mut lines = Vec::new();
        for path in search.files(&base, self.r#type.as_deref())? {
            if lines.len() > room
                || only.as_ref().is_some_and(|glob| {
                    path != base && !glob.is_match(path.strip_prefix(&base).unwrap_or(&path))
                })
            {
                continue;
            }
            let redactor = &search.shared.launcher.redactor;
            let mut hits = Hits {
                redactor,
                path: search.show(&path),
                room,
                count: 0,
                lines: Vec::new(),
            };
            if searcher.search_path(&pattern, &path, &mut hits).is_ok() && hits.count > 0 {
                match self.output_mode {
                    OutputMode::FilesWithMatches => lines.push(hits.path),
                    OutputMode::Count => lines.push(format!("{}:{}", hits.path, hits.count)),
                    OutputMode::Content => lines.extend(hits.lines),
                }
            }
        }
        Ok(page(lines, self.offset, limit))
    }
}

struct Hits<'a> {
    redactor: &'a Redactor,
    path: String,
    room: usize,
    count: usize,
    lines: Vec<String>,
}

impl Hits<'_> {
    fn add(&mut self, mark: char, number: Option<u64>, bytes: &[u8]) -> std::io::Result<bool> {
        if self.lines.len() <= self.room {
            self.lines.push(format!(
                "{}{mark}{}{mark}{:.500}",
                self.path,
                number.unwrap_or_default(),
                self.redactor
                    .redact(String::from_utf8_lossy(bytes).trim_end())
            ));
        }
        Ok(true)
    }
}

impl Sink for Hits<'_> {
    type Error = std::io::Error;

    fn matched(&mut self, _: &Searcher, found: &SinkMatch) -> std::io::Result<bool> {
        self.count += 1;
        self.add(':', found.line_number(), found.bytes())
    }

    fn context(&mut self, _: &Searcher, context: &SinkContext) -> std::io::Result<bool> {
        self.add('-', context.line_number(), context.bytes())
    }
}
