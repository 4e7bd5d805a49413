//! Where tools work: a directory, the policy on paths around it, and the processes that run there.
//!
//! A workspace is apart from the project whose configuration a session uses. They are usually the
//! same directory, but nothing here or above may count on that.

mod background;
mod blocking;
mod directory;
mod environment;
mod launcher;
mod paths;
mod process;
mod repository;
mod sandbox;
mod shell;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;
use std::fs::File;
use std::path::{Path, PathBuf};
use std::time::Duration;

pub(crate) use self::background::BackgroundCommands;
pub(crate) use self::directory::WorkDir;
use self::environment::Environment;
use self::launcher::Launcher;
pub(crate) use self::process::{ProcessExit, ProcessGroup, ProcessOutput};
pub(crate) use self::sandbox::recover;
use self::sandbox::{Sandbox, SandboxContext};
pub(crate) use self::shell::UNDECODED_NOTE;
use self::shell::{ShellOutput, ShellProcess};
use super::events::EventSink;
use super::permission::PathPolicy;
use crate::base::diagnostic::Result;
use crate::model::Redactor;
use crate::project::Project;
use crate::project::change::Checkout;
use crate::sys::config::Sandboxing;
use crate::sys::fs::canonicalize_lenient;
use crate::sys::settings::Settings;

/// What a [`Workspace`] is made from.
pub(crate) struct WorkspaceSetup<'a> {
    pub(crate) directory: WorkDir,
    /// The project whose definitions tools may read, and whose settings they must not change.
    pub(crate) configuration: &'a Project,
    /// The session's own directory, which is outside the workspace.
    pub(crate) session_dir: &'a Path,
    /// The run's own choice of sandbox, if it has one.
    pub(crate) sandboxing: Option<Sandboxing>,
    /// What Claude Code's settings and the session add to the user's variables.
    pub(crate) variables: BTreeMap<String, String>,
    /// The directories that those settings add to it, as they are written.
    pub(crate) additional_directories: Vec<String>,
    pub(crate) events: EventSink,
}

/// The place in which a session's tools, hooks and servers work.
pub(crate) struct Workspace {
    directory: WorkDir,
    paths: PathPolicy,
    launcher: Launcher,
    environment: Environment,
    sandbox: Sandbox,
    logs: PathBuf,
}

impl Workspace {
    /// Surveys the directory. The sandbox is set up only when the first command needs it.
    pub(crate) fn new(setup: WorkspaceSetup) -> Self {
        let directory = setup.directory;
        let launcher = Launcher::new(&directory);
        let session_dir = canonicalize_lenient(setup.session_dir);
        let paths = paths::policy(
            &directory,
            setup.configuration,
            &session_dir,
            &setup.additional_directories,
            &setup.variables,
            &launcher,
        );

        let context = SandboxContext {
            directory: directory.clone(),
            paths: paths.clone(),
            launcher: launcher.clone(),
            writable: paths::writable_folders(&directory),
            set_aside: setup.session_dir.join("set-aside"),
            session_dir: session_dir.clone(),
            events: setup.events,
        };
        Self {
            sandbox: Sandbox::new(setup.sandboxing, context),
            environment: Environment::new(setup.variables, session_dir.join("env")),
            logs: session_dir.join(paths::LOGS),
            directory,
            paths,
            launcher,
        }
    }

    /// Returns its top directory.
    pub(crate) fn root(&self) -> &Path {
        self.directory.root()
    }

    /// Returns it as a git checkout, whose programs are given no key and are not looked for in it.
    pub(crate) fn checkout(&self) -> Checkout {
        Checkout::new(self.root(), self.launcher.system_settings())
    }

    /// Returns the directory below which tools may write packages' data.
    pub(crate) fn package_data(&self) -> &Path {
        &self.paths.package_data
    }

    /// Returns the working directory of its tools, which is the root until a `cd`.
    pub(crate) fn current_dir(&self) -> PathBuf {
        self.paths.start_dir()
    }

    /// Returns what is added to the environment of its shell commands.
    pub(crate) fn environment(&self) -> &Environment {
        &self.environment
    }

    /// Returns the value that its processes get for the variable `name`.
    pub(crate) fn variable(&self, name: &str) -> Option<&str> {
        match self.environment.variables().get(name) {
            Some(value) => Some(value),
            None => self.settings().var(name),
        }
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

    /// Returns the file to read for `path`. In `/tmp`, that is the one that a command would see.
    pub(crate) fn file_to_read(&self, path: &Path) -> PathBuf {
        self.sandbox
            .own_file(path)
            .unwrap_or_else(|| path.to_owned())
    }

    /// Finds the protected paths and those that the sandbox shares. That is slow, so it waits until
    /// a model is about to change files, and anything that lets it do so must call this first.
    pub(crate) fn settle_paths(&self) {
        self.paths.protected.find_now();
        self.sandbox.settle_tmp();
    }

    /// Creates or replaces the file at `path`. One in `/tmp` is given to commands too.
    pub(crate) fn write_file(&self, path: &Path, bytes: &[u8]) -> Result<()> {
        self.settle_paths();
        self.sandbox.write_file(path, bytes)
    }

    /// Returns `path` as the user should see it.
    pub(crate) fn show(&self, path: &Path) -> String {
        self.directory.show(path)
    }

    /// Returns a command that runs `program` outside the sandbox, and is given no key.
    ///
    /// It starts at the root. After a `cd`, a hook's relative path could lead to the model's file.
    pub(crate) fn command(&self, program: &str) -> tokio::process::Command {
        let mut command = self.launcher.command(program);
        command.envs(self.environment.variables());
        command
    }

    /// Fails if a sandbox is required and does not work.
    pub(crate) async fn check_sandbox(&self) -> Result<()> {
        self.sandbox.check().await
    }

    /// Runs a shell line in the current directory, and returns what it printed. If the line fails,
    /// the error says how, and has the output.
    pub(crate) async fn run_shell(&self, line: &str, timeout: Duration) -> Result<String> {
        let output = self.run_shell_in(line, self.current_dir(), timeout).await?;
        output.into_result()
    }

    /// Runs a shell line in `directory`, in the sandbox if there is one.
    pub(crate) async fn run_shell_in(
        &self,
        line: &str,
        directory: PathBuf,
        timeout: Duration,
    ) -> Result<ShellOutput> {
        let process = self.start_shell(line, &directory).await?;
        process.finish(timeout).await
    }

    /// Goes on in the directory in which the command of `output` ended. If that is outside, it goes
    /// back to the root, and adds a note to `output`.
    pub(crate) fn adopt_final_directory(&self, output: &mut ShellOutput) {
        let Some(ended_in) = &output.directory else {
            return;
        };
        let mut directory = canonicalize_lenient(ended_in);
        if !self.paths.is_in_project(&directory) {
            directory = self.root().to_owned();
            let note = format!("[the next command starts in {} again]", directory.display());
            output.notes.push(note);
        }
        self.paths.current_dir.set(directory);
    }

    async fn start_shell(&self, line: &str, directory: &Path) -> Result<ShellProcess> {
        self.settle_paths();
        let (group, confinement) = self.sandbox.start(line, directory).await?;
        Ok(ShellProcess {
            group,
            confinement,
            environment: self.environment.shell_code(),
            redactor: self.redactor().clone(),
        })
    }

    /// Makes a file for a background command's output, which tools may read and not write.
    fn create_log(&self) -> Result<(File, PathBuf)> {
        fs_err::create_dir_all(&self.logs)?;
        let log = tempfile::Builder::new()
            .prefix("task")
            .suffix(".output")
            .tempfile_in(&self.logs)?;
        Ok(log.keep().map_err(|failure| failure.error)?)
    }
}
