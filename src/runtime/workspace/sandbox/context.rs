//! What a sandbox is built around.

use std::path::PathBuf;

use tokio::process::Command;

use crate::runtime::events::EventSink;
use crate::runtime::permission::PathPolicy;
use crate::runtime::workspace::directory::WorkDir;
use crate::runtime::workspace::launcher::Launcher;

/// The parts of a workspace that its sandbox needs.
#[derive(Clone)]
#[cfg_attr(
    not(target_os = "linux"),
    allow(dead_code, reason = "there is no sandbox to build")
)]
pub(crate) struct SandboxContext {
    pub(crate) directory: WorkDir,
    pub(crate) paths: PathPolicy,
    pub(crate) launcher: Launcher,
    /// The folders that the user has made writable, with their links resolved.
    pub(crate) writable: Vec<PathBuf>,
    /// The session's own directory, with its links resolved.
    pub(crate) session_dir: PathBuf,
    /// Where the files that the sandbox takes out of the workspace are kept.
    pub(crate) set_aside: PathBuf,
    pub(crate) events: EventSink,
}

/// Tells `bash` to run `line`, with nothing that waits for a terminal.
pub(super) fn with_line(mut bash: Command, line: &str) -> Command {
    bash.args(["-c", "--", include_str!("shell.sh"), "bash", line])
        .env("GIT_EDITOR", "true")
        .env("GIT_PAGER", "cat")
        .env("PAGER", "cat")
        .env("GIT_TERMINAL_PROMPT", "0");
    bash
}
