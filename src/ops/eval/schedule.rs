//! Running all the trials of an eval, and gathering their scores.

use std::collections::BTreeMap;

use futures_util::{StreamExt, stream};

use super::eval_dir::EvalDir;
use super::failure::{Failures, TrialFailure};
use super::grading::TrialGrader;
use super::kept::KeptTrials;
use super::order::{TrialId, trial_order};
use super::plan::EvalPlan;
use super::side::{Role, Side};
use super::spending::Spending;
use super::trial::Trial;
use super::{claude, fingerprint};
use crate::base::code::Code;
use crate::base::diagnostic::{Diagnostic, Result};
use crate::base::digest::Digest;
use crate::base::tree::Tree;
use crate::eval::{CaseResult, EvalResult, TrialResult, UnrunnableCase};
use crate::formats::eval::Case;
use crate::ops::run::Runner;
use crate::runtime::Isolation;

const DEFAULT_JOBS: usize = 4;

/// How often a trial is begun while the model's server fails. Each request has its own retries too.
const ATTEMPTS: usize = 3;

/// What there is to tell while an eval runs.
pub(crate) enum EvalProgress {
    /// A trial has its score, and is the `done`th to have one.
    Scored {
        done: usize,
        label: String,
        score: f64,
    },
    /// This many of the scores are of trials that an earlier eval ran.
    Reused(usize),
}

/// What all the trials of one side share.
struct ReadySide {
    isolation: Isolation,
    claude_files: Option<Tree>,
    /// The digest of all that could alter its trials, besides their case and their model.
    digest: Digest,
}

/// An eval that is under way.
struct Schedule<'a> {
    plan: &'a EvalPlan,
    sides: Vec<ReadySide>,
    kept: KeptTrials,
    /// Where a trial goes if another eval is at the same one, so that neither waits.
    unkept: KeptTrials,
    eval_dir: EvalDir,
    spending: Spending,
    warn: &'a dyn Fn(&[Diagnostic]),
    failures: Failures,
}

/// The score of one trial.
struct Scored {
    result: TrialResult,
    is_reused: bool,
}

/// Runs the trials of `plan` that are not kept already, and grades them all.
pub(crate) async fn run_eval(
    plan: &EvalPlan,
    warn: &dyn Fn(&[Diagnostic]),
    progress: impl Fn(EvalProgress),
) -> Result<EvalResult> {
    let request = &plan.request;
    let here = &plan.sides[0].project;
    let eval_dir = EvalDir::new(here)?;
    let mut schedule = Schedule {
        plan,
        sides: Vec::new(),
        kept: KeptTrials::open(here).await?,
        unkept: KeptTrials::at(eval_dir.unkept()).await?,
        eval_dir,
        spending: Spending::new(request.max_budget),
        warn,
        failures: Failures::default(),
    };
    for side in &plan.sides {
        let ready = schedule.make_ready(side).await?;
        schedule.sides.push(ready);
    }

    let jobs = match request.max_budget {
        Some(_) => 1,
        None => request.jobs.unwrap_or(DEFAULT_JOBS),
    };
    let schedule = &schedule;
    let mut ended = stream::iter(trial_order(plan))
        .map(|id| async move { (id, schedule.score(id).await) })
        .buffer_unordered(jobs);

    let mut scores = BTreeMap::new();
    let mut reused = 0;
    while let Some((id, scored)) = ended.next().await {
        let Some(Scored { result, is_reused }) = scored? else {
            continue;
        };
        if is_reused {
            reused += 1;
        } else {
            progress(EvalProgress::Scored {
                done: scores.len() + 1,
                label: format!(
                    "{} ({})",
                    plan.cases[id.case].name, plan.sides[id.side].role
                ),
                score: result.score,
            });
        }
        scores.insert(id, result);
    }
    if reused > 0 {
        progress(EvalProgress::Reused(reused));
    }
    Ok(schedule.result(scores))
}

impl Schedule<'_> {
    async fn make_ready(&mut self, side: &Side) -> Result<ReadySide> {
        let isolation = self.eval_dir.admit(side)?;
        let mut parts = vec![
            side.role.to_string(),
            fingerprint::of_side(side)?.to_string(),
            fingerprint::of_machine(&side.project.settings)?.to_string(),
        ];
        if !side.is_trusted {
            parts.push(fingerprint::of_approvals(side)?.to_string());
        }

        let mut claude_files = None;
        match self.plan.request.runner {
            Runner::Claude => {
                claude_files = Some(claude::files_of(side)?);
                parts.push(fingerprint::of_claude(&side.project.settings)?.to_string());
            }
            Runner::Skillpm => parts.extend(self.instructions(side, &isolation).await?),
        }
        Ok(ReadySide {
            isolation,
            claude_files,
            digest: Digest::of_parts(parts),
        })
    }

    /// Returns the instructions that the trials of `side` get, from a session that is sent nothing.
    async fn instructions(&self, side: &Side, isolation: &Isolation) -> Result<Vec<String>> {
        let mut blank = Case::default();
        blank.task.model = self
            .plan
            .cases
            .first()
            .and_then(|case| case.task.model.clone());
        let scratch = self.eval_dir.scratch("start")?;
        let session = self.trial(&blank, side, isolation).start(&scratch).await?;
        let instructions = session.instructions();
        (self.warn)(&session.end().await);
        Ok(instructions)
    }

    fn trial<'a>(&'a self, case: &'a Case, side: &'a Side, isolation: &'a Isolation) -> Trial<'a> {
        Trial {
            case,
            side,
            isolation,
            claude_files: None,
            request: &self.plan.request,
            eval_dir: &self.eval_dir,
            spending: &self.spending,
            warn: self.warn,
        }
    }

    /// Returns the score of the trial `id`, or `None` if it has none, for a reason that is noted.
    async fn score(&self, id: TrialId) -> Result<Option<Scored>> {
        let case = &self.plan.cases[id.case];
        let side = &self.plan.sides[id.side];
        let ready = &self.sides[id.side];
        let trial = Trial {
            claude_files: ready.claude_files.as_ref(),
            ..self.trial(case, side, &ready.isolation)
        };
        let key = Digest::of_parts([
            ready.digest.to_string(),
            fingerprint::of_case(case).to_string(),
            trial.identify(trial.model())?,
            id.run.to_string(),
        ]);
        // This comes first, so that `--fresh` forgets no trial that it will not run again.
        let must_run = self.plan.request.fresh || self.kept.record(&key).is_none();
        let is_broken = self.failures.why_broken(id.case).is_some();
        if is_broken || (must_run && self.failures.has_stopped()) {
            return Ok(None);
        }
        let claim = self.kept.claim(&key)?;
        let kept = if claim.is_some() {
            &self.kept
        } else {
            &self.unkept
        };
        if self.plan.request.fresh {
            kept.forget(&key)?;
        }
        let is_reused = kept.record(&key).is_some();

        for attempt in 1..=ATTEMPTS {
            let has_stopped = !is_reused && self.failures.has_stopped();
            if has_stopped || self.failures.why_broken(id.case).is_some() {
                break;
            }
            match self.attempt(trial, kept, &key).await {
                Ok(result) => {
                    self.failures.note_score();
                    return Ok(Some(Scored { result, is_reused }));
                }
                Err(TrialFailure::Api(error)) if attempt == ATTEMPTS => {
                    self.failures.note_loss(&error)
                }
                Err(TrialFailure::Api(error)) => {
                    let message = format!("a trial is tried again: {}", error.first().message());
                    (self.warn)(&[Diagnostic::warning(Code::ModelFailed, message)]);
                }
                Err(TrialFailure::Budget) => {
                    self.failures.stop(self.why_budget_stops());
                    break;
                }
                Err(TrialFailure::TooLong(error)) => {
                    self.failures.note_unscored(&error);
                    break;
                }
                Err(TrialFailure::Case(error)) => self.failures.note_broken(id.case, &error),
                Err(TrialFailure::Fatal(error)) => return Err(error),
            }
        }
        Ok(None)
    }

    /// Runs `trial` unless it is kept under `key`, and grades it.
    async fn attempt(
        &self,
        trial: Trial<'_>,
        kept: &KeptTrials,
        key: &Digest,
    ) -> Result<TrialResult, TrialFailure> {
        let (record, scratch) = match kept.record(key) {
            Some(record) => (record, None),
            None => {
                let scratch = self.eval_dir.scratch(key.short())?;
                let record = trial.run(&scratch).await?;
                kept.keep(key, &record, &scratch.workspace())?;
                (record, Some(scratch))
            }
        };
        let grader = TrialGrader {
            trial,
            kept,
            key,
            record,
        };
        grader.score(scratch).await
    }

    fn why_budget_stops(&self) -> String {
        let budget = self.plan.request.max_budget.unwrap_or_default();
        if self.spending.has_lost_count() {
            format!("a cost is unknown, so the budget of {budget} may have run out")
        } else {
            format!("the budget of {budget} ran out")
        }
    }

    fn result(&self, scores: BTreeMap<TrialId, TrialResult>) -> EvalResult {
        let plan = self.plan;
        let mut by_case = vec![CaseResult::default(); plan.cases.len()];
        for (id, result) in scores {
            match plan.sides[id.side].role {
                Role::Candidate => by_case[id.case].candidate.push(result),
                Role::Baseline => by_case[id.case].baseline.push(result),
            }
        }

        let mut cases = Vec::new();
        let mut unreadable = plan.unreadable.clone();
        let mut unscored = 0;
        for (index, (case, scored)) in plan.cases.iter().zip(by_case).enumerate() {
            let name = case.name.clone();
            if let Some(reason) = self.failures.why_broken(index) {
                unreadable.push(UnrunnableCase { name, reason });
            } else {
                unscored += plan.trials_of(case) - scored.candidate.len() - scored.baseline.len();
                cases.push(CaseResult { name, ..scored });
            }
        }

        EvalResult {
            baseline: plan
                .request
                .baseline
                .as_ref()
                .map(|baseline| baseline.name().to_owned()),
            cases,
            unreadable,
            partial: self.failures.why_partial(unscored),
            threshold: plan.request.threshold,
            cost: self.spending.total(),
        }
    }
}
