//! How large a difference is, and how sure that is.

use serde::Serialize;

use super::sample::Sample;

/// The standard errors on each side of a 95% interval.
pub(super) const Z_95: f64 = 1.96;

/// The candidate's mean score less the baseline's, with its 95% interval.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub(crate) struct Difference {
    pub(crate) mean: f64,
    pub(crate) low: f64,
    pub(crate) high: f64,
}

impl Difference {
    /// Returns the mean difference of `samples`, which must not be empty. Each weighs the same.
    ///
    /// The interval is Agresti and Coull's, with its imagined trials shared out among the cases.
    pub(super) fn of(samples: &[Sample]) -> Self {
        let cases = samples.len() as f64;
        let imagined = Z_95 * Z_95 / cases;

        let mut centre = 0.0;
        let mut variance = 0.0;
        for sample in samples {
            let candidate = Estimate::of(&sample.candidate, imagined);
            let baseline = Estimate::of(&sample.baseline, imagined);
            centre += (candidate.mean - baseline.mean) / cases;
            variance += candidate.variance + baseline.variance;
        }
        let margin = Z_95 * variance.sqrt() / cases;

        // The centre is drawn towards zero, which could leave the mean outside its own interval.
        let mean = samples.iter().map(Sample::difference).sum::<f64>() / cases;
        Self {
            mean,
            low: (centre - margin).max(-1.0).min(mean),
            high: (centre + margin).min(1.0).max(mean),
        }
    }

    /// Returns whether the interval allows that nothing changed.
    pub(super) fn includes_zero(self) -> bool {
        self.low <= 0.0 && self.high >= 0.0
    }
}

/// A side's mean score in one case, and the variance of that mean.
struct Estimate {
    mean: f64,
    variance: f64,
}

impl Estimate {
    /// Adds `imagined` trials, half of which pass, so that a few equal scores do not look certain.
    fn of(scores: &[f64], imagined: f64) -> Self {
        let trials = scores.len() as f64 + imagined;
        let squares: f64 = scores.iter().map(|score| score * score).sum();
        let mean = (scores.iter().sum::<f64>() + imagined / 2.0) / trials;
        let mean_square = (squares + imagined / 2.0) / trials;
        Self {
            mean,
            variance: (mean_square - mean * mean) / trials,
        }
    }
}
