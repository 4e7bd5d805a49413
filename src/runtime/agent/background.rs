//! The subagents that an agent has left working while it goes on.

use std::future::poll_fn;
use std::sync::{Mutex, MutexGuard};

use tokio::task::{JoinError, JoinSet};

use crate::base::code::Code;
use crate::base::diagnostic::Error;
use crate::runtime::stop::Halt;

/// What a background agent has to say once it is done.
pub(crate) struct BackgroundReport {
    pub(crate) agent_id: String,
    /// The message for its caller.
    pub(crate) text: String,
}

/// How one background agent ends. A halt ends the whole run.
type Ended = Result<BackgroundReport, Halt>;

/// The background agents of one caller. Dropping this ends them.
#[derive(Default)]
pub(crate) struct BackgroundAgents(Mutex<JoinSet<Ended>>);

impl BackgroundAgents {
    /// Lets `work` go on by itself.
    pub(crate) fn spawn(&self, work: impl Future<Output = Ended> + Send + 'static) {
        self.tasks().spawn(work);
    }

    /// Ends them all, and drops their reports.
    pub(crate) fn abort_all(&self) {
        *self.tasks() = JoinSet::new();
    }

    /// Waits for the next report. Returns `None` at once if none is to come.
    pub(super) async fn next_report(&self) -> Result<Option<BackgroundReport>, Halt> {
        let joined = poll_fn(|context| self.tasks().poll_join_next(context)).await;
        joined.map(report_of).transpose()
    }

    /// Returns a report if one is ready.
    pub(super) fn ready_report(&self) -> Result<Option<BackgroundReport>, Halt> {
        self.tasks().try_join_next().map(report_of).transpose()
    }

    fn tasks(&self) -> MutexGuard<'_, JoinSet<Ended>> {
        self.0.lock().expect("no holder panics")
    }
}

fn report_of(joined: Result<Ended, JoinError>) -> Ended {
    joined.map_err(|error| Error::caused(Code::ToolFailed, "a background agent failed", &error))?
}
