//! `Write`.

use std::path::PathBuf;

use serde::Deserialize;

use super::marked_lines;
use super::seen::SeenFiles;
use super::text_file::TextFile;
use crate::base::code::Code;
use crate::base::diagnostic::{Result, bail};
use crate::runtime::workspace::Workspace;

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
    pub(crate) fn diff(&self) -> String {
        marked_lines('+', &self.content)
    }

    /// Creates or replaces the file, unless that would lose a change which the agent has not seen.
    pub(crate) fn run(&self, workspace: &Workspace, seen: &SeenFiles) -> Result<String> {
        let name = &self.file_path;
        let path = self.path(workspace);
        let file = TextFile::open(&path, name, workspace)?;
        if workspace.file_to_read(&path).exists() && seen.is_stale(&path, &file.bytes) {
            bail!(
                Code::ToolFailed,
                "`{name}` has changed since you read it. Read it again first."
            );
        }

        file.replace(&self.content, workspace)?;
        seen.forget(&path);
        Ok(format!("Wrote {name}."))
    }
}
