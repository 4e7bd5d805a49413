//! The exit codes besides success and failure.

use std::process::ExitCode;

use crate::base::code::Code;
use crate::base::diagnostic::Error;
use crate::ops::run::JudgedOutcome;
use crate::runtime::Stop;

/// The arguments are wrong. clap exits with the same.
const USAGE: u8 = 2;

/// The command worked, and the answer is no.
pub(super) const VERDICT: u8 = 3;

/// Returns the exit code of a run whose one turn ended as `judged`.
pub(super) fn of_turn(judged: &JudgedOutcome) -> ExitCode {
    if judged.outcome.stop != Stop::EndTurn {
        ExitCode::FAILURE
    } else if judged.objection.is_some() {
        ExitCode::from(VERDICT)
    } else {
        ExitCode::SUCCESS
    }
}

/// Returns the exit code of a command that failed with `error`.
pub(super) fn of_error(error: &Error) -> ExitCode {
    if error.first().code == Code::Usage {
        ExitCode::from(USAGE)
    } else {
        ExitCode::FAILURE
    }
}
