//! `Glob`.

use std::path::PathBuf;

use serde::Deserialize;

use super::walk::{DEFAULT_RESULTS, Search, compile_glob, page};
use crate::base::diagnostic::Result;
use crate::runtime::workspace::Workspace;
use crate::sys::fs::canonicalize_lenient;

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

    /// Lists the files that match.
    pub(crate) async fn run(self, search: Search) -> Result<String> {
        search.run(move |search| self.list(search)).await
    }

    fn list(&self, search: &Search) -> Result<String> {
        let glob = match self.split_pattern() {
            ("", whole) => compile_glob(whole)?,
            (_, rest) => compile_glob(&format!("./{rest}"))?,
        };

        let base = self.base(search.workspace());
        let mut matches = Vec::new();
        if base.exists() {
            for path in search.files(&base, None)? {
                if glob.is_match(path.strip_prefix(&base).unwrap_or(&path)) {
                    matches.push(search.show(&path));
                }
            }
        }
        Ok(page(&matches, 0, DEFAULT_RESULTS))
    }

    /// Returns the directories before the pattern's first wildcard, and the rest of it.
    fn split_pattern(&self) -> (&str, &str) {
        let wildcard = self.pattern.find(['*', '?', '[', '{']);
        let before = &self.pattern[..wildcard.unwrap_or(self.pattern.len())];
        let fixed_length = before.rfind('/').map_or(0, |slash| slash + 1);
        self.pattern.split_at(fixed_length)
    }
}
