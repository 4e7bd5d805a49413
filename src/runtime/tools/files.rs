//! `Read`, `Write` and `Edit`.
//!
//! A file is UTF-8, unless a byte-order mark says that it is UTF-16. Nothing is guessed.

use std::path::{Path, PathBuf};

use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE};
use serde::Deserialize;

use super::decode::{note_undecoded, page_bytes};
use crate::base::code::Code;
use crate::base::diagnostic::{Result, bail};
use crate::base::text::{count, ending_like};
use crate::base::tree;
use crate::model::Redacted;
use crate::runtime::workspace::Workspace;
use crate::sys::atomic;

/// How many lines `Read` gives, unless the call says.
const DEFAULT_LINES: usize = 2000;
const MAX_LINE_CHARS: usize = 2000;

/// The input of `Read`.
#[derive(Deserialize)]
pub(crate) struct ReadInput {
    file_path: String,
    /// The number of the first line to give, counted from 1.
    offset: Option<usize>,
    limit: Option<usize>,
}

impl ReadInput {
    /// Returns the file that it reads.
    pub(crate) fn path(&self, workspace: &Workspace) -> PathBuf {
        workspace.resolve(&self.file_path)
    }

    /// Returns the lines that were asked for, each with its number.
    pub(crate) fn run(&self, workspace: &Workspace) -> Result<String> {
        let bytes = read_regular_file(&self.path(workspace))?;
        let (content, _, has_undecoded_bytes) = UTF_8.decode(&bytes);
        if content.contains('\0') {
            bail!(Code::NotText, "`{}` is not text.", self.file_path);
        }

        let content = workspace.redactor().redact_text(content);
        let page = self.page(&content, page_bytes(has_undecoded_bytes));
        if has_undecoded_bytes {
            return Ok(note_undecoded(page));
        }
        Ok(page)
    }

    fn page(&self, content: &Redacted, max_bytes: usize) -> String {
        let first = self.offset.unwrap_or(1).max(1);
        let max_lines = self.limit.unwrap_or(DEFAULT_LINES);

        let mut page = String::new();
        for (number, line) in (1..).zip(content.lines()).skip(first - 1) {
            let is_too_long = line.chars().nth(MAX_LINE_CHARS).is_some();
            let ellipsis = if is_too_long { "…" } else { "" };
            let line = format!("{number}\t{line:.MAX_LINE_CHARS$}{ellipsis}\n");
            if number - first >= max_lines || page.len() + line.len() > max_bytes {
                return format!("{page}[truncated: read on with offset {number}]");
            }
            page += &line;
        }

        if page.is_empty() {
            return format!("The file has {}.", count(content.lines().count(), "line"));
        }
        page
    }
}

/// The input of `Write`.
#[derive(Deserialize)]
pub(crate) struct WriteInput {
    file_path: String,
    content: String,
}

impl WriteInput {
    /// Returns the file that it writes.
    pub(crate) fn path(&self, workspace: &Workspace) -> PathBuf {
        workspace.resolve(&self.file_path)
    }

    /// Returns the lines that it writes, each after a `+`.
    pub(super) fn diff(&self) -> String {
        marked_lines('+', &self.content)
    }

    /// Creates or replaces the file.
    pub(crate) fn run(&self, workspace: &Workspace) -> Result<String> {
        let path = self.path(workspace);
        if path.exists() && !path.is_file() {
            bail!(Code::ToolFailed, "`{}` is not a file.", self.file_path);
        }
        atomic::replace(&path, self.content.as_bytes())?;
        Ok(format!("Wrote {}.", self.file_path))
    }
}

/// The input of `Edit`.
#[derive(Deserialize)]
pub(crate) struct EditInput {
    file_path: String,
    old_string: String,
    new_string: String,
    #[serde(default)]
    replace_all: bool,
}

impl EditInput {
    /// Returns the file that it changes.
    pub(crate) fn path(&self, workspace: &Workspace) -> PathBuf {
        workspace.resolve(&self.file_path)
    }

    /// Returns the lines that it takes out, each after a `-`, and those that it puts in.
    pub(super) fn diff(&self) -> String {
        marked_lines('-', &self.old_string) + &marked_lines('+', &self.new_string)
    }

    /// Replaces the text. The file keeps its encoding, its byte-order mark and its line endings.
    pub(crate) fn run(&self, workspace: &Workspace) -> Result<String> {
        let path = self.path(workspace);
        let bytes = read_regular_file(&path)?;
        let (content, encoding, has_undecoded_bytes) = UTF_8.decode(&bytes);
        if has_undecoded_bytes {
            bail!(
                Code::NotText,
                "`{}` is not {} text.",
                self.file_path,
                encoding.name()
            );
        }

        let mut old = self.old_string.clone();
        let mut new = self.new_string.clone();
        // `Read` shows no carriage returns, so the model cannot be expected to give them.
        if !(old.contains('\n') && content.contains(&old)) {
            old = ending_like(&content, &old);
            new = ending_like(&content, &new);
        }
        let replacements = self.count_replacements(&content, &old, &new)?;

        let mark_length = Encoding::for_bom(&bytes).map_or(0, |(_, length)| length);
        let mut edited = bytes[..mark_length].to_vec();
        edited.extend(encode(&content.replace(&old, &new), encoding));
        atomic::replace(&path, &edited)?;

        let replacements = count(replacements, "replacement");
        Ok(format!("Made {replacements} in {}.", self.file_path))
    }

    fn count_replacements(&self, content: &str, old: &str, new: &str) -> Result<usize> {
        if old.is_empty() || old == new {
            bail!(
                Code::ToolFailed,
                "old_string must not be empty, and must differ from new_string."
            );
        }
        match content.matches(old).count() {
            0 => bail!(Code::ToolFailed, "old_string is not in the file."),
            found @ 2.. if !self.replace_all => bail!(
                Code::ToolFailed,
                "old_string occurs {found} times. Give more of its surroundings, or set replace_all."
            ),
            found => Ok(found),
        }
    }
}

/// Refuses anything but a regular file, since a device or a pipe might never end.
pub(super) fn read_regular_file(path: &Path) -> Result<Vec<u8>> {
    let metadata = fs_err::metadata(path)?;
    if !metadata.is_file() {
        let path = path.display();
        bail!(
            Code::ToolFailed,
            "`{path}` is not a file. To list a folder, use Glob."
        );
    }
    tree::Allowance::default().spend(&path.display(), metadata.len())?;
    Ok(fs_err::read(path)?)
}

/// `encoding_rs` reads UTF-16, and does not write it.
fn encode(text: &str, encoding: &'static Encoding) -> Vec<u8> {
    if encoding == UTF_16LE {
        text.encode_utf16().flat_map(u16::to_le_bytes).collect()
    } else if encoding == UTF_16BE {
        text.encode_utf16().flat_map(u16::to_be_bytes).collect()
    } else {
        text.as_bytes().to_vec()
    }
}

fn marked_lines(mark: char, text: &str) -> String {
    let mut marked = String::new();
    for line in text.lines() {
        marked += &format!("{mark} {line}\n");
    }
    marked
}
