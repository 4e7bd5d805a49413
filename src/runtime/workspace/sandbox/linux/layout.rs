//! What a workspace holds that a sandboxed command must not change, found afresh before commands
//! start.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::git::{hooks, marker, nested, submodules};
use super::protect::{IfAbsent, Protection};
use crate::runtime::workspace::repository::{GitControls, LocalRepository};
use crate::runtime::workspace::sandbox::context::SandboxContext;

/// The repositories and protected paths of a workspace.
pub(super) struct SandboxLayout {
    pub(super) protection: Protection,
    /// The git directories that commands use through a mirror.
    pub(super) git_dirs: BTreeSet<PathBuf>,
    /// The markers of the user's repositories, and the directories that cannot be searched for any.
    pub(super) existing: BTreeSet<PathBuf>,
    repositories: Vec<LocalRepository>,
}

impl SandboxLayout {
    /// Surveys the workspace, and puts placeholders where they are needed. The repositories whose
    /// markers are in `made` belong to the sandbox, unless the user's git would enter them.
    pub(super) fn survey(context: &SandboxContext, made: &BTreeSet<PathBuf>) -> Self {
        let root = context.directory.root();
        let mut layout = Self {
            protection: Protection::new(root),
            git_dirs: BTreeSet::new(),
            existing: BTreeSet::new(),
            repositories: Vec::new(),
        };
        // Most of this directory is ordinary, and a placeholder would keep a command from making it.
        let github = root.join(".github");
        let has_github = github.symlink_metadata().is_ok();
        for path in context.directory.protected_paths() {
            if path.starts_with(&github) && !has_github {
                continue;
            }
            layout.protection.protect(&path, if_absent(&path, root));
        }

        layout.existing = nested::scan(root);
        layout.existing.retain(|marker| {
            let is_made = made.contains(marker) && is_harmless(marker, context);
            !is_made && !marker::is_stop(marker)
        });
        layout.existing.insert(root.join(".git"));
        layout.find_repositories(context);
        layout.protect_git(context);
        layout
    }

    /// Finds the workspace's repository, those nested in it, and the submodules of each.
    fn find_repositories(&mut self, context: &SandboxContext) {
        let root = context.directory.root();
        let mut pending = BTreeSet::new();
        for marker in &self.existing {
            if marker.ends_with(".git") {
                pending.extend(marker.parent().map(Path::to_owned));
            }
        }

        // The root comes first, as every other path starts with it.
        while let Some(directory) = pending.pop_first() {
            if directory != root && self.protection.covers(&directory) {
                continue;
            }
            let Some(repository) = LocalRepository::find(&directory, &context.launcher) else {
                continue;
            };
            let mut known = self.repositories.iter();
            if known.any(|known| known.git_dir == repository.git_dir) {
                continue;
            }

            for git_dir in [&repository.common_dir, &repository.git_dir] {
                // A nested `.git` file must not make a directory elsewhere on the machine writable.
                if directory == root || self.is_within_reach(git_dir, root) {
                    self.git_dirs.insert(git_dir.clone());
                }
            }
            pending.extend(self.add_submodules(&repository, context));
            self.repositories.push(repository);
        }
    }

    /// Returns whether `git_dir` is in the workspace, or in a git directory that is already
    /// mirrored.
    fn is_within_reach(&self, git_dir: &Path, root: &Path) -> bool {
        git_dir.starts_with(root) || self.git_dirs.iter().any(|known| git_dir.starts_with(known))
    }

    /// Takes in the submodules of `repository` that the scan did not find, and returns those that
    /// are checked out.
    fn add_submodules(
        &mut self,
        repository: &LocalRepository,
        context: &SandboxContext,
    ) -> Vec<PathBuf> {
        let mut checked_out = Vec::new();
        for submodule in submodules(repository, &context.launcher) {
            let marker = submodule.join(".git");
            if !submodule.starts_with(context.directory.root()) || self.existing.contains(&marker) {
                continue;
            }
            if marker.is_dir() || (marker.is_file() && !marker::is_stop(&marker)) {
                self.existing.insert(marker);
                checked_out.push(submodule);
            } else {
                // Git would enter a repository that a command made there.
                self.protection.protect(&submodule, IfAbsent::Directory);
            }
        }
        checked_out
    }

    fn protect_git(&mut self, context: &SandboxContext) {
        for path in &self.git_dirs {
            self.protection.protect(path, IfAbsent::Directory);
        }
        for marker in &self.existing {
            self.protection
                .protect(nested::extent(marker), IfAbsent::Directory);
        }

        let mut repositories: Vec<_> = self.repositories.iter().map(Some).collect();
        if repositories.is_empty() {
            repositories.push(None);
        }
        for repository in repositories {
            let controls =
                GitControls::of(repository, context.directory.settings(), &context.launcher);
            for hooks in &controls.hooks {
                self.protection.protect(hooks, IfAbsent::Directory);
            }
            for config in &controls.configs {
                self.protection.protect(config, IfAbsent::File);
            }
        }
    }

    /// Returns the placeholders in the work trees of the repository at `common_dir`, each from the
    /// top of its tree.
    pub(super) fn placeholders_in(&self, common_dir: &Path) -> Vec<&Path> {
        let mut paths = Vec::new();
        for repository in &self.repositories {
            if repository.common_dir != common_dir {
                continue;
            }
            for placeholder in &self.protection.placeholders {
                paths.extend(placeholder.path().strip_prefix(&repository.work_tree));
            }
        }
        paths
    }
}

/// Returns whether a repository or a work tree that a command made is still harmless.
fn is_harmless(marker: &Path, context: &SandboxContext) -> bool {
    nested::is_harmless(marker, &context.launcher)
        || hooks::adds_none(marker, &context.directory, &context.launcher)
}

/// Only a hidden path gets a placeholder. A visible one would show in each `ls` and `*.json`, and
/// would stop skillpm itself.
fn if_absent(path: &Path, root: &Path) -> IfAbsent {
    if let Ok(inside) = path.strip_prefix(root)
        && inside.as_os_str().as_encoded_bytes().starts_with(b".")
    {
        IfAbsent::Directory
    } else {
        IfAbsent::Undo
    }
}
