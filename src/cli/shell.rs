//! What every command is given.

use std::path::PathBuf;

use serde::Serialize;

use super::args::{GlobalArgs, ScopeArgs};
use super::terminal::Terminal;
use crate::base::code::Code;
use crate::base::diagnostic::{Diagnostic, Error, Result, bail};
use crate::base::name::Scope;
use crate::project::Project;
use crate::sys::settings::Settings;

/// The process's surroundings, read once.
pub(super) struct Shell {
    pub(super) terminal: Terminal,
    pub(super) settings: Settings,
    pub(super) cwd: PathBuf,
    /// Whether `--json` was given.
    pub(super) json: bool,
}

impl Shell {
    /// Reads the environment and the user's config.
    pub(super) fn new(args: &GlobalArgs, terminal: Terminal) -> Result<Self> {
        let mut settings = read_settings()?
            .offline(args.offline)
            .on_progress(move |verb, object| terminal.status(verb, object));
        settings.interactive = terminal.can_ask();
        let cwd = std::env::current_dir()
            .map_err(|error| Error::caused(Code::Io, "cannot read the working folder", &error))?;

        Ok(Self {
            terminal,
            settings,
            cwd,
            json: args.json,
        })
    }

    /// Opens the project that the working directory is in.
    pub(super) fn here(&self) -> Result<Project> {
        Project::open(&self.cwd, &self.settings)
    }

    /// Opens the scope that the flags choose, which by default is the project's.
    pub(super) fn project(&self, scope: &ScopeArgs) -> Result<Project> {
        if scope.chosen() == Some(Scope::User) {
            Ok(Project::user(&self.settings))
        } else {
            self.here()
        }
    }

    /// Returns a `warn` function for `ops`, which prints each diagnostic at once.
    pub(super) fn warner(&self) -> impl Fn(&[Diagnostic]) {
        |diagnostics| self.terminal.diagnostics(diagnostics)
    }

    /// Prints `value` under `--json`. It is for a command whose other output is all on stderr.
    pub(super) fn json_if_asked(&self, value: &impl Serialize) -> Result<()> {
        if self.json {
            self.terminal.json(value)?;
        }
        Ok(())
    }

    /// Says why there is nothing to list, and what to do about it.
    pub(super) fn nothing_to_show(&self, message: &str, hint: &str) {
        let note = Diagnostic::note(Code::NothingToShow, message).hint(hint);
        self.terminal.diagnostics([&note]);
    }
}

/// Returns the settings of the user who runs this process.
pub(super) fn read_settings() -> Result<Settings> {
    let Some(home) = dirs::home_dir() else {
        bail!(Code::NotFound, "there is no home folder"; "set `HOME`");
    };
    Settings::new(home, std::env::vars_os())
}
