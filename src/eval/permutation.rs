//! The permutation test: what differences chance alone gives.
//!
//! If the two sides are alike, it is an accident which of a case's scores fell to which. So the
//! scores are dealt again many times, and a real difference is one that few of those deals reach.

use super::result::ROUNDING;
use super::sample::Sample;

const SHUFFLES: usize = 10_000;

/// The largest p-value that counts as a change. Two tests share a false-alarm rate of 5%.
pub(super) const SIGNIFICANCE: f64 = 0.025;

/// Which way a score moved.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Direction {
    Down,
    Up,
}

/// For each shuffle, the mean, the lowest and the highest of the cases' differences.
pub(super) struct Shuffles {
    means: Vec<f64>,
    lowest: Vec<f64>,
    highest: Vec<f64>,
}

impl Shuffles {
    /// Shuffles the scores within each of `samples`. The same samples give the same shuffles.
    pub(super) fn of(samples: &[Sample]) -> Self {
        let mut random = Random::seeded(0);
        let mut means = vec![0.0; SHUFFLES];
        let mut lowest = vec![f64::INFINITY; SHUFFLES];
        let mut highest = vec![f64::NEG_INFINITY; SHUFFLES];

        for sample in samples {
            let differences = shuffled_differences(sample, &mut random);
            for (shuffle, difference) in differences.into_iter().enumerate() {
                means[shuffle] += difference / samples.len() as f64;
                lowest[shuffle] = lowest[shuffle].min(difference);
                highest[shuffle] = highest[shuffle].max(difference);
            }
        }

        for values in [&mut means, &mut lowest, &mut highest] {
            values.sort_unstable_by(f64::total_cmp);
        }
        Self {
            means,
            lowest,
            highest,
        }
    }

    /// Returns which way the mean `difference` went, if chance does not explain it.
    pub(super) fn shift_of_mean(&self, difference: f64) -> Option<Direction> {
        shift(difference, &self.means, &self.means)
    }

    /// Returns which way one case's `difference` went, if chance seldom takes any case so far.
    pub(super) fn shift_of_case(&self, difference: f64) -> Option<Direction> {
        shift(difference, &self.lowest, &self.highest)
    }
}

/// Tests `observed` against the low end of `lows` and the high end of `highs`, which are sorted.
fn shift(observed: f64, lows: &[f64], highs: &[f64]) -> Option<Direction> {
    let as_low = lows.partition_point(|low| *low <= observed + ROUNDING);
    let as_high = SHUFFLES - highs.partition_point(|high| *high < observed - ROUNDING);

    if p_value(as_low) <= SIGNIFICANCE {
        Some(Direction::Down)
    } else if p_value(as_high) <= SIGNIFICANCE {
        Some(Direction::Up)
    } else {
        None
    }
}

fn p_value(as_extreme: usize) -> f64 {
    (1 + as_extreme) as f64 / (1 + SHUFFLES) as f64
}

/// Returns the case's difference in each shuffle. Each side keeps its number of trials.
fn shuffled_differences(sample: &Sample, random: &mut Random) -> Vec<f64> {
    let mut scores = sample.pooled();
    if scores.iter().all(|score| *score == scores[0]) {
        return vec![0.0; SHUFFLES];
    }
    let total: f64 = scores.iter().sum();
    let candidates = sample.candidate.len();
    let baselines = sample.baseline.len();

    let mut differences = Vec::with_capacity(SHUFFLES);
    for _ in 0..SHUFFLES {
        let mut dealt = 0.0;
        for place in 0..candidates {
            let pick = place + random.below(candidates + baselines - place);
            dealt += scores[pick];
            scores.swap(place, pick);
        }
        differences.push(dealt / candidates as f64 - (total - dealt) / baselines as f64);
    }
    differences
}

/// The SplitMix64 generator. It is written out so that no update of a crate changes a verdict.
pub(super) struct Random(u64);

impl Random {
    pub(super) fn seeded(seed: u64) -> Self {
        Self(seed)
    }

    /// Returns a number that is less than `bound`.
    pub(super) fn below(&mut self, bound: usize) -> usize {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mut bits = self.0;
        bits = (bits ^ (bits >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        bits = (bits ^ (bits >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
        ((bits ^ (bits >> 31)) % bound as u64) as usize
    }
}
