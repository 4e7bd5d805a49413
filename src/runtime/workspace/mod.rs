//! Where tools work: a directory, the policy on paths around it, and the processes that run there.
//!
//! A workspace is apart from the project whose configuration a session uses. They are usually the
//! same directory, but nothing here or above may count on that.

mod blocking;
mod directory;
mod launcher;
mod paths;
mod process;
mod repository;
mod sandbox;
#[cfg(test)]
mod tests;

use std::path::{Path, PathBuf};
use std::time::Duration;

pub(crate) use self::directory::WorkDir;
use self::launcher::Launcher;
pub(crate) use self::process::{ProcessExit, ProcessGroup, ProcessOutput};
pub(crate) use self::sandbox::recover;
use self::sandbox::{Sandbox, SandboxContext};
use super::events::EventSink;
use super::permission::PathPolicy;
use crate::base::code::Code;
use crate::base::diagnostic::{Result, bail};
use crate::model::Redactor;
use crate::project::Project;
use crate::sys::config::Sandboxing;
use crate::sys::settings::Settings;

/// Follows text in which some bytes could not be decoded, so that none is replaced in silence.
pub(crate) const UNDECODED_NOTE: &str = "[some bytes could not be decoded, and are shown as �]";

/// What a [`Workspace`] is made from.
pub(crate) struct WorkspaceSetup<'a> {
    pub(crate) directory: WorkDir,
    /// The project whose definitions tools may read, and whose settings they must not change.
    pub(crate) configuration: &'a Project,
    /// The session's own directory, which is outside the workspace.
    pub(crate) session_dir: &'a Path,
    /// The run's own choice of sandbox, if it has one.
    pub(crate) sandboxing: Option<Sandboxing>,
    pub(crate) events: EventSink,
}

/// The place in which a session's tools, hooks and servers work.
pub(crate) struct Workspace {
    directory: WorkDir,
    paths: PathPolicy,
    launcher: Launcher,
    sandbox: Sandbox,
}

impl Workspace {
    /// Surveys the directory. The sandbox is set up only when the first command needs it.
    pub(crate) fn new(setup: WorkspaceSetup) -> Self {
        let directory = setup.directory;
        let launcher = Launcher::new(&directory);
        let hand_over = setup.session_dir.join("hand-over");
        let paths = paths::policy(&directory, setup.configuration, &hand_over, &launcher);

        let context = SandboxContext {
            directory: directory.clone(),
            paths: paths.clone(),
            launcher: launcher.clone(),
            set_aside: setup.session_dir.join("set-aside"),
            events: setup.events,
        };
        Self {
            sandbox: Sandbox::new(setup.sandboxing, context),
            directory,
            paths,
            launcher,
        }
    }

    /// Returns the working directory of its tools and processes.
    pub(crate) fn root(&self) -> &Path {
        self.directory.root()
    }

    /// Returns which paths tools may use without approval.
    pub(crate) fn paths(&self) -> &PathPolicy {
        &self.paths
    }

    /// Returns the settings of the user for whom it works.
    pub(crate) fn settings(&self) -> &Settings {
        self.directory.settings()
    }

    /// Returns the redactor for that user's keys.
    pub(crate) fn redactor(&self) -> &Redactor {
        self.launcher.redactor()
    }

    /// Returns the file that a tool means by `path`.
    pub(crate) fn resolve(&self, path: &str) -> PathBuf {
        self.paths.resolve(path)
    }

    /// Returns `path` as the user should see it.
    pub(crate) fn show(&self, path: &Path) -> String {
        self.directory.show(path)
    }

    /// Returns a command that runs `program` here, outside the sandbox, and is given no key.
    pub(crate) fn command(&self, program: &str) -> tokio::process::Command {
        self.launcher.command(program)
    }

    /// Fails if a sandbox is required and does not work.
    pub(crate) async fn check_sandbox(&self) -> Result<()> {
        self.sandbox.check().await
    }

    /// Runs a shell line, in the sandbox if there is one, and returns what it printed. If the line
    /// fails, the error says how, and has the output.
    pub(crate) async fn run_shell(&self, line: &str, timeout: Duration) -> Result<String> {
        let process = self.sandbox.run(line, timeout).await?;
        let mut output = process.stdout + &process.stderr;
        if process.has_undecoded_bytes {
            output = format!("{}\n{UNDECODED_NOTE}", output.trim_end());
        }

        match process.exit {
            ProcessExit::Code(0) => Ok(output),
            ProcessExit::Code(code) => bail!(Code::ToolFailed, "Exit code {code}.\n{output}"),
            ProcessExit::Signal => bail!(Code::ToolFailed, "Killed by a signal.\n{output}"),
            ProcessExit::TimedOut => {
                let seconds = timeout.as_secs_f32();
                bail!(
                    Code::ToolFailed,
                    "Timed out after {seconds:.1} s.\n{output}"
                )
            }
        }
    }
}
