//! `--fail-on`: which verdicts of a run are a no.

use std::collections::BTreeSet;

use strum::VariantArray;

use crate::base::code::Code;
use crate::base::diagnostic::{Diagnostic, Result, bail};
use crate::base::text::quoted;
use crate::flow::FindingSeverity;
use crate::formats::manifest::flow::StepDeclaration;
use crate::link::Linked;
use crate::runtime::{FlowSummary, Outcome, StepStatus, Stop, Target};

/// The words of `--fail-on`, each of which the run can give. With none, every verdict passes.
#[derive(Default)]
pub(crate) struct Gate {
    words: Vec<String>,
}

/// How a turn ended, and what the gate made of that.
pub(crate) struct JudgedOutcome {
    pub(crate) outcome: Outcome,
    /// Why the answer is no, if the turn worked and did not pass.
    pub(crate) objection: Option<String>,
}

impl Gate {
    /// Returns the gate for a run that may take these `steps`. Fails for a word that none can give.
    pub(super) fn new(words: &[String], steps: &[StepDeclaration]) -> Result<Self> {
        let mut known = BTreeSet::new();
        for step in steps {
            known.extend(step.outcomes.keys().map(|outcome| outcome.to_lowercase()));
            if step.reports.is_some() {
                known.extend(FindingSeverity::VARIANTS.iter().map(ToString::to_string));
            }
        }

        let words: Vec<_> = words.iter().map(|word| word.to_lowercase()).collect();
        if let Some(unknown) = words.iter().find(|word| !known.contains(*word)) {
            let message =
                format!("this run can never end with `{unknown}`, which `--fail-on` names");
            let hint = if known.is_empty() {
                "only a flow, such as `pr-review-flow`, gives a verdict; to have your agent review in \
                 it, run `skillpm install pr-review` and `skillpm override pr-reviewer <AGENT>`".to_owned()
            } else {
                format!("it can give {}", quoted(&known))
            };
            return Err(Diagnostic::error(Code::Usage, message).hint(hint).into());
        }
        Ok(Self { words })
    }

    /// Judges a turn. One that never came to a verdict fails, since it must not pass for a good one.
    pub(crate) fn judge(&self, mut outcome: Outcome) -> JudgedOutcome {
        let mut objection = None;
        if outcome.stop == Stop::EndTurn {
            match self.objection(&outcome.flow) {
                Ok(found) => objection = found,
                Err(error) => {
                    outcome.stop = Stop::FlowFailed;
                    outcome.error = Some(error);
                }
            }
        }
        JudgedOutcome { outcome, objection }
    }

    fn objection(&self, summary: &FlowSummary) -> Result<Option<String>> {
        if self.words.is_empty() {
            return Ok(None);
        }

        let mut steps = summary.steps.iter();
        let is_cut_short = steps.any(|step| step.status == StepStatus::Skipped);
        let has_verdict = summary.outcome.is_some() || summary.has_reported;
        if summary.steps.is_empty() || (is_cut_short && !has_verdict) {
            bail!(
                Code::FlowFailed,
                "`--fail-on` has nothing to judge, since no step of this run gave a verdict";
                "start the flow by its name, and allow the tools that its steps need"
            );
        }

        for word in &self.words {
            if summary
                .outcome
                .as_ref()
                .is_some_and(|outcome| outcome.to_lowercase() == *word)
            {
                return Ok(Some(format!("the outcome is `{word}`")));
            }
            if let Ok(least) = word.parse::<FindingSeverity>()
                && summary
                    .findings
                    .iter()
                    .any(|finding| finding.severity >= least)
            {
                return Ok(Some(format!("a finding is `{least}` or worse")));
            }
        }
        Ok(None)
    }
}

/// Returns the declared steps of `target`, and of every flow that it may call.
pub(super) fn steps_of(target: &Target, linked: &Linked) -> Vec<StepDeclaration> {
    let mut steps = Vec::new();
    for reached in linked.reach(&target.definition) {
        if let Some(flow) = linked.flow_of(&reached) {
            steps.extend(flow.steps.values().cloned());
        }
    }
    steps
}
