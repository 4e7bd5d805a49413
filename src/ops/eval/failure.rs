//! The reasons for which a trial has no score.

use crate::base::diagnostic::Error;

/// Why a trial could not be scored. None of these says anything about the agent.
pub(super) enum TrialFailure {
    /// The model's server failed, so another attempt may work.
    Api(Error),
    /// The budget has no room for it.
    Budget,
    /// Its case cannot be set up.
    Case(Error),
    /// No other trial would fare better, so the eval ends.
    Fatal(Error),
}

impl From<Error> for TrialFailure {
    fn from(error: Error) -> Self {
        Self::Fatal(error)
    }
}
