//! `Read`, `Write` and `Edit`.

use std::path::Path;

use serde::Deserialize;

use super::MAX_OUTPUT_BYTES;
use crate::base::code::Code;
use crate::base::diagnostic::{Result, bail};
use crate::base::{text, tree};
use crate::runtime::shared::Shared;
use crate::sys::atomic;

const MAX_LINES: usize = 2000;
const MAX_LINE_CHARS: usize = 2000;

#[derive(Deserialize)]
pub(in crate::runtime) struct Read {
    pub(super) file_path: String,
    offset: Option<usize>,
    limit: Option<usize>,
}

#[derive(Deserialize)]
pub(in crate::runtime) struct Write {
    pub(super) file_path: String,
    pub(super) content: String,
}

#[derive(Deserialize)]
pub(in crate::runtime) struct Edit {
    pub(super) file_path: String,
    pub(super) old_string: String,
    pub(super) new_string: String,
    #[serde(default)]
    replace_all: bool,
}

/// Only a regular file: a device or a pipe might never end.
fn load(path: &Path) -> Result<Vec<u8>> {
    let metadata = fs_err::metadata(path)?;
    if !metadata.is_file() {
        bail!(
            Code::Todo,
            "`{}` is not a file. To list a folder, use Glob.",
            path.display()
        );
    }
    tree::Allowance::default().spend(&path.display(), metadata.len())?;
    Ok(fs_err::read(path)?)
}

impl Read {
    pub(super) fn run(&self, shared: &Shared) -> Result<String> {
        let bytes = load(&shared.place(&self.file_path))?;
        let (content, ..) = encoding_rs::UTF_8.decode(&bytes);
        if content.contains('\0') {
            bail!(Code::Todo, "`{}` is not text.", self.file_path);
        }
        let content = shared.launcher.redactor.redact(&content);
        let first = self.offset.unwrap_or(1).max(1);
        let mut shown = String::new();
        for (number, line) in (1..).zip(content.lines()).skip(first - 1) {
            let cut = if line.chars().nth(MAX_LINE_CHARS).is_some() {
                "…"
            } else {
                ""
            };
            let line = format!("{number}\t{line:.MAX_LINE_CHARS$}{cut}\n");
            if number - first >= self.limit.unwrap_or(MAX_LINES)
                || shown.len() + line.len() > MAX_OUTPUT_BYTES - 100
            {
                return Ok(format!("{shown}[truncated: read on with offset {number}]"));
            }
            shown += &line;
        }
        Ok(if shown.is_empty() {
            format!(
                "The file has {}.",
                text::count(content.lines().count(), "line")
            )
        } else {
            shown
        })
    }
}

impl Write {
    pub(super) fn run(&self, shared: &Shared) -> Result<String> {
        let path = shared.place(&self.file_path);
        if path.exists() && !path.is_file() {
            bail!(Code::Todo, "`{}` is not a file.", self.file_path);
        }
        atomic::replace(&path, self.content.as_bytes())?;
        Ok(format!("Wrote {}.", self.file_path))
    }
}

impl Edit {
    pub(super) fn run(&self, shared: &Shared) -> Result<String> {
        let path = shared.place(&self.file_path);
        let Ok(content) = String::from_utf8(load(&path)?) else {
            bail!(Code::Todo, "`{}` is not UTF-8 text.", self.file_path)
        };
        // `Read` shows no carriage returns, so the model cannot be expected to give them.
        let is_exact = self.old_string.contains('\n') && content.contains(&self.old_string);
        let [old, new] = [&self.old_string, &self.new_string].map(|given| {
            if is_exact {
                given.clone()
            } else {
                text::ending_like(&content, given)
            }
        });
        match content.matches(&old).count() {
            _ if old.is_empty() || old == new => {
                bail!(
                    Code::Todo,
                    "old_string must not be empty, and must differ from new_string."
                )
            }
            0 => bail!(Code::Todo, "old_string is not in the file."),
            found @ 2.. if !self.replace_all => {
                bail!(
                    Code::Todo,
                    "old_string occurs {found} times. Give more of its surroundings, or set replace_all."
                )
            }
            found => atomic::replace(&path, content.replace(&old, &new).as_bytes()).map(|()| {
                format!(
                    "Made {} in {}.",
                    text::count(found, "replacement"),
                    self.file_path
                )
            }),
        }
    }
}
