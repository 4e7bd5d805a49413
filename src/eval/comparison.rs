//! Whether the candidate is better or worse than the baseline.

use serde::Serialize;

use super::interval::Difference;
use super::permutation::{Direction, Shuffles};
use super::sample::Sample;
use super::sensitivity::Sensitivity;

/// What an eval says of the candidate, beside the baseline.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum EvalVerdict {
    Better,
    Worse,
    NoDetectableChange,
}

/// The two sides, compared over the cases that have scores on both.
pub(crate) struct Comparison {
    pub(crate) verdict: EvalVerdict,
    pub(crate) difference: Difference,
    /// Which way the mean score moved, if chance does not explain it.
    pub(crate) shift: Option<Direction>,
    pub(super) sensitivity: Sensitivity,
}

impl Comparison {
    /// Compares the sides of `samples`, which must not be empty.
    ///
    /// A fall, of the mean or of one case, is "worse" whatever else rose: a gain must not hide it.
    pub(super) fn of(samples: &[Sample], shuffles: &Shuffles) -> Self {
        let difference = Difference::of(samples);
        let shift = shuffles.shift_of_mean(difference.mean);

        let mut shifts = vec![shift];
        for sample in samples {
            shifts.push(shuffles.shift_of_case(sample.difference()));
        }
        let verdict = if shifts.contains(&Some(Direction::Down)) {
            EvalVerdict::Worse
        } else if shifts.contains(&Some(Direction::Up)) {
            EvalVerdict::Better
        } else {
            EvalVerdict::NoDetectableChange
        };

        Self {
            verdict,
            difference,
            shift,
            sensitivity: Sensitivity::of(samples),
        }
    }
}
