//! Running the user's own `git`, so that their credentials, proxies and URL rewrites apply.

mod config;
pub(crate) mod network;
mod watchdog;

use std::io::Write;
use std::path::Path;
use std::process::{Command, Stdio};

use super::settings::Settings;
use crate::base::code::Code;
use crate::base::diagnostic::{Diagnostic, Error, Result};
use crate::formats::address::without_credentials;

/// Git sets these for its hooks, and they would point our commands at the wrong repository.
const REPOSITORY_VARIABLES: [&str; 13] = [
    "GIT_DIR",
    "GIT_WORK_TREE",
    "GIT_IMPLICIT_WORK_TREE",
    "GIT_PREFIX",
    "GIT_CONFIG",
    "GIT_INDEX_FILE",
    "GIT_GRAFT_FILE",
    "GIT_SHALLOW_FILE",
    "GIT_OBJECT_DIRECTORY",
    "GIT_COMMON_DIR",
    "GIT_ALTERNATE_OBJECT_DIRECTORIES",
    "GIT_QUARANTINE_PATH",
    "GIT_NAMESPACE",
];

/// Lines that are not the cause of a failure. The last is only the echo of our `SSH_ASKPASS`.
const NOISE: [&str; 3] = [
    "warning:",
    "hint:",
    "error: unable to read askpass response from 'false'",
];

/// `git`, to be run in `folder`.
pub(crate) fn command(settings: &Settings, folder: &Path) -> Command {
    let mut git = settings.command("git");
    git.current_dir(folder)
        .env("LC_ALL", "C")
        .env("GIT_OPTIONAL_LOCKS", "0");
    for variable in REPOSITORY_VARIABLES {
        git.env_remove(variable);
    }
    if !settings.interactive {
        git.env("GIT_TERMINAL_PROMPT", "0")
            .env("GCM_INTERACTIVE", "never");
        if settings.var("SSH_ASKPASS").is_none() {
            git.env("SSH_ASKPASS", "false")
                .env("SSH_ASKPASS_REQUIRE", "force");
        }
    }
    git.stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped());
    git
}

/// The top folder of the working tree that holds `folder`, if one does.
pub(crate) fn working_tree(folder: &Path) -> Option<&Path> {
    folder.ancestors().find(|above| above.join(".git").exists())
}

/// The error for a `git` that could not be started.
pub(crate) fn missing(error: &std::io::Error) -> Error {
    Diagnostic::error(Code::Todo, format!("cannot run `git`: {error}"))
        .hint("install git, and put it on PATH")
        .into()
}

/// Runs a `git` that contacts no server with `input`, and returns what it printed. Its complaint is the error.
pub(crate) fn run(git: &mut Command, input: &str) -> Result<String> {
    let mut child = git.spawn().map_err(|error| missing(&error))?;
    // If git has already gone, its exit status says why.
    drop(
        child
            .stdin
            .take()
            .map(|mut stdin| stdin.write_all(input.as_bytes())),
    );
    let output = child.wait_with_output()?;
    if output.status.success() {
        return Ok(String::from_utf8_lossy(&output.stdout).into_owned());
    }
    Err(complaint(&String::from_utf8_lossy(&output.stderr)))
}

/// The line of `stderr` that says why git failed, less any password.
fn complaint(stderr: &str) -> Error {
    let mut lines = stderr
        .lines()
        .map(str::trim)
        .filter(|line| !line.is_empty() && !NOISE.iter().any(|noise| line.starts_with(noise)));
    let cause = lines
        .next()
        .unwrap_or("git failed")
        .trim_start_matches("fatal: ")
        .trim_start_matches("error: ");
    Error::new(
        Code::Todo,
        cause
            .split_inclusive([' ', '\''])
            .map(without_credentials)
            .collect::<String>(),
    )
}
