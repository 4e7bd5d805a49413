//! `sessions`: the project's past runs.

use jiff::Timestamp;

use crate::base::diagnostic::{Diagnostic, Result};
use crate::project::Project;
use crate::runtime::{SessionDir, SessionStore, SessionSummary};
use crate::sys::settings::Settings;

/// What was read of some sessions, the latest first.
pub(crate) struct SessionReports<T> {
    pub(crate) sessions: Vec<T>,
    /// A warning for each session that is left out, because it cannot be read.
    pub(crate) warnings: Vec<Diagnostic>,
}

/// Returns a summary of each session of `project`, but for those that started before `since`.
pub(crate) fn sessions(
    project: &Project,
    since: Option<Timestamp>,
) -> SessionReports<SessionSummary> {
    let stored = SessionStore::of(project).list();
    let mut reports = read_each(&stored, &project.settings, SessionSummary::read);
    if let Some(since) = since {
        reports.sessions.retain(|summary| summary.started >= since);
    }
    reports
}

/// Reads a report on each of `sessions` that got as far as its first turn.
pub(super) fn read_each<T>(
    sessions: &[SessionDir],
    settings: &Settings,
    read: fn(&SessionDir, &Settings) -> Result<Option<T>>,
) -> SessionReports<T> {
    let mut reports = SessionReports {
        sessions: Vec::new(),
        warnings: Vec::new(),
    };
    for session in sessions {
        match read(session, settings) {
            Ok(report) => reports.sessions.extend(report),
            Err(error) => reports.warnings.extend(error.into_warnings()),
        }
    }
    reports
}
