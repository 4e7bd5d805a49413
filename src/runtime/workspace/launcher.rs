//! Making the commands of a run, none of which is given a key.

use std::path::Path;
use std::process::Command;

use super::directory::WorkDir;
use crate::model::{Redactor, is_key_variable};
use crate::sys::fs::canonicalize_lenient;
use crate::sys::git;
use crate::sys::settings::Settings;

/// Makes commands that have the user's environment, less every variable that holds a key.
#[derive(Clone)]
pub(crate) struct Launcher {
    directory: WorkDir,
    redactor: Redactor,
}

impl Launcher {
    /// Returns the launcher of commands in `directory`.
    pub(super) fn new(directory: &WorkDir) -> Self {
        Self {
            directory: directory.clone(),
            redactor: Redactor::new(directory.settings()),
        }
    }

    /// Returns the redactor for the keys that it withholds.
    pub(super) fn redactor(&self) -> &Redactor {
        &self.redactor
    }

    /// Returns a command that runs `program` in the workspace's root.
    pub(super) fn command(&self, program: &str) -> tokio::process::Command {
        let mut command = self.directory.settings().command(program);
        self.withhold_keys(&mut command);
        command.current_dir(self.directory.root());
        command.into()
    }

    /// Returns a command for a program that guards the run, and so is not looked for in the
    /// workspace. A sandboxed command could plant its own there, as in `node_modules/.bin`.
    pub(super) fn system_command(&self, program: &str) -> Command {
        let mut command = self.command(program).into_std();
        self.remove_workspace_from_path(&mut command);
        command
    }

    /// Returns settings whose commands have the variables of a [`Launcher::system_command`].
    pub(super) fn system_settings(&self) -> Settings {
        let settings = self.directory.settings();
        settings.with_variables_of(&self.system_command("git"))
    }

    /// Returns a command for git in `directory`. Git is not looked for in the workspace.
    pub(super) fn git(&self, directory: &Path) -> Command {
        git::command(&self.system_settings(), directory)
    }

    fn remove_workspace_from_path(&self, command: &mut Command) {
        let Some(path) = self.directory.settings().var("PATH") else {
            return;
        };
        let outside = std::env::split_paths(path).filter(|entry| self.is_outside(entry));
        // An empty `PATH` would mean the working directory.
        match std::env::join_paths(outside) {
            Ok(outside) if !outside.is_empty() => command.env("PATH", outside),
            _ => command.env_remove("PATH"),
        };
    }

    fn is_outside(&self, path: &Path) -> bool {
        let root = self.directory.root();
        path.is_absolute()
            && !path.starts_with(root)
            && !canonicalize_lenient(path).starts_with(root)
    }

    fn withhold_keys(&self, command: &mut Command) {
        for (name, value) in self.directory.settings().variables() {
            let holds_key = self.redactor.finds_key_in(&value.to_string_lossy());
            if holds_key || name.to_str().is_some_and(is_key_variable) {
                command.env_remove(name);
            }
        }
    }
}
