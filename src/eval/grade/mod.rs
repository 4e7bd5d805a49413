//! Grading a finished trial. `checks` answers each grader from the `evidence`, or says what to ask
//! a `judge`, from whom `blind` keeps the side. [`score`] puts the answers together.

mod answer;
mod blind;
mod checks;
mod evidence;
mod judge;
#[cfg(test)]
mod tests;

pub(crate) use self::answer::Grade;
pub(crate) use self::checks::{Grading, grade};
pub(crate) use self::evidence::{CommandResult, Evidence, ToolCall, bare_name};
pub(crate) use self::judge::{JudgeQuestion, VOTES, count_votes};
use crate::formats::eval::Grader;

/// Returns those of a case's graders that count towards its score.
///
/// Against a baseline with no packages, a grader that needs the package would give the candidate
/// a lead for nothing. It is left out on both sides, unless the case has no other kind.
pub(crate) fn scored(graders: &[Grader], is_against_none: bool) -> Vec<&Grader> {
    let mut scored: Vec<_> = graders.iter().collect();
    if is_against_none && graders.iter().any(|grader| !grader.needs_package) {
        scored.retain(|grader| !grader.needs_package);
    }
    scored
}

/// Returns a trial's score, from 0 to 1: the weighted share of its graders that passed.
pub(crate) fn score<'a>(grades: impl IntoIterator<Item = (&'a Grader, &'a Grade)>) -> f64 {
    let mut passed = 0.0;
    let mut total = 0.0;
    for (grader, grade) in grades {
        total += grader.weight;
        if grade.passed {
            passed += grader.weight;
        }
    }
    if total > 0.0 { passed / total } else { 0.0 }
}
