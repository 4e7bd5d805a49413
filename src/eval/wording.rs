//! A summary in words, so that the terminal and every report say the same.

use super::comparison::{Comparison, EvalVerdict};
use super::failures::failures;
use super::interval::Difference;
use super::permutation::Direction;
use super::result::TrialResult;
use super::sensitivity::Sensitivity;
use super::summary::{CaseSummary, Summary, passes};
use crate::base::text::{count, one_line};

/// The most cases that a sentence names.
const MAX_NAMED: usize = 8;

/// How much of a grader's reason a table shows.
const MAX_REASON_CHARS: usize = 160;

/// How a format sets apart the text in a sentence that is not ours.
#[derive(Clone, Copy)]
pub(crate) struct Quoting {
    pub(crate) name: fn(&str) -> String,
    pub(crate) reason: fn(&str) -> String,
}

const PLAIN: Quoting = Quoting {
    name: |name| format!("`{}`", one_line(name, usize::MAX)),
    reason: |reason| one_line(reason, usize::MAX),
};

impl Summary<'_> {
    /// Returns the result in a few words, all of which are ours.
    pub(crate) fn headline(&self) -> String {
        let mut headline = match (self.verdict(), self.totals()) {
            (Some(EvalVerdict::Better), _) => "Better than the baseline".to_owned(),
            (Some(EvalVerdict::Worse), _) => "Worse than the baseline".to_owned(),
            (Some(EvalVerdict::NoDetectableChange), _) => "No detectable change".to_owned(),
            (None, Some(totals)) => format!("Score {:.2}", totals.score),
            (None, None) => "Nothing was scored".to_owned(),
        };

        let missed = self.cases.iter().filter(|case| case.misses_threshold);
        for (cases, fault) in [
            (missed.count(), "short of the threshold"),
            (self.result.unreadable.len(), "unreadable"),
        ] {
            if cases > 0 {
                headline += &format!(", {} {fault}", count(cases, "case"));
            }
        }
        if self.is_partial() {
            headline += " (partial result)";
        }
        headline
    }

    /// Returns the sentences that explain the headline, as plain text.
    pub(crate) fn notes(&self) -> Vec<String> {
        self.notes_with(PLAIN)
    }

    /// Returns the sentences that explain the headline. None starts with quoted text.
    pub(crate) fn notes_with(&self, quoting: Quoting) -> Vec<String> {
        let mut notes = Vec::new();
        if let Some(reason) = &self.result.partial {
            let reason = (quoting.reason)(reason);
            notes.push(format!("This result is partial: {reason}."));
        }
        notes.extend(self.score_note(quoting));
        if let Some(comparison) = &self.comparison {
            notes.extend(self.verdict_notes(comparison, quoting));
        }

        if let Some(threshold) = self.result.threshold {
            notes.push(match self.named(|case| case.misses_threshold, quoting) {
                Some(names) => format!("The threshold of {threshold} is not met by {names}."),
                None => format!("No case that ran is below the threshold of {threshold}."),
            });
        }
        if let Some(names) = self.named(|case| case.is_unfinished, quoting) {
            notes.push(format!("Scores are missing for {names}."));
        }
        let unreadable = self.result.unreadable.iter();
        if let Some(names) = list(unreadable.map(|case| &case.name), quoting) {
            notes.push(format!("The eval fails, since it could not read {names}."));
        }
        notes.extend(self.all_pass_note());
        notes
    }

    /// Returns how much was run, and what it cost.
    pub(crate) fn extent(&self) -> String {
        let cases = self.result.cases.iter();
        let trials = cases.map(|case| case.candidate.len() + case.baseline.len());
        let cost = match self.result.cost {
            Some(cost) => cost.to_string(),
            None => "cost unknown".to_owned(),
        };
        let cases = count(self.cases.len(), "case");
        format!("{cases}, {}, {cost}", count(trials.sum(), "trial"))
    }

    fn score_note(&self, quoting: Quoting) -> Option<String> {
        let name = (quoting.name)(self.result.baseline.as_ref()?);
        let Some(comparison) = &self.comparison else {
            return Some(format!(
                "There is no verdict: no case was scored for both the candidate and {name}."
            ));
        };
        Some(format!(
            "The candidate scores {:.2}, and the baseline, {name}, {:.2}. \
             The difference is {}, with a 95% interval of {}.",
            self.totals()?.score,
            self.baseline_totals()?.score,
            comparison.difference.mean_text(),
            comparison.difference.interval_text(),
        ))
    }

    /// Says what the verdict rests on, and explains an interval that seems to disagree.
    fn verdict_notes(&self, comparison: &Comparison, quoting: Quoting) -> Vec<String> {
        let mut notes = Vec::new();
        let mut has_rise = false;
        for (direction, moved) in [(Direction::Down, "fell"), (Direction::Up, "rose")] {
            let names = self.named(|case| case.shift == Some(direction), quoting);
            let what = match (comparison.shift == Some(direction), names) {
                (true, Some(names)) => format!("The mean score, and the score of {names},"),
                (true, None) => "The mean score".to_owned(),
                (false, Some(names)) => format!("The score of {names}"),
                (false, None) => continue,
            };
            notes.push(format!("{what} {moved} by more than chance explains."));
            has_rise |= direction == Direction::Up;
        }

        let is_mean_the_cause = match comparison.verdict {
            EvalVerdict::Worse => comparison.shift == Some(Direction::Down),
            EvalVerdict::Better => comparison.shift == Some(Direction::Up),
            EvalVerdict::NoDetectableChange => false,
        };
        let includes_zero = comparison.difference.includes_zero();

        if comparison.verdict == EvalVerdict::NoDetectableChange {
            if !includes_zero {
                notes.push(only_an_estimate("leaves out"));
            }
            notes.push(sensitivity_note(comparison.sensitivity));
        } else if comparison.verdict == EvalVerdict::Worse && has_rise {
            notes.push("A fall makes the verdict \"worse\", whatever else rose.".to_owned());
        } else if !is_mean_the_cause {
            let note = "One such case decides the verdict, whatever the mean and its interval say.";
            notes.push(note.to_owned());
        } else if includes_zero {
            notes.push(only_an_estimate("includes"));
        }

        if let Some(names) = self.named(only_seems_changed, quoting) {
            notes.push(format!(
                "The interval of {names} leaves out zero, but chance can do that to a single case."
            ));
        }
        notes
    }

    fn all_pass_note(&self) -> Option<String> {
        let totals = self.totals().filter(|totals| totals.k > 1)?;
        let mut note = format!(
            "The chance that a case passes {k} times out of {k} (pass^{k}) is {:.0}%",
            totals.all_pass * 100.0,
            k = totals.k,
        );
        if let Some(baseline) = self.baseline_totals() {
            note += &format!(", and {:.0}% for the baseline", baseline.all_pass * 100.0);
        }
        Some(note + ".")
    }

    fn named(&self, wanted: impl Fn(&CaseSummary) -> bool, quoting: Quoting) -> Option<String> {
        let cases = self.cases.iter().filter(|case| wanted(case));
        list(cases.map(|case| &case.result.name), quoting)
    }
}

fn list<'a>(names: impl Iterator<Item = &'a String>, quoting: Quoting) -> Option<String> {
    let names: Vec<_> = names.map(|name| (quoting.name)(name)).collect();
    if names.is_empty() {
        return None;
    }
    Some(match names.len().saturating_sub(MAX_NAMED) {
        0 => names.join(", "),
        more => format!("{} and {more} more", names[..MAX_NAMED].join(", ")),
    })
}

fn only_seems_changed(case: &CaseSummary) -> bool {
    case.shift.is_none()
        && case
            .difference
            .is_some_and(|difference| !difference.includes_zero())
}

fn only_an_estimate(relation: &str) -> String {
    format!(
        "The interval {relation} zero, but it is only an estimate: the verdict comes from a more exact test."
    )
}

fn sensitivity_note(sensitivity: Sensitivity) -> String {
    let finding = match sensitivity {
        Sensitivity::Drop(drop) => {
            format!("This suite would find a drop of about {drop:.2} four times in five")
        }
        Sensitivity::Rise(rise) => format!(
            "The scores are too low to show a drop reliably. \
             This suite would find a rise of about {rise:.2} four times in five"
        ),
        Sensitivity::Unreliable => {
            "This suite is too small to find even a large change reliably".to_owned()
        }
        Sensitivity::TooSmall => "This suite is too small to show any change".to_owned(),
    };
    finding + "; to see more, add cases or raise `--runs`."
}

impl CaseSummary<'_> {
    /// Returns the candidate's score, with how many of its trials passed: `0.80 (4/5)`.
    pub(crate) fn score_text(&self) -> String {
        side_text(self.score, &self.result.candidate)
    }

    /// Returns the same as [`Self::score_text`], for the baseline.
    pub(crate) fn baseline_text(&self) -> String {
        side_text(self.baseline_score, &self.result.baseline)
    }

    /// Returns the difference with its interval, or a dash.
    pub(crate) fn difference_text(&self) -> String {
        self.difference.map_or("-".to_owned(), Difference::text)
    }

    /// Returns what stands out about the case, which may be nothing.
    pub(crate) fn remark(&self) -> String {
        let mut remarks = Vec::new();
        match self.shift {
            Some(Direction::Down) => remarks.push("worse"),
            Some(Direction::Up) => remarks.push("better"),
            None => {}
        }
        if self.score.is_none() {
            return "not scored".to_owned();
        }
        if self.misses_threshold {
            remarks.push("below the threshold");
        }
        if self.is_unfinished {
            remarks.push("not compared");
        }
        remarks.join(", ")
    }

    /// Returns the [`Self::remark`], and then the candidate's most frequent failure, as plain text.
    pub(crate) fn remark_with_failure(&self) -> String {
        let mut note = self.remark();
        let failures = failures(&self.result.candidate);
        let Some((first, others)) = failures.split_first() else {
            return note;
        };

        if !note.is_empty() {
            note += "; ";
        }
        let reason = one_line(first.reason, MAX_REASON_CHARS);
        note += &format!("`{}` failed: {reason}", first.grader);
        if !others.is_empty() {
            note += &format!(" (and {} more in `--json`)", others.len());
        }
        note
    }
}

fn side_text(score: Option<f64>, trials: &[TrialResult]) -> String {
    match score {
        Some(score) => format!("{score:.2} ({}/{})", passes(trials), trials.len()),
        None => "-".to_owned(),
    }
}

impl Difference {
    /// Returns the mean, and the interval in brackets.
    pub(crate) fn text(self) -> String {
        format!("{} ({})", self.mean_text(), self.interval_text())
    }

    fn mean_text(self) -> String {
        signed(self.mean)
    }

    fn interval_text(self) -> String {
        format!("{} to {}", signed(self.low), signed(self.high))
    }
}

fn signed(number: f64) -> String {
    format!("{number:+.2}").replace("-0.00", "+0.00")
}
