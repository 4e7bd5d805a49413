//! Which files tools may use without approval, and which they may never change without it.

use std::path::{Path, PathBuf};

use super::current_dir::CurrentDir;
use super::environment::ShellEnvironment;
use super::isolation::Isolation;
use super::protected::ProtectedPaths;
use super::sensitive::is_sensitive;
use crate::base::path::expand_user_path;
use crate::base::text::one_line;
use crate::sys::fs::{canonicalize_lenient, file_name};

/// Directories that are protected wherever they are in the workspace.
const PROTECTED_NAMES: [&str; 2] = [".claude", ".git"];

const MAX_SHOWN_PATH: usize = 200;

/// The directories that decide what needs approval. All have their links resolved.
#[derive(Clone)]
pub(crate) struct PathPolicy {
    /// The workspace's root, from which patterns start.
    pub(crate) root: PathBuf,
    pub(crate) current_dir: CurrentDir,
    pub(crate) home: PathBuf,
    /// The directories that the user has added to the project, by `additionalDirectories`.
    pub(crate) additional: Vec<PathBuf>,
    /// What may be read besides the root, such as those and installed packages.
    pub(crate) readable: Vec<PathBuf>,
    /// Where agents leave files for each other. It is free to read and write.
    pub(crate) hand_over: PathBuf,
    /// Where packages keep data that no hook or server uses. It is not protected.
    pub(crate) package_data: PathBuf,
    /// What is never changed without approval, in any mode.
    pub(crate) protected: ProtectedPaths,
    pub(crate) environment: ShellEnvironment,
    /// What is out of reach, with or without approval, if the session is isolated.
    pub(crate) isolation: Option<Isolation>,
}

impl PathPolicy {
    /// Returns the directory from which relative paths start, and in which shell lines begin.
    pub(crate) fn start_dir(&self) -> PathBuf {
        self.current_dir.get().unwrap_or_else(|| self.root.clone())
    }

    /// Returns the file that a tool means by `path`.
    pub(crate) fn resolve(&self, path: &str) -> PathBuf {
        self.resolve_from(&self.start_dir(), path)
    }

    /// Returns the file that `path` names for a program whose working directory is `base`.
    pub(super) fn resolve_from(&self, base: &Path, path: &str) -> PathBuf {
        expand_user_path(path, base, &self.home)
    }

    /// Returns whether `path` leads into the workspace.
    pub(super) fn is_in_root(&self, path: &Path) -> bool {
        canonicalize_lenient(path).starts_with(&self.root)
    }

    /// Returns whether `path` leads into the workspace, or into a directory that was added to it.
    pub(crate) fn is_in_project(&self, path: &Path) -> bool {
        let real = canonicalize_lenient(path);
        self.project_directories().any(|dir| real.starts_with(dir))
    }

    /// Returns `path` for a message: from the root, if it is inside.
    pub(super) fn show(&self, path: &Path) -> String {
        let shown = path.strip_prefix(&self.root).unwrap_or(path);
        one_line(&shown.to_string_lossy(), MAX_SHOWN_PATH)
    }

    /// Returns whether `path` leads into the hand-over directory.
    pub(super) fn is_in_hand_over(&self, path: &Path) -> bool {
        canonicalize_lenient(path).starts_with(&self.hand_over)
    }

    /// Returns whether the session's isolation keeps it from reading `path`.
    pub(crate) fn is_out_of_sight(&self, path: &Path) -> bool {
        let isolation = self.isolation.as_ref();
        isolation.is_some_and(|isolation| !isolation.shows(path))
    }

    /// Returns whether the session's isolation keeps it from changing `path`.
    pub(super) fn is_out_of_reach(&self, path: &Path) -> bool {
        if self.isolation.is_none() {
            return false;
        }
        let real = canonicalize_lenient(path);
        let own = [&self.root, &self.hand_over, &self.package_data];
        !own.iter().any(|dir| real.starts_with(dir))
    }

    /// Returns whether reading `path` needs no approval.
    pub(super) fn is_readable(&self, path: &Path) -> bool {
        let real = canonicalize_lenient(path);
        let mut directories = [&self.root, &self.hand_over]
            .into_iter()
            .chain(&self.readable);
        directories.any(|dir| real.starts_with(dir))
    }

    /// Returns whether changing `path` always needs approval. Letter case is ignored, as some file
    /// systems ignore it.
    pub(crate) fn is_protected(&self, path: &Path) -> bool {
        let real = canonicalize_lenient(path);
        if real.starts_with(&self.hand_over)
            || real.starts_with(&self.package_data)
            || self.is_state_file(path)
        {
            return false;
        }
        if self.has_protected_name(path) || self.has_protected_name(&real) {
            return true;
        }

        let real = PathBuf::from(real.as_os_str().to_ascii_lowercase());
        self.protected
            .all()
            .iter()
            .any(|protected| real.starts_with(protected.as_os_str().to_ascii_lowercase()))
    }

    /// Returns whether a tool call that names `path` needs approval to change it. A state file that
    /// is there already does, since a guard such as hookify may keep its rules in it.
    pub(super) fn is_guarded(&self, path: &Path) -> bool {
        self.is_protected(path) || (self.is_state_file(path) && path.exists())
    }

    /// Returns whether another program would take commands from the file at `path`.
    pub(super) fn is_sensitive(&self, path: &Path) -> bool {
        if self.is_in_hand_over(path) {
            return false;
        }
        let real = canonicalize_lenient(path);
        [path, &real]
            .into_iter()
            .any(|path| is_sensitive(self.within_project(path).unwrap_or(path)))
    }

    /// Returns the workspace's `.claude`, which may be a link.
    pub(crate) fn client_dir(&self) -> PathBuf {
        self.root.join(".claude")
    }

    /// Returns whether `path` leads to `.claude/NAME.local.md`, where by convention a plugin keeps
    /// its state. No client loads such a file, but for `CLAUDE.local.md`.
    pub(crate) fn is_state_file(&self, path: &Path) -> bool {
        let real = canonicalize_lenient(path);
        let name = file_name(&real).to_ascii_lowercase();
        name.ends_with(".local.md")
            && name != "claude.local.md"
            && real.parent() == Some(&self.client_dir())
            && self.root != self.home
            && !path.is_symlink()
            && !self.protected.all().contains(&real)
    }

    fn project_directories(&self) -> impl Iterator<Item = &PathBuf> {
        [&self.root].into_iter().chain(&self.additional)
    }

    fn within_project<'a>(&self, path: &'a Path) -> Option<&'a Path> {
        self.project_directories()
            .find_map(|dir| path.strip_prefix(dir).ok())
    }

    fn has_protected_name(&self, path: &Path) -> bool {
        let Some(inside) = self.within_project(path) else {
            return false;
        };
        PROTECTED_NAMES
            .iter()
            .any(|name| inside.iter().any(|part| part.eq_ignore_ascii_case(name)))
    }
}
