//! A summary as the document that `--json` prints.

use serde_json::{Value, json};

use super::failures::failures;
use super::summary::{CaseSummary, Summary};

impl Summary<'_> {
    /// Returns the document. What was not measured is null.
    pub(crate) fn to_json(&self) -> Value {
        let unreadable = self.result.unreadable.iter();
        let unreadable: Vec<_> = unreadable
            .map(|case| json!({"name": case.name, "reason": case.reason}))
            .collect();

        json!({
            "verdict": self.verdict(),
            "difference": self.comparison.as_ref().map(|comparison| comparison.difference),
            "cases": self.cases.iter().map(case_json).collect::<Vec<_>>(),
            "unreadable": unreadable,
            "partial": self.is_partial(),
            "notes": self.notes(),
            "total_cost_usd": self.result.cost,
        })
    }
}

fn case_json(case: &CaseSummary) -> Value {
    json!({
        "name": case.result.name,
        "score": case.score,
        "baseline_score": case.baseline_score,
        "trials": case.result.candidate.len(),
        "baseline_trials": case.result.baseline.len(),
        "failures": failures(&case.result.candidate),
        "baseline_failures": failures(&case.result.baseline),
    })
}
