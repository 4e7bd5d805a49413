//! The numbers that the statistics work on.

use super::result::{CaseResult, TrialResult};

/// The scores of a case that has at least one on each side.
pub(super) struct Sample {
    pub(super) candidate: Vec<f64>,
    pub(super) baseline: Vec<f64>,
}

impl Sample {
    /// Returns the scores of `case`, unless a side has none.
    pub(super) fn of(case: &CaseResult) -> Option<Self> {
        if case.candidate.is_empty() || case.baseline.is_empty() {
            return None;
        }
        Some(Self {
            candidate: sorted_scores(&case.candidate),
            baseline: sorted_scores(&case.baseline),
        })
    }

    /// Returns the candidate's mean score less the baseline's.
    pub(super) fn difference(&self) -> f64 {
        mean(&self.candidate) - mean(&self.baseline)
    }

    /// Returns the scores of both sides together.
    pub(super) fn pooled(&self) -> Vec<f64> {
        [self.candidate.as_slice(), self.baseline.as_slice()].concat()
    }
}

/// The scores are sorted so that the order in which trials finished cannot change a verdict.
fn sorted_scores(trials: &[TrialResult]) -> Vec<f64> {
    let mut scores: Vec<_> = trials.iter().map(|trial| trial.score).collect();
    scores.sort_by(f64::total_cmp);
    scores
}

/// Returns the mean of `values`, which must not be empty.
pub(super) fn mean(values: &[f64]) -> f64 {
    values.iter().sum::<f64>() / values.len() as f64
}

/// Returns the chance that `drawn` things, taken at random from `all`, are all among `wanted`.
pub(super) fn chance_of_drawing(drawn: usize, wanted: usize, all: usize) -> f64 {
    (0..drawn)
        .map(|taken| wanted.saturating_sub(taken) as f64 / (all - taken) as f64)
        .product()
}
