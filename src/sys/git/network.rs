//! Running the git commands that contact a server, and telling their failures apart.

use std::io::{Read, Write};
use std::path::Path;
use std::process::Command;
use std::thread;
use std::time::Duration;

use super::config::Config;
use super::watchdog::{self, Watchdog};
use crate::base::code::Code;
use crate::base::diagnostic::{Error, Result};
use crate::sys::settings::Settings;

/// Why a command that contacts a server failed.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Cause {
    /// The server did not answer in time.
    Stalled,
    NeedsLogin,
    NoSuchRef,
    /// The server cannot leave out the history.
    NoShallow,
    /// One side names objects by SHA-1, and the other by SHA-256.
    OtherHash,
    /// This git lacks an option that we use.
    OldGit,
    Other,
}

/// What git, curl and ssh print for each cause. The first that is found counts.
const SIGNS: [(&str, Cause); 13] = [
    ("Operation too slow", Cause::Stalled),
    ("timed out", Cause::Stalled),
    ("could not read Username", Cause::NeedsLogin),
    ("could not read Password", Cause::NeedsLogin),
    ("Authentication failed", Cause::NeedsLogin),
    ("Permission denied (", Cause::NeedsLogin),
    ("Permission denied,", Cause::NeedsLogin),
    ("mismatched algorithms", Cause::OtherHash),
    ("object format", Cause::OtherHash),
    ("couldn't find remote ref", Cause::NoSuchRef),
    ("support shallow", Cause::NoShallow),
    ("unknown option", Cause::OldGit),
    ("usage: git fetch", Cause::OldGit),
];

/// A failed command: what to tell the user, and the cause that decides what to try next.
#[derive(Clone)]
pub(crate) struct Failure {
    pub(crate) cause: Cause,
    pub(crate) error: Error,
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self {
            cause: Cause::Other,
            error,
        }
    }
}

/// The way to git servers from one project: its settings, and how long a silence may last.
pub(crate) struct Network {
    settings: Settings,
    config: Config,
    timeout: Duration,
}

impl Network {
    /// Reads the git settings of the project in the folder `project`.
    pub(crate) fn new(settings: &Settings, project: &Path) -> Result<Self> {
        let timeout = settings.network_timeout()?;
        let seconds = timeout.as_secs();

        let mut config = Config::of_project(settings, project);
        // Only ssh can tell a silent server from a user who is typing. A program of the user's choice may
        // not know these options. `GIT_SSH_COMMAND` wins over this setting by itself.
        if !config.has("core.sshcommand") && settings.var("GIT_SSH").is_none() {
            let ssh = format!("ssh -o ConnectTimeout={seconds} -o ServerAliveInterval={seconds}");
            config.set("core.sshcommand", &ssh);
        }
        Ok(Self {
            settings: settings.clone(),
            config,
            timeout,
        })
    }

    /// Runs `git` with `input`, and returns what it printed. What it receives lands in the folder `repository`.
    pub(crate) fn run(
        &self,
        git: &mut Command,
        repository: &Path,
        input: &str,
    ) -> Result<String, Failure> {
        self.config.apply(git, &self.settings);
        git.envs(watchdog::TRACING)
            .env("GIT_HTTP_LOW_SPEED_LIMIT", "1")
            .env(
                "GIT_HTTP_LOW_SPEED_TIME",
                self.timeout.as_secs().to_string(),
            );
        let mut child = git.spawn().map_err(|error| super::missing(&error))?;

        let mut stdin = child.stdin.take().expect("it was piped");
        let mut stdout = child.stdout.take().expect("it was piped");
        let input = input.to_owned();
        let printed = thread::spawn(move || {
            // If git has already gone, its exit status says why.
            drop(stdin.write_all(input.as_bytes()));
            drop(stdin);
            let mut bytes = Vec::new();
            stdout.read_to_end(&mut bytes).map(|_| bytes)
        });

        let may_prompt = self.settings.interactive || self.settings.var("SSH_ASKPASS").is_some();
        let watchdog = Watchdog {
            timeout: self.timeout,
            may_prompt,
            repository,
        };
        let Some(stderr) = watchdog.watch(&mut child) else {
            return Err(stalled());
        };
        if !child.wait().map_err(Error::from)?.success() {
            return Err(classify(&stderr));
        }
        let bytes = printed
            .join()
            .expect("reading does not panic")
            .map_err(Error::from)?;
        Ok(String::from_utf8_lossy(&bytes).into_owned())
    }
}

fn stalled() -> Failure {
    Failure {
        cause: Cause::Stalled,
        error: Error::new(Code::Todo, "the server did not answer in time"),
    }
}

fn classify(stderr: &str) -> Failure {
    match SIGNS.iter().find(|(sign, _)| stderr.contains(sign)) {
        Some((_, Cause::Stalled)) => stalled(),
        Some((_, cause)) => Failure {
            cause: *cause,
            error: super::complaint(stderr),
        },
        None => super::complaint(stderr).into(),
    }
}
