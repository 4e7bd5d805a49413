//! What a shell takes from the user's environment that decides which program a line runs, and where.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Arc;

/// Makes a command for the user's own git in a directory.
pub(crate) type GitLauncher = Arc<dyn Fn(&Path) -> Command + Send + Sync>;

/// The surroundings in which shell lines run.
#[derive(Clone)]
pub(crate) struct ShellEnvironment {
    /// The entries of `PATH`. One may be relative.
    pub(crate) search_path: Vec<PathBuf>,
    /// Whether `CDPATH` is set, so that `cd` may find a directory elsewhere.
    pub(crate) has_cd_path: bool,
    pub(crate) git: GitLauncher,
}
