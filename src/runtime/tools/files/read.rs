//! `Read`, for text.

use std::path::PathBuf;

use encoding_rs::UTF_8;
use serde::Deserialize;

use super::seen::SeenFiles;
use super::text_file::read_regular_file;
use crate::base::code::Code;
use crate::base::diagnostic::{Result, bail};
use crate::base::text::count;
use crate::model::Redacted;
use crate::runtime::tools::decode::{note_undecoded, page_bytes};
use crate::runtime::workspace::Workspace;

/// The longest line that is given whole. With its number, it fits on a page.
const MAX_LINE_BYTES: usize = 40 << 10;

/// The input of `Read`.
#[derive(Deserialize)]
pub(crate) struct ReadInput {
    file_path: String,
    /// The number of the first line to give, counted from 1.
    #[serde(default)]
    offset: usize,
    /// How many lines to give. 0 means as many as fit.
    #[serde(default)]
    limit: usize,
}

impl ReadInput {
    /// Returns the file that it reads.
    pub(crate) fn path(&self, workspace: &Workspace) -> PathBuf {
        workspace.resolve(&self.file_path)
    }

    /// Returns the lines that were asked for, each with its number.
    pub(crate) fn run(&self, workspace: &Workspace, seen: &SeenFiles) -> Result<String> {
        let path = self.path(workspace);
        let bytes = read_regular_file(&workspace.file_to_read(&path))?;
        if bytes.starts_with(b"%PDF-") {
            bail!(
                Code::NotText,
                "`{}` is a PDF. To get its text, use a program such as pdftotext.",
                self.file_path
            );
        }
        let (content, _, has_undecoded_bytes) = UTF_8.decode(&bytes);
        if content.contains('\0') {
            bail!(Code::NotText, "`{}` is not text.", self.file_path);
        }
        seen.note(&path, &bytes);

        let content = workspace.redactor().redact_text(content);
        let page = self.page(&content, page_bytes(has_undecoded_bytes));
        if has_undecoded_bytes {
            return Ok(note_undecoded(page));
        }
        Ok(page)
    }

    fn page(&self, content: &Redacted, max_bytes: usize) -> String {
        let first = self.offset.max(1);

        let mut page = String::new();
        for (number, line) in (1..).zip(content.lines()).skip(first - 1) {
            let shown = &line[..line.floor_char_boundary(MAX_LINE_BYTES)];
            let ellipsis = if shown.len() < line.len() { "…" } else { "" };
            let line = format!("{number}\t{shown}{ellipsis}\n");

            if self.limit != 0 && number - first >= self.limit {
                return format!("{page}[the file goes on at offset {number}]");
            }
            if page.len() + line.len() > max_bytes {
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
