//! Starting git, and running the commands that contact no server.

use std::io::Write;
use std::path::Path;
use std::process::{Child, Command, Stdio};

use super::failure::cause_in;
use crate::base::code::Code;
use crate::base::diagnostic::{Error, Result, bail};
use crate::sys::settings::Settings;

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

/// Returns a `git` command to be run in `dir`, in English and with all three streams piped.
///
/// Git is found on the `PATH` of `settings`, whatever the command's own is set to later.
pub(crate) fn command(settings: &Settings, dir: &Path) -> Command {
    // Given a bare name, the standard library forks this process to search for it, which is slow.
    let program = settings.locate_program("git");
    let mut git = settings.command(program.unwrap_or_else(|| "git".into()));
    git.current_dir(dir)
        .env("LC_ALL", "C")
        .env("GIT_OPTIONAL_LOCKS", "0");
    for variable in REPOSITORY_VARIABLES {
        git.env_remove(variable);
    }

    // With nobody to answer, a prompt for a password must fail instead of waiting.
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

/// Runs `git` with `input` on its stdin, and returns what it printed.
pub(crate) fn run(git: &mut Command, input: &str) -> Result<String> {
    let mut child = spawn(git)?;
    if let Some(mut stdin) = child.stdin.take() {
        // If git has already gone, its exit status says why.
        drop(stdin.write_all(input.as_bytes()));
    }

    let output = child.wait_with_output()?;
    if !output.status.success() {
        let stderr = String::from_utf8_lossy(&output.stderr);
        return Err(Error::new(Code::Io, cause_in(&stderr)));
    }
    Ok(String::from_utf8_lossy(&output.stdout).into_owned())
}

/// Asks git about the user's checkout in `dir`, and returns what it printed.
///
/// The file system monitor is turned off, since it is a program that the checkout's config names.
pub(crate) fn query(settings: &Settings, dir: &Path, arguments: &[&str]) -> Result<String> {
    let mut git = command(settings, dir);
    git.args(["-c", "core.fsmonitor=false"]).args(arguments);
    run(&mut git, "")
}

/// Returns the top directory of the working tree that holds `dir`, if one does.
pub(crate) fn working_tree(dir: &Path) -> Option<&Path> {
    dir.ancestors().find(|above| above.join(".git").exists())
}

/// Starts `git`, or says that it must be installed.
pub(super) fn spawn(git: &mut Command) -> Result<Child> {
    match git.spawn() {
        Ok(child) => Ok(child),
        Err(error) => bail!(
            Code::MissingProgram,
            "cannot run `git`: {error}";
            "install git, and put it on PATH"
        ),
    }
}
