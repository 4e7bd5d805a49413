//! `audit`: which definition did what in a run.

use super::sessions::{SessionReports, read_each};
use crate::base::diagnostic::Result;
use crate::project::Project;
use crate::runtime::{Audit, SessionStore};

/// Which sessions to audit.
pub(crate) enum SessionChoice<'a> {
    Latest,
    /// The one whose id begins like this.
    ById(&'a str),
    All,
}

/// Returns all that the agents did in the chosen sessions of `project`.
pub(crate) fn audit(project: &Project, choice: SessionChoice) -> Result<SessionReports<Audit>> {
    let store = SessionStore::of(project);
    let sessions = match choice {
        SessionChoice::Latest => store.list().into_iter().take(1).collect(),
        SessionChoice::ById(prefix) => vec![store.find(prefix)?],
        SessionChoice::All => store.list(),
    };
    Ok(read_each(&sessions, &project.settings, Audit::read))
}
