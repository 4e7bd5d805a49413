//! All that an eval measured, before anything is concluded from it.

use crate::base::money::Usd;

/// How far apart two scores may be and still be equal, since sums of fractions are not exact.
pub(super) const ROUNDING: f64 = 1e-9;

/// The scores of an eval.
#[derive(Clone, Debug, Default)]
pub(crate) struct EvalResult {
    /// What the candidate is compared with, as the user would name it, such as `original`.
    pub(crate) baseline: Option<String>,
    /// Every case that was to run, even if none of its trials was scored.
    pub(crate) cases: Vec<CaseResult>,
    pub(crate) unreadable: Vec<UnrunnableCase>,
    /// Why some trials have no score, such as "the budget of $2.00 ran out".
    pub(crate) partial: Option<String>,
    /// The least score that the candidate must have in each case.
    pub(crate) threshold: Option<f64>,
    /// `None` if a model's price is unknown.
    pub(crate) cost: Option<Usd>,
}

/// The scored trials of one case. The two sides may have different numbers of them, or none.
#[derive(Clone, Debug, Default)]
pub(crate) struct CaseResult {
    pub(crate) name: String,
    pub(crate) candidate: Vec<TrialResult>,
    pub(crate) baseline: Vec<TrialResult>,
}

/// One scored run of a case.
#[derive(Clone, Debug, Default)]
pub(crate) struct TrialResult {
    /// From 0 to 1. The trial passed if it is 1.
    pub(crate) score: f64,
    pub(crate) graders: Vec<GraderResult>,
    /// What was said and done, as text for a person.
    pub(crate) transcript: String,
}

/// What one grader said of one trial.
#[derive(Clone, Debug)]
pub(crate) struct GraderResult {
    pub(crate) name: String,
    pub(crate) passed: bool,
    /// Why, in a few words. It may be empty.
    pub(crate) detail: String,
}

/// A case that was not run, since it could not be read or set up.
#[derive(Clone, Debug)]
pub(crate) struct UnrunnableCase {
    pub(crate) name: String,
    pub(crate) reason: String,
}

impl TrialResult {
    /// Returns whether the trial has the full score.
    pub(crate) fn passed(&self) -> bool {
        self.score >= 1.0 - ROUNDING
    }
}
