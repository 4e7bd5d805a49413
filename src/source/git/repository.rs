//! Where a fetched commit is on disk: in the cache, or in a temporary directory for this command.

use std::path::{Path, PathBuf};
use std::process::Command;

use tempfile::TempDir;

use crate::formats::lockfile::Commit;
use crate::sys::settings::Settings;
use crate::sys::{cache, git};

/// A commit that was just fetched, in a bare repository that is not in the cache yet.
pub(super) struct StagedCommit {
    pub(super) dir: TempDir,
    pub(super) commit: Commit,
}

/// A bare repository that holds one commit.
pub(in crate::source) struct BareRepository {
    pub(in crate::source) commit: Commit,
    /// The directory that the cache has for this commit.
    cache_path: PathBuf,
    residence: Residence,
}

/// Where a repository is while this command reads it.
enum Residence {
    Cache,
    /// The cache cannot be written, so the repository goes when the command ends.
    Temporary(TempDir),
    /// It takes the place of a damaged one when it is dropped. Until then, no other process that is
    /// repairing the cache can take it away from us.
    Replacement(TempDir),
}

impl BareRepository {
    /// Returns the repository at `cache_path`, which may turn out to be damaged.
    pub(super) fn cached(commit: Commit, cache_path: PathBuf) -> Self {
        Self {
            commit,
            cache_path,
            residence: Residence::Cache,
        }
    }

    /// Moves a new repository to `cache_path`, if the cache can be written.
    pub(super) fn add_to_cache(staged: StagedCommit, cache_path: PathBuf) -> Self {
        if !cache_path.is_dir() {
            drop(std::fs::remove_file(&cache_path));
        }
        let is_moved = std::fs::rename(staged.dir.path(), &cache_path).is_ok();
        // The cache may have got this commit by another name, or from another process.
        if is_moved || cache_path.is_dir() {
            return Self::cached(staged.commit, cache_path);
        }
        Self {
            commit: staged.commit,
            cache_path,
            residence: Residence::Temporary(staged.dir),
        }
    }

    /// Returns a new repository that takes over `cache_path` once we are done with it.
    pub(super) fn replacement(staged: StagedCommit, cache_path: PathBuf) -> Self {
        Self {
            commit: staged.commit,
            cache_path,
            residence: Residence::Replacement(staged.dir),
        }
    }

    /// Returns the directory that the repository is in now.
    pub(super) fn dir(&self) -> &Path {
        match &self.residence {
            Residence::Cache => &self.cache_path,
            Residence::Temporary(dir) | Residence::Replacement(dir) => dir.path(),
        }
    }
}

impl Drop for BareRepository {
    fn drop(&mut self) {
        if let Residence::Replacement(dir) = &self.residence {
            // If either step fails, the next command finds no usable repository, and fetches again.
            drop(cache::remove(&self.cache_path));
            drop(std::fs::rename(dir.path(), &self.cache_path));
        }
    }
}

/// Returns a `git` command to be run on the bare repository in `git_dir`.
pub(super) fn bare_git(settings: &Settings, git_dir: &Path) -> Command {
    let mut command = git::command(settings, git_dir);
    command.args(["--git-dir=.", "--no-replace-objects"]);
    command
}
