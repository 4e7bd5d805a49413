//! What a grader says of a trial.

/// A grader's answer for one trial.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Grade {
    pub(crate) passed: bool,
    /// What was found, in a phrase.
    pub(crate) reason: String,
}

impl Grade {
    pub(super) fn new(passed: bool, reason: impl Into<String>) -> Self {
        Self {
            passed,
            reason: reason.into(),
        }
    }
}
