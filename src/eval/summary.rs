//! What follows from an eval's scores: how each case stands, and whether the eval fails.

use super::comparison::{Comparison, EvalVerdict};
use super::interval::Difference;
use super::permutation::{Direction, Shuffles};
use super::result::{CaseResult, EvalResult, ROUNDING, TrialResult};
use super::sample::{Sample, chance_of_drawing, mean};

/// An eval's result, with all that is concluded from it.
pub(crate) struct Summary<'a> {
    pub(crate) result: &'a EvalResult,
    pub(crate) cases: Vec<CaseSummary<'a>>,
    /// `None` unless some case has scores on both sides.
    pub(crate) comparison: Option<Comparison>,
}

/// One case's result, with all that is concluded from it.
pub(crate) struct CaseSummary<'a> {
    pub(crate) result: &'a CaseResult,
    /// The mean of the candidate's trials, if it has any.
    pub(crate) score: Option<f64>,
    pub(crate) baseline_score: Option<f64>,
    pub(crate) difference: Option<Difference>,
    /// Which way the case moved, if chance does not explain it.
    pub(crate) shift: Option<Direction>,
    /// Whether a side that was to run has no score.
    pub(crate) is_unfinished: bool,
    /// Whether there is a threshold that the case is not known to reach.
    pub(crate) misses_threshold: bool,
}

/// One side's figures for the whole suite.
pub(crate) struct Totals {
    /// The mean of the cases' scores.
    pub(crate) score: f64,
    /// pass^k: the chance that `k` trials of a case all pass, as a mean of the cases.
    pub(super) all_pass: f64,
    /// The fewest trials that a counted case has on a side.
    pub(super) k: usize,
}

impl<'a> Summary<'a> {
    /// Draws the conclusions. The same scores always give the same ones.
    pub(crate) fn of(result: &'a EvalResult) -> Self {
        let samples: Vec<_> = result.cases.iter().filter_map(Sample::of).collect();
        let shuffles = Shuffles::of(&samples);

        let mut comparison = None;
        if !samples.is_empty() {
            comparison = Some(Comparison::of(&samples, &shuffles));
        }
        let cases = result.cases.iter();
        let cases = cases.map(|case| CaseSummary::of(case, result, &shuffles));
        Self {
            result,
            cases: cases.collect(),
            comparison,
        }
    }

    /// Returns the verdict, if the sides could be compared.
    pub(crate) fn verdict(&self) -> Option<EvalVerdict> {
        Some(self.comparison.as_ref()?.verdict)
    }

    /// Returns whether the candidate is worse, or a case misses the threshold or cannot be read.
    pub(crate) fn fails(&self) -> bool {
        self.verdict() == Some(EvalVerdict::Worse)
            || self.cases.iter().any(|case| case.misses_threshold)
            || !self.result.unreadable.is_empty()
    }

    /// Returns the cases with those that fail first, and then any others that stand out.
    pub(crate) fn worst_first(&self) -> Vec<&CaseSummary<'a>> {
        let mut cases: Vec<_> = self.cases.iter().collect();
        cases.sort_by_key(|case| (!case.fails(), case.remark().is_empty()));
        cases
    }

    /// Returns whether no trial of the candidate has a score.
    pub(crate) fn is_empty(&self) -> bool {
        self.cases.iter().all(|case| case.score.is_none())
    }

    /// Returns whether some trials that were to run have no score.
    pub(crate) fn is_partial(&self) -> bool {
        self.result.partial.is_some() || self.cases.iter().any(|case| case.is_unfinished)
    }

    /// Returns the candidate's totals, if it has any score.
    pub(crate) fn totals(&self) -> Option<Totals> {
        self.totals_of(|case| &case.candidate)
    }

    /// Returns the baseline's totals, if the sides could be compared.
    pub(crate) fn baseline_totals(&self) -> Option<Totals> {
        self.totals_of(|case| &case.baseline)
    }

    /// In a comparison only the compared cases count, so that both sides' totals cover the same.
    fn totals_of(&self, side: fn(&CaseResult) -> &[TrialResult]) -> Option<Totals> {
        let counted: Vec<_> = self
            .cases
            .iter()
            .filter(|case| case.score.is_some())
            .filter(|case| self.comparison.is_none() || case.difference.is_some())
            .map(|case| case.result)
            .collect();
        let k = counted
            .iter()
            .flat_map(|case| [case.candidate.len(), case.baseline.len()])
            .filter(|trials| *trials > 0)
            .min()?;

        let mut scores = Vec::new();
        let mut chances = Vec::new();
        for trials in counted.into_iter().map(side) {
            scores.push(mean_score(trials)?);
            chances.push(chance_of_drawing(k, passes(trials), trials.len()));
        }
        Some(Totals {
            score: mean(&scores),
            all_pass: mean(&chances),
            k,
        })
    }
}

impl<'a> CaseSummary<'a> {
    fn of(case: &'a CaseResult, eval: &EvalResult, shuffles: &Shuffles) -> Self {
        let score = mean_score(&case.candidate);
        let baseline_score = mean_score(&case.baseline);
        let difference = Sample::of(case).map(|sample| Difference::of(&[sample]));

        let misses_threshold = match (eval.threshold, score) {
            (Some(threshold), Some(score)) => score < threshold - ROUNDING,
            (Some(_), None) => true,
            (None, _) => false,
        };
        Self {
            result: case,
            score,
            baseline_score,
            difference,
            shift: difference.and_then(|difference| shuffles.shift_of_case(difference.mean)),
            is_unfinished: score.is_none() || (eval.baseline.is_some() && baseline_score.is_none()),
            misses_threshold,
        }
    }

    /// Returns whether this case alone fails the eval.
    pub(crate) fn fails(&self) -> bool {
        self.shift == Some(Direction::Down) || self.misses_threshold
    }
}

/// Returns how many of `trials` passed.
pub(super) fn passes(trials: &[TrialResult]) -> usize {
    trials.iter().filter(|trial| trial.passed()).count()
}

fn mean_score(trials: &[TrialResult]) -> Option<f64> {
    if trials.is_empty() {
        return None;
    }
    let scores: Vec<_> = trials.iter().map(|trial| trial.score).collect();
    Some(mean(&scores))
}
