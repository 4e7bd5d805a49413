//! What a session is given besides a project's configuration.

use std::sync::Arc;

use crate::model::Models;
use crate::project::Project;
use crate::runtime::transcript::SessionStore;
use crate::runtime::workspace::WorkDir;
use crate::sys::clock::Clock;
use crate::sys::ids::Ids;

/// Where a session works and is kept, and what it talks to.
///
/// A caller that changes these can run many sessions of one project side by side, each in a
/// directory of its own, and none of them among the project's own sessions.
#[derive(Clone)]
pub(crate) struct SessionSetup {
    /// Where its transcripts go, and where one that is to be resumed is looked for.
    pub(crate) transcripts: SessionStore,
    /// Where its tools work.
    pub(crate) workspace: WorkDir,
    pub(crate) models: Arc<Models>,
    pub(crate) ids: Ids,
    pub(crate) clock: Clock,
}

impl SessionSetup {
    /// Returns the setup of an ordinary run, which works in the checkout of `project` and is one of
    /// its sessions.
    pub(crate) fn of(project: &Project) -> Self {
        Self {
            transcripts: SessionStore::of(project),
            workspace: WorkDir::of(&project.checkout()),
            models: Arc::new(Models::new(&project.settings, Ids::random())),
            ids: Ids::random(),
            clock: Clock::system(),
        }
    }
}
