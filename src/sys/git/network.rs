//! Running the git commands that contact a server.

use std::io::{Read, Write};
use std::path::Path;
use std::process::{Child, Command};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use super::config::GitConfig;
use super::failure::GitFailure;
use super::local::spawn;
use super::watchdog::{self, Watchdog};
use crate::base::diagnostic::{Error, Result};
use crate::sys::settings::Settings;

/// How one project reaches git servers: with which git settings, and how long a silence may last.
pub(crate) struct GitNetwork {
    settings: Settings,
    config: GitConfig,
    timeout: Duration,
}

impl GitNetwork {
    /// Reads the git settings of the project in `project_dir`.
    pub(crate) fn new(settings: &Settings, project_dir: &Path) -> Result<Self> {
        let timeout = settings.network_timeout()?;
        let mut config = GitConfig::of_project(settings, project_dir);

        // Only ssh can tell a silent server from a user who is typing, so it gets the timeout too,
        // unless the user chose a program that may not know these options. `GIT_SSH_COMMAND` wins
        // over this setting by itself.
        if !config.has("core.sshcommand") && settings.var("GIT_SSH").is_none() {
            let seconds = timeout.as_secs();
            let ssh = format!("ssh -o ConnectTimeout={seconds} -o ServerAliveInterval={seconds}");
            config.set("core.sshcommand", &ssh);
        }

        Ok(Self {
            settings: settings.clone(),
            config,
            timeout,
        })
    }

    /// Runs `git` with `input` on its stdin, and returns what it printed.
    ///
    /// `git_dir` is where it puts what it receives. While that grows, the server counts as alive.
    pub(crate) fn run(
        &self,
        git: &mut Command,
        git_dir: &Path,
        input: &str,
    ) -> Result<String, GitFailure> {
        let seconds = self.timeout.as_secs().to_string();
        self.config.apply(git, &self.settings);
        git.envs(watchdog::TRACING)
            .env("GIT_HTTP_LOW_SPEED_LIMIT", "1")
            .env("GIT_HTTP_LOW_SPEED_TIME", seconds);
        let mut child = spawn(git)?;
        let stdout = communicate(&mut child, input.to_owned());

        let watchdog = Watchdog {
            timeout: self.timeout,
            may_prompt: self.settings.interactive || self.settings.var("SSH_ASKPASS").is_some(),
            git_dir,
        };
        let Some(stderr) = watchdog.watch(&mut child) else {
            return Err(GitFailure::Stalled);
        };
        if !child.wait().map_err(Error::from)?.success() {
            return Err(GitFailure::from_stderr(&stderr));
        }

        let printed = stdout.join().expect("reading does not panic");
        Ok(String::from_utf8_lossy(&printed.map_err(Error::from)?).into_owned())
    }
}

/// Starts a thread that writes `input` to `git`, and then reads its stdout to the end.
fn communicate(git: &mut Child, input: String) -> JoinHandle<std::io::Result<Vec<u8>>> {
    let mut stdin = git.stdin.take().expect("it was piped");
    let mut stdout = git.stdout.take().expect("it was piped");
    thread::spawn(move || {
        // If git has already gone, its exit status says why.
        drop(stdin.write_all(input.as_bytes()));
        drop(stdin);

        let mut bytes = Vec::new();
        stdout.read_to_end(&mut bytes)?;
        Ok(bytes)
    })
}
