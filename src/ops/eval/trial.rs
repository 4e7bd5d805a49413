//! One trial: a session of one case on one side, in a workspace of its own.

use futures_util::StreamExt;

use super::claude::ClaudeTrial;
use super::eval_dir::{EvalDir, Scratch};
use super::failure::TrialFailure;
use super::kept::TrialRecord;
use super::recorder::Recorder;
use super::request::EvalRequest;
use super::side::Side;
use super::spending::Spending;
use super::{repository, workspace};
use crate::base::code::Code;
use crate::base::diagnostic::{Diagnostic, Error, Result, Severity};
use crate::base::tree::Tree;
use crate::flow::FAILED;
use crate::formats::eval::Case;
use crate::model::Model;
use crate::runtime::{Event, Input, Isolation, Outcome, RunOptions, Session, StepStatus, Stop};

const TOOLS_HINT: &str = "to approve a tool, list it in the case's `allowed_tools`";

/// A case on a side, with all that running it takes.
#[derive(Clone, Copy)]
pub(super) struct Trial<'a> {
    pub(super) case: &'a Case,
    pub(super) side: &'a Side,
    pub(super) isolation: &'a Isolation,
    /// What the side puts in each workspace, if Claude Code is to run the trial.
    pub(super) claude_files: Option<&'a Tree>,
    pub(super) request: &'a EvalRequest,
    pub(super) eval_dir: &'a EvalDir,
    pub(super) spending: &'a Spending,
    pub(super) warn: &'a dyn Fn(&[Diagnostic]),
}

/// What the model's server has done to a turn.
#[derive(Default)]
struct Disturbance {
    /// Whether a request had to be sent again, which takes time.
    has_retried: bool,
    /// Whether a subagent's request failed for good. Its caller goes on without it.
    has_lost_agent: bool,
}

impl Trial<'_> {
    /// Returns the name of its model, if the user or the case gives one.
    pub(super) fn model(&self) -> Option<&str> {
        self.request
            .model
            .as_deref()
            .or(self.case.task.model.as_deref())
    }

    /// Returns what tells the model that `name` means from any other.
    pub(super) fn identify(&self, name: Option<&str>) -> Result<String> {
        if self.claude_files.is_some() {
            return Ok(format!("claude {name:?}"));
        }
        Ok(Model::for_run(name, &self.side.project.settings)?.to_string())
    }

    /// Starts a session that works in `scratch`.
    pub(super) async fn start(&self, scratch: &Scratch) -> Result<Session> {
        let task = &self.case.task;
        let options = RunOptions {
            model: self.model().map(str::to_owned),
            allowed_tools: task.allowed_tools.clone(),
            disallowed_tools: task.disallowed_tools.clone(),
            max_main_turns: Some(task.max_turns_or_default().into()),
            appended_prompt: task.append_system_prompt.clone(),
            max_budget: self.spending.left(),
            trust: self.side.is_trusted,
            ..RunOptions::default()
        };
        let setup = self.eval_dir.setup(scratch, self.isolation, &task.env);
        let linked = self.side.linked.clone();
        Session::start_with(&self.side.project, linked, options, setup).await
    }

    /// Makes the workspace in the empty `scratch`, and has the agent do the task there.
    pub(super) async fn run(&self, scratch: &Scratch) -> Result<TrialRecord, TrialFailure> {
        let root = scratch.workspace();
        self.make_workspace(scratch).await?;
        let claude = self.claude_files.map(|files| ClaudeTrial {
            side: self.side,
            files,
            task: &self.case.task,
            model: self.model(),
            root: &root,
            hidden: self.eval_dir.places_with_cases(self.side),
            spending: self.spending,
        });
        if let Some(claude) = &claude {
            claude.install()?;
        }
        let before = workspace::list(&root);

        let input = self.side.input(&self.case.task)?;
        let mut recorder = Recorder::new(&input.to_string());
        let early_end = match claude {
            Some(claude) => claude.run(&mut recorder).await?,
            None => self.run_session(scratch, input, &mut recorder).await?,
        };
        recorder.evidence.created = &workspace::list(&root) - &before;
        Ok(recorder.finish(early_end.as_deref()))
    }

    async fn make_workspace(&self, scratch: &Scratch) -> Result<(), TrialFailure> {
        let root = scratch.workspace();
        let settings = &self.side.project.settings;
        let setup = &self.case.setup;
        workspace::write_files(setup, &root, settings).map_err(|error| {
            if error.first().code == Code::InvalidPath {
                TrialFailure::Case(error)
            } else {
                TrialFailure::Fatal(error)
            }
        })?;
        if let Some(script) = &setup.scaffold {
            let session = self.start(scratch).await?;
            let scaffolded = workspace::run_scaffold(script, &session).await;
            (self.warn)(&session.end().await);
            scaffolded?;
        }
        if let Some(diff) = &setup.change {
            repository::commit_change(diff, &root, settings).map_err(|error| {
                TrialFailure::Case(error.context("its `change` cannot be applied"))
            })?;
        }
        Ok(())
    }

    /// Has a session do the task, and returns why it stopped, if it was not done.
    async fn run_session(
        &self,
        scratch: &Scratch,
        input: Input,
        recorder: &mut Recorder,
    ) -> Result<Option<String>, TrialFailure> {
        let mut session = self.start(scratch).await?;

        let mut disturbance = Disturbance::default();
        let limit = self.case.task.timeout_or_default();
        let turn = self.follow(&mut session, input, recorder, &mut disturbance);
        let outcome = match tokio::time::timeout(limit, turn).await {
            Ok(Some(outcome)) => outcome,
            Ok(None) => session.interrupted(),
            Err(_) => {
                let message = format!("the trial took more than {} s", limit.as_secs());
                session.dropped(Stop::Timeout, Diagnostic::error(Code::TimedOut, message))
            }
        };
        (self.warn)(&session.end().await);
        self.spending.add(outcome.cost());
        self.check_infrastructure_failure(&outcome, &disturbance)?;

        let evidence = &mut recorder.evidence;
        evidence.last_message = outcome.result;
        evidence.outcome = outcome.flow.outcome;
        let last_status = outcome.flow.steps.last().map(|step| step.status);
        if outcome.stop == Stop::FlowFailed && last_status == Some(StepStatus::Failed) {
            evidence.outcome.get_or_insert_with(|| FAILED.to_owned());
        }
        evidence.findings = outcome.flow.findings;
        Ok(outcome
            .error
            .map(|error| error.first().message().to_owned()))
    }

    /// Runs the turn, and returns its outcome.
    async fn follow(
        &self,
        session: &mut Session,
        input: Input,
        recorder: &mut Recorder,
        disturbance: &mut Disturbance,
    ) -> Option<Outcome> {
        let mut events = session.send(input);
        while let Some(event) = events.next().await {
            match event {
                Event::Message { speaker, message } => {
                    recorder.add(
                        &speaker.name,
                        speaker.parent_tool_use_id.as_deref(),
                        &message,
                    );
                }
                Event::Restarted { .. } => disturbance.has_retried = true,
                Event::AgentFinished { speaker, stop, .. } => {
                    disturbance.has_lost_agent |= stop == Stop::Error && speaker.depth > 0;
                }
                Event::Notice(notice) => self.pass_on(notice),
                Event::Denied {
                    tool_use_id,
                    reason,
                    ..
                } => {
                    let tool = recorder.tool_of(&tool_use_id).unwrap_or("a tool");
                    let message = format!("a trial was denied a call of `{tool}`");
                    let warning = Diagnostic::warning(Code::ToolFailed, message).detail([reason]);
                    (self.warn)(&[warning.hint(TOOLS_HINT)]);
                }
                Event::Finished(outcome) => return Some(outcome),
                Event::AgentStarted { .. }
                | Event::Text { .. }
                | Event::Step(_)
                | Event::Question(_) => {}
            }
        }
        None
    }

    /// Tells the user of `notice`, unless it is that a flow ends once it has given its verdict.
    fn pass_on(&self, notice: Diagnostic) {
        if notice.code != Code::StepSkipped {
            (self.warn)(&[notice]);
        } else if notice.severity != Severity::Note {
            (self.warn)(&[notice.hint(TOOLS_HINT)]);
        }
    }

    /// Fails if the turn's end is the doing of the server, the budget or this machine.
    fn check_infrastructure_failure(
        &self,
        outcome: &Outcome,
        disturbance: &Disturbance,
    ) -> Result<(), TrialFailure> {
        if let Some(refusal) = self.eval_dir.models.refusal() {
            return Err(TrialFailure::Fatal(refusal));
        }
        if let Some(error) = outcome.error.clone() {
            let code = error.first().code;
            if matches!(code, Code::ModelSetup | Code::NoPrice | Code::Sandbox) {
                return Err(TrialFailure::Fatal(error));
            }
            if outcome.stop == Stop::MaxBudget {
                return Err(TrialFailure::Budget);
            }
            let is_delayed = outcome.stop == Stop::Timeout && disturbance.has_retried;
            if is_delayed || (outcome.stop == Stop::Error && code == Code::ModelFailed) {
                return Err(TrialFailure::Api(error));
            }
        }
        if disturbance.has_lost_agent {
            let error = Error::new(Code::ModelFailed, "a subagent's request failed");
            return Err(TrialFailure::Api(error));
        }
        Ok(())
    }
}
