//! Results for tests.

use super::{CaseResult, EvalResult, GraderResult, TrialResult};

pub(crate) const PASSES: &[f64] = &[1.0; 5];
pub(crate) const FAILS: &[f64] = &[0.0; 5];

/// Returns a result whose cases, `case-0` and on, have these scores of candidate and baseline.
pub(crate) fn compared(cases: &[(&[f64], &[f64])]) -> EvalResult {
    let mut result = EvalResult {
        baseline: Some("original".to_owned()),
        ..EvalResult::default()
    };
    for (index, (candidate, baseline)) in cases.iter().enumerate() {
        result.cases.push(CaseResult {
            name: format!("case-{index}"),
            candidate: candidate.iter().copied().map(trial).collect(),
            baseline: baseline.iter().copied().map(trial).collect(),
        });
    }
    result
}

fn trial(score: f64) -> TrialResult {
    TrialResult {
        score,
        graders: vec![GraderResult {
            name: "finds-the-flaw".to_owned(),
            passed: score == 1.0,
            detail: "looked for a finding at line 7".to_owned(),
        }],
        transcript: format!("an answer worth {score}"),
    }
}
