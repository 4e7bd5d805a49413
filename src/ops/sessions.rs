//! `sessions`: the project's past runs.

use crate::base::diagnostic::{Diagnostic, Result};
use crate::project::Project;
use crate::runtime::{SessionDir, SessionStore, SessionSummary};

/// What was read of some sessions, the latest first.
pub(crate) struct SessionReports<T> {
    pub(crate) sessions: Vec<T>,
    /// A warning for each session that is left out, because it cannot be read.
    pub(crate) warnings: Vec<Diagnostic>,
}

/// Returns a summary of each session of `project`.
pub(crate) fn sessions(project: &Project) -> SessionReports<SessionSummary> {
    read_each(&SessionStore::of(project).list(), SessionSummary::read)
}

/// Reads a report on each of `sessions` that got as far as its first turn.
pub(super) fn read_each<T>(
    sessions: &[SessionDir],
    read: fn(&SessionDir) -> Result<Option<T>>,
) -> SessionReports<T> {
    let mut reports = SessionReports {
        sessions: Vec::new(),
        warnings: Vec::new(),
    };
    for session in sessions {
        match read(session) {
            Ok(report) => reports.sessions.extend(report),
            Err(error) => reports.warnings.extend(error.into_warnings()),
        }
    }
    reports
}
