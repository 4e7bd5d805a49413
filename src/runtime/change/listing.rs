//! The text of a change, as a model gets it. Every file is in it, by its name at the least.

use std::path::Path;

use crate::base::code::Code;
use crate::base::diagnostic::Diagnostic;
use crate::base::digest::Digest;
use crate::base::text::{count, fill, is_invisible, one_line, quoted, shell_word};
use crate::host::is_in_host_dir;
use crate::project::change::{Change, ChangedFile, Checkout, FileDiff, FileStatus};

/// The most that the diffs of all files may take together: about 30,000 tokens.
const MAX_DIFF_BYTES: usize = 100 << 10;

/// Past this many files, the rest are only counted.
const MAX_FILES: usize = 500;

const MAX_SUBJECT_CHARS: usize = 200;

/// The text of a change while it is put together.
pub(super) struct Listing<'a> {
    checkout: &'a Checkout,
    change: &'a Change,
    lines: Vec<String>,
    diff_bytes: usize,
    /// The files whose diff was left out for its size.
    too_large: Vec<&'a str>,
    /// The files that may not, or cannot, be read.
    unread: Vec<&'a str>,
}

impl<'a> Listing<'a> {
    /// Lists `change`. A file for which `is_hidden` holds is named, and is not opened.
    pub(super) fn new(
        checkout: &'a Checkout,
        change: &'a Change,
        is_hidden: impl Fn(&Path) -> bool,
    ) -> Self {
        let mut listing = Self {
            checkout,
            change,
            lines: Vec::new(),
            diff_bytes: 0,
            too_large: Vec::new(),
            unread: Vec::new(),
        };
        for subject in &change.subjects {
            let subject = one_line(subject, MAX_SUBJECT_CHARS);
            listing.lines.push(format!("commit {subject:?}"));
        }

        // Where there is not room for all, the project's own source comes first.
        let mut files: Vec<_> = change.files.iter().collect();
        files.sort_by_key(|file| is_in_host_dir(&file.path));
        let rest = files.split_off(files.len().min(MAX_FILES));
        for file in files {
            listing.lines.push(heading(file));
            let mut paths = file.paths().into_iter();
            if paths.any(|path| is_hidden(&checkout.root().join(path))) {
                listing.add_unread(file, "a rule denies reading it");
            } else {
                listing.add_diff(file);
            }
        }
        listing.add_rest(&rest);

        for path in change.installed.iter().take(MAX_FILES) {
            listing.lines.push(format!("skillpm installed {path:?}"));
        }
        if change.installed.len() > MAX_FILES {
            let more = count(change.installed.len() - MAX_FILES, "more file");
            listing.lines.push(format!("skillpm installed {more}"));
        }
        listing
    }

    /// Returns the text, in a fence that nothing in it can close. `summary` is said before it.
    pub(super) fn fenced(&self, summary: &str) -> String {
        let lines: Vec<_> = self.lines.iter().map(|line| visible(line)).collect();
        let listing = lines.join("\n");
        // No text can hold its own digest.
        let tag = format!("change-{}", Digest::of(&listing).short());
        let values = [("summary", summary), ("tag", &tag), ("listing", &listing)];
        fill(include_str!("prompts/change.md"), &values)
    }

    /// Returns what the user should know of the files that the model is not shown.
    pub(super) fn warnings(&self) -> Vec<Diagnostic> {
        let mut warnings = Vec::new();
        if !self.too_large.is_empty() {
            let message = format!(
                "the change is too large for one prompt, so the model must ask for {}",
                quoted(&self.too_large)
            );
            warnings.push(Diagnostic::warning(Code::FileLeftOut, message));
        }
        if !self.unread.is_empty() {
            let message = format!(
                "the model is not shown the change to {}, which it may not or cannot read",
                quoted(&self.unread)
            );
            warnings.push(Diagnostic::warning(Code::FileLeftOut, message));
        }
        warnings
    }

    fn add_diff(&mut self, file: &'a ChangedFile) {
        match FileDiff::of(self.checkout, file) {
            Ok(FileDiff::Lines(lines)) => {
                let bytes: usize = lines.iter().map(|line| visible(line).len() + 1).sum();
                if self.diff_bytes + bytes > MAX_DIFF_BYTES {
                    self.add_too_large(file);
                } else {
                    self.diff_bytes += bytes;
                    self.lines.extend(lines);
                }
            }
            Ok(FileDiff::SameText) => self.lines.push("(no line's text has changed)".to_owned()),
            Ok(FileDiff::Binary) => self.lines.push("(not shown: it is binary)".to_owned()),
            Ok(FileDiff::TooLarge) => self.add_too_large(file),
            Err(error) => self.add_unread(file, &error.to_string()),
        }
    }

    fn add_unread(&mut self, file: &'a ChangedFile, reason: &str) {
        self.unread.push(&file.path);
        self.lines.push(format!("(not shown: {reason})"));
    }

    fn add_too_large(&mut self, file: &'a ChangedFile) {
        self.too_large.push(&file.path);
        let remedy = match &self.change.base {
            Some(base) if file.status != FileStatus::Untracked => {
                let mut command = format!(
                    "git diff --text --no-ext-diff --no-textconv {} --",
                    base.short_commit()
                );
                for path in file.paths() {
                    // With `./` before it, a name that starts with `:` is no pathspec's magic.
                    command += &format!(" {}", shell_word(&format!("./{path}")));
                }
                format!("this prints it: {command}")
            }
            Some(_) | None => "all of it is new, so read the file".to_owned(),
        };
        self.lines.push(format!("(too large to show; {remedy})"));
    }

    /// Counts the files for whose names there is no room.
    fn add_rest(&mut self, rest: &[&'a ChangedFile]) {
        if rest.is_empty() {
            return;
        }
        self.too_large
            .extend(rest.iter().map(|file| file.path.as_str()));
        let mut line = format!(
            "and {}: `git status --short --untracked-files` lists what is not committed",
            count(rest.len(), "more file")
        );
        if let Some(base) = &self.change.base {
            let commit = base.short_commit();
            line += &format!(", and `git diff --name-status {commit}` the rest");
        }
        self.lines.push(line);
    }
}

fn heading(file: &ChangedFile) -> String {
    let status = match &file.status {
        FileStatus::Added => "new".to_owned(),
        FileStatus::Untracked => "new, untracked".to_owned(),
        FileStatus::Modified => "modified".to_owned(),
        FileStatus::Deleted => "deleted".to_owned(),
        FileStatus::Renamed { from } => format!("renamed from {}", in_quotes(from)),
    };
    let mut heading = format!("file {}: {status}", in_quotes(&file.path));
    if let Some((old, new)) = file.changed_mode() {
        heading += &format!(", its mode from {old} to {new}");
    }
    heading
}

/// A model gives a path back in JSON, so that is how it is spelled.
fn in_quotes(path: &str) -> String {
    serde_json::Value::from(path).to_string()
}

/// Returns `line` with all spelled out that could start another line, or hide or reorder text.
fn visible(line: &str) -> String {
    let mut shown = String::with_capacity(line.len());
    for c in line.chars() {
        let is_line_break = matches!(c, '\u{2028}' | '\u{2029}');
        if (c.is_control() && c != '\t') || is_line_break || is_invisible(c) {
            shown.extend(c.escape_default());
        } else {
            shown.push(c);
        }
    }
    shown
}
