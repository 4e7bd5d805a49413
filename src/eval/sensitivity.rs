//! How large a change must be for a suite to show it.

use super::interval::Z_95;
use super::permutation::{Direction, SIGNIFICANCE};
use super::sample::{Sample, chance_of_drawing, mean};

/// The standard errors by which a change must clear the test's bar to be found 4 times in 5.
const Z_POWER: f64 = 0.84;

/// The smallest change in the mean score that a suite would find 4 times in 5.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Sensitivity {
    Drop(f64),
    /// The scores are too low for a drop to be found that often.
    Rise(f64),
    /// A change could be found, but none that often.
    Unreliable,
    /// No scores at all would count as a change.
    TooSmall,
}

impl Sensitivity {
    /// Estimates it from the numbers of trials and the spread of the scores.
    pub(super) fn of(samples: &[Sample]) -> Self {
        let least_p_value: f64 = samples.iter().map(smallest_p_value).product();
        if least_p_value > SIGNIFICANCE {
            Self::TooSmall
        } else if let Some(drop) = smallest_change(samples, Direction::Down) {
            Self::Drop(drop)
        } else if let Some(rise) = smallest_change(samples, Direction::Up) {
            Self::Rise(rise)
        } else {
            Self::Unreliable
        }
    }
}

/// Returns the chance that a shuffle puts the same trials on the same sides.
fn smallest_p_value(sample: &Sample) -> f64 {
    let candidates = sample.candidate.len();
    chance_of_drawing(candidates, candidates, candidates + sample.baseline.len())
}

/// Supposes that a growing share of the candidate's trials score 0, or 1 for a rise, until a normal
/// approximation of the test would find that. Returns how far the mean score has moved by then.
fn smallest_change(samples: &[Sample], direction: Direction) -> Option<f64> {
    let cases = samples.len() as f64;
    for percent in 1..=100 {
        let share = f64::from(percent) / 100.0;
        let effects: Vec<_> = samples
            .iter()
            .map(|sample| Effect::of(sample, direction, share))
            .collect();

        let change: f64 = effects.iter().map(|effect| effect.change).sum();
        let shuffled: f64 = effects.iter().map(|effect| effect.shuffled_variance).sum();
        let actual: f64 = effects.iter().map(|effect| effect.variance).sum();
        let step = effects.iter().map(|effect| effect.step).sum::<f64>() / cases;

        if change >= Z_95 * shuffled.sqrt() + Z_POWER * actual.sqrt() + step / 2.0 {
            return Some(change / cases);
        }
    }
    None
}

/// What a supposed change would do to one case's difference.
struct Effect {
    change: f64,
    variance: f64,
    /// The variance that the test would see among its shuffles.
    shuffled_variance: f64,
    /// How far one trial moves the difference. Half of it corrects for scores that come in steps.
    step: f64,
}

impl Effect {
    fn of(sample: &Sample, direction: Direction, share: f64) -> Self {
        let candidates = sample.candidate.len() as f64;
        let baselines = sample.baseline.len() as f64;
        let trials = candidates + baselines;

        let scores = sample.pooled();
        let level = mean(&scores);
        let squares: f64 = scores.iter().map(|score| (score - level).powi(2)).sum();
        let variance_before = squares / (trials - 1.0);

        let room = match direction {
            Direction::Down => level,
            Direction::Up => 1.0 - level,
        };
        let change = share * room;
        // The variance of a mixture in which `share` of the trials are at the extreme.
        let variance_after = (1.0 - share) * (variance_before + share * room * room);

        let within_sides = (candidates * variance_after + baselines * variance_before) / trials;
        let between_sides = change * change * candidates * baselines / (trials * (trials - 1.0));
        let weight = 1.0 / candidates + 1.0 / baselines;
        Self {
            change,
            variance: variance_after / candidates + variance_before / baselines,
            shuffled_variance: (within_sides + between_sides) * weight,
            step: weight / 2.0,
        }
    }
}
