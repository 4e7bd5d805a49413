//! `Glob`.

use std::path::PathBuf;

use serde::Deserialize;

use super::walk::{FileFilter, Ignored, Search, modified, page};
use crate::base::code::Code;
use crate::base::diagnostic::{Result, bail};
use crate::runtime::workspace::Workspace;
use crate::sys::fs::canonicalize_lenient;

const MAX_RESULTS: usize = 500;

/// The input of `Glob`.
#[derive(Default, Deserialize)]
#[serde(default)]
pub(crate) struct GlobInput {
    pattern: String,
    /// The directory from which the pattern starts, if that is not the root.
    path: String,
}

impl GlobInput {
    /// Returns the directory that it searches, which takes in the start of the pattern.
    pub(crate) fn base(&self, workspace: &Workspace) -> PathBuf {
        let (fixed, _) = self.split_pattern();
        let base = if self.pattern.starts_with("~/") {
            workspace.resolve(fixed)
        } else {
            workspace.resolve(&self.path).join(fixed)
        };
        canonicalize_lenient(&base)
    }

    /// Lists the files that match, oldest first.
    pub(crate) async fn run(self, search: Search) -> Result<String> {
        search.run(move |search| self.list(search)).await
    }

    fn list(&self, search: &Search) -> Result<String> {
        if !search.workspace().resolve(&self.path).is_dir() {
            bail!(Code::NotFound, "`{}` is not a folder.", self.path);
        }
        let glob = match self.split_pattern() {
            ("", whole) => whole.to_owned(),
            (_, rest) => format!("/{rest}"),
        };
        let base = self.base(search.workspace());
        let filter = FileFilter::new(&base, &[&glob], None, Ignored::Include)?;

        let mut files = Vec::new();
        if base.is_dir() {
            files = search.files(&base, &filter)?;
        }
        files.sort_by_cached_key(|path| modified(path));
        let shown: Vec<_> = files.iter().map(|path| search.show(path)).collect();
        Ok(page(&shown, 0, MAX_RESULTS))
    }

    /// Returns the directories before the pattern's first wildcard, and the rest of it.
    fn split_pattern(&self) -> (&str, &str) {
        let wildcard = self.pattern.find(['*', '?', '[', '{']);
        let before = &self.pattern[..wildcard.unwrap_or(self.pattern.len())];
        let fixed_length = before.rfind('/').map_or(0, |slash| slash + 1);
        self.pattern.split_at(fixed_length)
    }
}
