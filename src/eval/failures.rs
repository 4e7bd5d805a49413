//! Why trials failed, gathered by grader and reason.

use std::cmp::Reverse;

use serde::Serialize;

use super::result::TrialResult;

/// One reason for which one grader failed.
#[derive(Serialize)]
pub(super) struct Failure<'a> {
    pub(super) grader: &'a str,
    pub(super) reason: &'a str,
    /// In how many trials.
    pub(super) trials: usize,
}

/// Returns the failures in `trials`, with the most frequent first.
pub(super) fn failures(trials: &[TrialResult]) -> Vec<Failure<'_>> {
    let mut failures: Vec<Failure> = Vec::new();
    let graders = trials.iter().flat_map(|trial| &trial.graders);
    for failed in graders.filter(|grader| !grader.passed) {
        let same = failures
            .iter_mut()
            .find(|other| other.grader == failed.name && other.reason == failed.detail);
        match same {
            Some(same) => same.trials += 1,
            None => failures.push(Failure {
                grader: &failed.name,
                reason: &failed.detail,
                trials: 1,
            }),
        }
    }
    failures.sort_by_key(|failure| Reverse(failure.trials));
    failures
}
