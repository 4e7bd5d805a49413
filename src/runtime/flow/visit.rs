//! One visit to one step: its agents' work, and the checks on what they left.

use std::path::PathBuf;

use futures_util::future::try_join_all;
use serde_json::Value;

use super::check::StepChecker;
use super::finish::EndingStyle;
use super::worker::{Assignment, Worker, inherited_by_steps};
use super::{change, prompt, team};
use crate::base::code::Code;
use crate::base::diagnostic::{Diagnostic, Result};
use crate::flow::{Choices, Destination, PlannedStep, Route, StepEnd, StepRules, route};
use crate::model::ResponseFormat;
use crate::runtime::agent::{Agent, joint_report};
use crate::runtime::events::{Event, Step, StepStatus};
use crate::runtime::stop::Halt;
use crate::runtime::transcript::{Finish, FlowState};

/// Returns the directory that holds the result of each visit of `flow`, which `caller` runs.
pub(super) fn results_dir(caller: &Agent, flow: &FlowState) -> PathBuf {
    let hand_over = &caller.parts().workspace.paths().hand_over;
    hand_over.join(&flow.start.directory)
}

/// A visit to the step at `index` of a flow.
pub(super) struct Visit<'a> {
    /// The agent that runs the flow.
    pub(super) caller: &'a Agent,
    /// The flow as it is before this visit.
    pub(super) flow: &'a FlowState,
    pub(super) index: usize,
}

impl Visit<'_> {
    /// Returns the step that is visited.
    pub(super) fn step(&self) -> &PlannedStep {
        &self.flow.start.plan.steps[self.index]
    }

    /// Tells the caller of the run how far the step is.
    pub(super) fn report(&self, status: StepStatus, outcome: Option<String>, summary: &str) {
        let step = Step {
            outcome,
            ..self.state(status, summary)
        };
        self.caller.parts().events.emit(Event::Step(step));
    }

    /// Reports that the visit is over with no end of its own, and keeps that for the turn's outcome.
    pub(super) fn report_unfinished(&self, status: StepStatus, reason: &str) {
        self.report(status, None, reason);
        let log = &self.caller.parts().flow_log;
        log.add_unfinished(self.state(status, reason));
    }

    fn state(&self, status: StepStatus, summary: &str) -> Step {
        Step::of(&self.flow.start.plan, self.step(), status, summary)
    }

    /// Has the step done, and sends its agents back while it does not pass and has attempts left.
    pub(super) async fn run(&self) -> Result<StepEnd, Halt> {
        let plan = &self.flow.start.plan;
        let step = self.step();
        if step.declared.finds.is_some() {
            return change::find(self.caller, &self.flow.start, self.index).await;
        }
        let choices = Choices::of(self.flow.progress(), self.index);
        let workers = self.open_workers(&choices).await?;

        let mut attempts = 0;
        loop {
            let work: Vec<_> = workers.iter().map(Worker::run).collect();
            let finishes = try_join_all(work).await?;
            attempts += 1;

            let result = joint_result(&workers, &finishes);
            let endings: Vec<_> = finishes.iter().map(Finish::ending).collect();
            let objection = match route(self.flow.progress(), self.index, &endings) {
                Route::Forward { outcome, to } => match self.check().await {
                    Ok(()) => {
                        if let (Some(outcome), Destination::End) = (&outcome, to) {
                            self.warn_of_dissent(&workers, &finishes, outcome);
                        }
                        let mut end = StepEnd::finished(plan, self.index, outcome, to, result);
                        if choices.reports_findings() {
                            let findings = finishes.into_iter().flat_map(|finish| finish.findings);
                            end.findings = Some(findings.collect());
                        }
                        return Ok(end);
                    }
                    Err(objection) => objection,
                },
                Route::Back { outcome, to } => {
                    return Ok(StepEnd::finished(
                        plan,
                        self.index,
                        Some(outcome),
                        to,
                        result,
                    ));
                }
                Route::Fail { reason } => {
                    let result = format!("{}\n\n{result}", reason.unwrap_or_default());
                    return Ok(StepEnd::failed(step, result.trim_start().to_owned()));
                }
                Route::Retry { reason } => reason,
            };

            if attempts >= StepRules::of(plan, self.index).max_attempts {
                let result = format!("after {attempts} attempts, {objection}");
                return Ok(StepEnd::failed(step, result));
            }
            self.report(StepStatus::Retrying, None, &objection);
            for worker in &workers {
                worker.reject(&objection)?;
            }
        }
    }

    async fn open_workers<'a>(&'a self, choices: &'a Choices) -> Result<Vec<Worker<'a>>, Halt> {
        let step = self.step();
        let seats = team::seats(self.caller, self.flow, step)?;

        let results_dir = results_dir(self.caller, self.flow);
        let style = self.ending_style(choices);
        let ending = style.instructions(choices);
        let assignment = Assignment {
            caller: self.caller,
            flow: &self.flow.start,
            step,
            choices,
            style,
            prompt: prompt::of_step(self.flow, step, &ending, &results_dir),
        };
        let mut workers = Vec::new();
        for seat in seats {
            workers.push(Worker::open(&assignment, seat).await?);
        }
        Ok(workers)
    }

    fn ending_style(&self, choices: &Choices) -> EndingStyle {
        if !choices.must_name_outcome() {
            return EndingStyle::Prose;
        }

        let inherited = inherited_by_steps(self.caller, &self.flow.start);
        let has_tools = !inherited.parts.tools.offered(&inherited.rules).is_empty();
        let takes_schema = inherited
            .model
            .honours(ResponseFormat::JsonSchema(&Value::Null));
        if !has_tools && takes_schema {
            EndingStyle::Json
        } else {
            EndingStyle::Call
        }
    }

    /// Warns of each agent whose own outcome is passed over as the flow ends with `outcome`.
    fn warn_of_dissent(&self, workers: &[Worker], finishes: &[Finish], outcome: &str) {
        for (worker, finish) in workers.iter().zip(finishes) {
            if let Some(own) = &finish.outcome
                && own != outcome
            {
                let message = format!(
                    "the flow ends with the outcome `{outcome}`, though that of `{}` is `{own}`",
                    worker.name()
                );
                let warning = Diagnostic::warning(Code::ModelFailed, message);
                self.caller.parts().events.notify(warning);
            }
        }
    }

    /// Checks the step's `produces` and `verify`. The error is what to tell its agents.
    async fn check(&self) -> Result<(), String> {
        let parts = self.caller.parts();
        let checker = StepChecker {
            workspace: &parts.workspace,
            renderer: &parts.renderer,
            rules: &self.caller.rules(),
            results_dir: &results_dir(self.caller, self.flow),
        };
        checker.check(&self.step().declared).await
    }
}

/// Returns the one result of a step that several agents may have done.
fn joint_result(workers: &[Worker], finishes: &[Finish]) -> String {
    let mut reports = Vec::new();
    for (worker, finish) in workers.iter().zip(finishes) {
        reports.push((worker.name(), finish.summary.as_str()));
    }
    joint_report(&reports)
}
