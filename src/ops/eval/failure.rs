//! The reasons for which a trial has no score, and what an eval remembers of them.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;

use crate::base::diagnostic::Error;
use crate::base::text::count;

/// After this many trials in a row are lost to the server, no more are begun.
const MAX_LOST_IN_A_ROW: usize = 3;

/// Why a trial could not be scored. None of these says anything about the agent.
pub(super) enum TrialFailure {
    /// The model's server failed, so another attempt may work.
    Api(Error),
    /// The budget has no room for it.
    Budget,
    /// Its case cannot be set up.
    Case(Error),
    /// The judge cannot take in all that it did.
    TooLong(Error),
    /// No other trial would fare better, so the eval ends.
    Fatal(Error),
}

impl From<Error> for TrialFailure {
    fn from(error: Error) -> Self {
        Self::Fatal(error)
    }
}

/// What has gone wrong so far in an eval.
#[derive(Default)]
pub(super) struct Failures {
    /// Why no more trials are begun. Those that are kept are still graded.
    stopped: RefCell<Option<String>>,
    /// Why each case failed that could not be set up, by its index.
    broken: RefCell<BTreeMap<usize, String>>,
    /// What the server last said of a trial that has no score.
    loss: RefCell<Option<String>>,
    lost_in_a_row: Cell<usize>,
}

impl Failures {
    /// Lets no more trials begin.
    pub(super) fn stop(&self, reason: String) {
        self.stopped.replace(Some(reason));
    }

    /// Whether no more trials are begun.
    pub(super) fn has_stopped(&self) -> bool {
        self.stopped.borrow().is_some()
    }

    /// Notes that the case with the index `case` cannot be set up.
    pub(super) fn note_broken(&self, case: usize, error: &Error) {
        let reason = error.first().message().to_owned();
        self.broken.borrow_mut().insert(case, reason);
    }

    /// Returns why the case with the index `case` cannot be set up, if it cannot.
    pub(super) fn why_broken(&self, case: usize) -> Option<String> {
        self.broken.borrow().get(&case).cloned()
    }

    /// Notes that a trial has its score, so the server works.
    pub(super) fn note_score(&self) {
        self.lost_in_a_row.set(0);
    }

    /// Notes that a trial has no score, for a reason that says nothing of the next one.
    pub(super) fn note_unscored(&self, error: &Error) {
        self.loss.replace(Some(error.first().message().to_owned()));
    }

    /// Notes that a trial is lost to the server, and stops if too many in a row are.
    pub(super) fn note_loss(&self, error: &Error) {
        self.note_unscored(error);
        self.lost_in_a_row.set(self.lost_in_a_row.get() + 1);
        if self.lost_in_a_row.get() >= MAX_LOST_IN_A_ROW {
            self.stop(format!(
                "the model kept failing ({})",
                error.first().message()
            ));
        }
    }

    /// Returns why the result is partial, if it is. `unscored` trials have no score.
    pub(super) fn why_partial(&self, unscored: usize) -> Option<String> {
        if self.has_stopped() {
            return self.stopped.borrow().clone();
        }
        let loss = self.loss.borrow().clone()?;
        Some(format!(
            "the model failed in {} ({loss})",
            count(unscored, "trial")
        ))
    }
}
