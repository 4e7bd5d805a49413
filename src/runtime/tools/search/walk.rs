//! What both searches share: which files they see, and how their results are paged.

use std::collections::BTreeSet;
use std::fmt::Display;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

use ignore::overrides::{Override, OverrideBuilder};
use ignore::types::{Types, TypesBuilder};
use ignore::{Walk, WalkBuilder};

use crate::base::code::Code;
use crate::base::diagnostic::{Error, Result, bail};
use crate::runtime::permission::PermissionRules;
use crate::runtime::workspace::Workspace;

/// The directories of version control, which no search enters.
const VCS_DIRS: [&str; 6] = [".git", ".svn", ".hg", ".bzr", ".jj", ".sl"];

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

    /// Returns the files below `base` that pass `filter`, in the order of their paths.
    ///
    /// Links are not followed, so a search never leaves the directory that was approved.
    pub(super) fn files(&self, base: &Path, filter: &FileFilter) -> Result<Vec<PathBuf>> {
        if !base.exists() {
            bail!(Code::NotFound, "`{}` does not exist.", base.display());
        }

        // Projects often have git ignore `.claude/`, and skills look for files there all the same.
        let root = self.workspace.root();
        let claude_dir = root.join(".claude");
        let mut ignored = filter.ignored;
        if !base.starts_with(root) || base.starts_with(&claude_dir) {
            ignored = Ignored::Include;
        }
        let mut walks = vec![filter.walk(base, ignored)];
        if ignored == Ignored::Skip
            && claude_dir.starts_with(base)
            && !claude_dir.is_symlink()
            && !filter.globs.matched(&claude_dir, true).is_ignore()
        {
            walks.push(filter.walk(&claude_dir, Ignored::Include));
        }

        let mut files = BTreeSet::new();
        for entry in walks.into_iter().flatten().flatten() {
            let is_file = entry.file_type().is_some_and(|kind| kind.is_file());
            let policy = self.workspace.paths();
            if is_file
                && self.rules.may_search(entry.path(), policy)
                && !policy.is_out_of_sight(entry.path())
            {
                files.insert(entry.into_path());
            }
        }
        Ok(Vec::from_iter(files))
    }

    /// Returns `path` as a result gives it: from the current directory, if it is inside.
    pub(super) fn show(&self, path: &Path) -> String {
        let inside = path.strip_prefix(self.workspace.current_dir());
        inside.unwrap_or(path).display().to_string()
    }
}

/// What a walk does with the files that git ignores.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Ignored {
    Skip,
    Include,
}

/// Which files of a directory a search is about.
pub(super) struct FileFilter {
    globs: Override,
    types: Types,
    ignored: Ignored,
}

impl FileFilter {
    /// Returns what ripgrep's `--glob` and `--type` select below `base`.
    ///
    /// A glob with no `/` matches a name at any depth, and one that starts with `!` leaves out.
    pub(super) fn new(
        base: &Path,
        globs: &[&str],
        file_type: Option<&str>,
        ignored: Ignored,
    ) -> Result<Self> {
        let mut overrides = OverrideBuilder::new(base);
        for glob in globs {
            let anchored = glob.strip_prefix("./").map(|rest| format!("/{rest}"));
            overrides
                .add(anchored.as_deref().unwrap_or(glob))
                .map_err(invalid_input)?;
        }
        let mut types = TypesBuilder::new();
        if let Some(name) = file_type {
            types.add_defaults().select(name);
        }

        Ok(Self {
            globs: overrides.build().map_err(invalid_input)?,
            types: types.build().map_err(invalid_input)?,
            ignored,
        })
    }

    fn walk(&self, directory: &Path, ignored: Ignored) -> Walk {
        WalkBuilder::new(directory)
            .standard_filters(ignored == Ignored::Skip)
            .hidden(false)
            .git_global(false)
            .overrides(self.globs.clone())
            .types(self.types.clone())
            .filter_entry(|entry| !VCS_DIRS.iter().any(|name| entry.file_name() == *name))
            .build()
    }
}

/// Returns when `path` was last changed, if the system says.
pub(super) fn modified(path: &Path) -> Option<SystemTime> {
    path.metadata().ok()?.modified().ok()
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
