//! What both searches share: which files they see, and how their results are paged.

use std::collections::BTreeSet;
use std::fmt::Display;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use globset::{GlobBuilder, GlobMatcher};
use ignore::types::{Types, TypesBuilder};
use ignore::{Walk, WalkBuilder};

use crate::base::code::Code;
use crate::base::diagnostic::{Error, Result, bail};
use crate::runtime::permission::PermissionRules;
use crate::runtime::workspace::Workspace;

/// How many results a search gives, unless the call says.
pub(super) const DEFAULT_RESULTS: usize = 250;

/// The files that one agent may search.
pub(crate) struct Search {
    workspace: Arc<Workspace>,
    rules: PermissionRules,
}

impl Search {
    /// Returns a search of `workspace` that skips the files which `rules` keep from being read.
    pub(crate) fn new(workspace: Arc<Workspace>, rules: PermissionRules) -> Self {
        Self { workspace, rules }
    }

    /// Returns the workspace that it searches.
    pub(super) fn workspace(&self) -> &Workspace {
        &self.workspace
    }

    /// Runs `search` on another thread, since a large tree takes a while and other agents go on.
    pub(super) async fn run(
        self,
        search: impl FnOnce(&Self) -> Result<String> + Send + 'static,
    ) -> Result<String> {
        tokio::task::spawn_blocking(move || search(&self))
            .await
            .map_err(|error| Error::caused(Code::ToolFailed, "the search failed", &error))?
    }

    /// Returns the files below `base`, or those of ripgrep's `file_type`.
    ///
    /// Links are not followed, so a search never leaves the directory that was approved.
    pub(super) fn files(&self, base: &Path, file_type: Option<&str>) -> Result<BTreeSet<PathBuf>> {
        if !base.exists() {
            bail!(Code::NotFound, "`{}` does not exist.", base.display());
        }
        let mut types = TypesBuilder::new();
        if let Some(name) = file_type {
            types.add_defaults().select(name);
        }
        let types = types.build().map_err(invalid_input)?;

        // Projects often have git ignore `.claude/`, and skills look for files there all the same.
        let root = self.workspace.root();
        let claude_dir = root.join(".claude");
        let mut walks = Vec::new();
        if base.starts_with(root) && !base.starts_with(&claude_dir) {
            walks.push(walk(base, &types, Ignored::Skip));
        } else {
            walks.push(walk(base, &types, Ignored::Include));
        }
        if claude_dir.starts_with(base) && !claude_dir.is_symlink() {
            walks.push(walk(&claude_dir, &types, Ignored::Include));
        }

        let mut files = BTreeSet::new();
        for entry in walks.into_iter().flatten().flatten() {
            let is_file = entry.file_type().is_some_and(|kind| kind.is_file());
            if is_file && self.rules.may_search(entry.path(), self.workspace.paths()) {
                files.insert(entry.into_path());
            }
        }
        Ok(files)
    }

    /// Returns `path` as a result gives it: from the root, if it is inside.
    pub(super) fn show(&self, path: &Path) -> String {
        let inside = path.strip_prefix(self.workspace.root());
        inside.unwrap_or(path).display().to_string()
    }
}

/// What a walk does with the files that git ignores.
#[derive(PartialEq)]
enum Ignored {
    Skip,
    Include,
}

fn walk(directory: &Path, types: &Types, ignored: Ignored) -> Walk {
    WalkBuilder::new(directory)
        .standard_filters(ignored == Ignored::Skip)
        .hidden(false)
        .git_global(false)
        .types(types.clone())
        .filter_entry(|entry| entry.file_name() != ".git")
        .build()
}

/// Compiles a glob. One with no `/` matches a file's name at any depth.
pub(super) fn compile_glob(pattern: &str) -> Result<GlobMatcher> {
    let pattern = if pattern.contains('/') {
        pattern.trim_start_matches("./").to_owned()
    } else {
        format!("**/{pattern}")
    };
    let glob = GlobBuilder::new(&pattern).literal_separator(true).build();
    Ok(glob.map_err(invalid_input)?.compile_matcher())
}

/// Returns at most `limit` of `results` from `offset` on, and says if more follow.
pub(super) fn page(results: &[String], offset: usize, limit: usize) -> String {
    let rest = results.get(offset..).unwrap_or_default();
    if rest.is_empty() {
        "No matches.".to_owned()
    } else if rest.len() > limit {
        rest[..limit].join("\n") + "\n[truncated: there are more]"
    } else {
        rest.join("\n")
    }
}

/// Returns the error for a pattern or a file type that a library could not read.
pub(super) fn invalid_input(cause: impl Display) -> Error {
    Error::new(Code::ToolFailed, cause.to_string())
}
