//! What a run owes its caller, however it ends.

use std::process::ExitCode;

use super::machine::refusal;
use crate::base::diagnostic::{Error, Result};
use crate::cli::exit;
use crate::cli::report::deliver;
use crate::cli::terminal::Terminal;
use crate::ops::report::{self, Delivery};
use crate::ops::run::JudgedOutcome;
use crate::project::Project;
use crate::report::Report;

/// The reports of a run and, in a JSON format, its result. Even a run that cannot start gives them.
pub(in crate::cli) struct Ending {
    terminal: Terminal,
    owes_json: bool,
    delivery: Delivery,
}

impl Ending {
    /// Returns the ending of a run that owes the reports of `delivery`.
    pub(in crate::cli) fn new(terminal: Terminal, owes_json: bool, delivery: Delivery) -> Self {
        Self {
            terminal,
            owes_json,
            delivery,
        }
    }

    /// Returns the terminal that it writes to.
    pub(super) fn terminal(&self) -> Terminal {
        self.terminal
    }

    /// Writes the reports of a turn, which has printed its own result, and returns the exit code.
    pub(in crate::cli) fn after_turn(&self, project: &Project, judged: &JudgedOutcome) -> ExitCode {
        let report = report::of_run(project, judged);
        if deliver(self.terminal, &self.delivery, &report) {
            exit::of_turn(judged)
        } else {
            ExitCode::FAILURE
        }
    }

    /// Writes the reports and the result of a run that `error` left with no turn to tell of.
    pub(in crate::cli) fn after_error(&self, error: &Error) -> Result<()> {
        let report = Report::not_started("run", error);
        deliver(self.terminal, &self.delivery, &report);
        if self.owes_json {
            self.terminal.json_line(&refusal(error))?;
        }
        Ok(())
    }
}
