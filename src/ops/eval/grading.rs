//! Grading a finished trial, as far as that takes its files, a command or a judge.

use super::claude;
use super::eval_dir::Scratch;
use super::failure::TrialFailure;
use super::kept::{KeptTrials, TrialRecord};
use super::request::EvalBaseline;
use super::trial::Trial;
use super::workspace::{self, COMMAND_TIMEOUT};
use crate::base::code::Code;
use crate::base::diagnostic::{Diagnostic, Error};
use crate::base::digest::Digest;
use crate::eval::grade::{self, CommandResult, Grade, Grading, JudgeQuestion, VOTES};
use crate::eval::{GraderResult, TrialResult};
use crate::formats::eval::Grader;
use crate::model::{
    History, Message, Model, ModelError, Price, Request, Role, StopReason, cost_of,
};

/// The most that one vote may take, with the reasoning before it.
const MAX_VOTE_TOKENS: u64 = 2048;

/// One kept trial that is being graded. All that costs time or money is kept with it.
pub(super) struct TrialGrader<'a> {
    pub(super) trial: Trial<'a>,
    pub(super) kept: &'a KeptTrials,
    pub(super) key: &'a Digest,
    pub(super) record: TrialRecord,
}

impl TrialGrader<'_> {
    /// Returns the trial's score. `scratch` is where it ran, if it has just done so.
    pub(super) async fn score(
        mut self,
        scratch: Option<Scratch>,
    ) -> Result<TrialResult, TrialFailure> {
        let is_against_none = self.trial.request.baseline == Some(EvalBaseline::None);
        let graders = grade::scored(&self.trial.case.graders, is_against_none);
        self.run_commands(&graders, scratch).await?;

        let root = self.kept.workspace(self.key);
        let mut evidence = self.record.evidence.clone();
        for path in graders.iter().filter_map(|grader| grader.file()) {
            if let Some(text) = workspace::read(&root, path) {
                evidence.files.insert(path.to_string(), text);
            }
        }

        let mut grades = Vec::new();
        for grader in &graders {
            grades.push(
                match grade::grade(grader, &self.trial.case.task, &evidence) {
                    Grading::Done(grade) => grade,
                    Grading::AskJudge(question) => self.judge(&question).await?,
                },
            );
        }

        let score = grade::score(graders.iter().copied().zip(&grades));
        let results = graders
            .iter()
            .zip(grades)
            .map(|(grader, grade)| GraderResult {
                name: grader.name.clone(),
                passed: grade.passed,
                detail: match &self.record.early_end {
                    Some(why) if !grade.passed => {
                        format!("{}; the trial stopped early: {why}", grade.reason)
                    }
                    Some(_) | None => grade.reason,
                },
            });
        Ok(TrialResult {
            score,
            graders: results.collect(),
            transcript: self.record.transcript,
        })
    }

    /// Runs the commands of `graders` in order, unless the record has the result of each.
    async fn run_commands(
        &mut self,
        graders: &[&Grader],
        scratch: Option<Scratch>,
    ) -> Result<(), TrialFailure> {
        let commands: Vec<_> = graders
            .iter()
            .filter_map(|grader| grader.command())
            .collect();
        let results = &mut self.record.evidence.commands;
        if commands
            .iter()
            .all(|command| results.contains_key(*command))
        {
            return Ok(());
        }

        let scratch = match scratch {
            Some(scratch) => scratch,
            None => {
                let scratch = self.trial.eval_dir.scratch(self.key.short())?;
                workspace::copy(&self.kept.workspace(self.key), &scratch.workspace())?;
                scratch
            }
        };
        let session = self.trial.start(&scratch).await?;
        for command in commands {
            let ended = session.run_command(command, COMMAND_TIMEOUT).await?;
            results.insert(
                command.to_owned(),
                CommandResult {
                    succeeded: ended.has_succeeded,
                    output: ended.output,
                },
            );
        }
        (self.trial.warn)(&session.end().await);
        Ok(self.kept.update(self.key, &self.record)?)
    }

    /// Asks the judge for the votes on `question` that the record lacks, and counts them all.
    async fn judge(&mut self, question: &JudgeQuestion) -> Result<Grade, TrialFailure> {
        let name = self
            .trial
            .request
            .judge_model
            .as_deref()
            .or(self.trial.model());
        let model = self.trial.identify(name)?;
        let asked = Digest::of_parts([model.as_str(), question.system, &question.prompt]);

        let mut votes = self.record.votes.get(&asked).cloned().unwrap_or_default();
        while votes.len() < VOTES {
            let vote = self.vote(name, question).await?;
            if vote.trim().is_empty() {
                let error = Error::new(Code::ModelFailed, "the judge gave no vote");
                return Err(TrialFailure::Api(error));
            }
            votes.push(vote);
            self.record.votes.insert(asked.clone(), votes.clone());
            self.kept.update(self.key, &self.record)?;
        }
        Ok(grade::count_votes(&votes))
    }

    async fn vote(
        &self,
        name: Option<&str>,
        question: &JudgeQuestion,
    ) -> Result<String, TrialFailure> {
        let Trial {
            eval_dir,
            spending,
            side,
            ..
        } = self.trial;
        let settings = &side.project.settings;
        if self.trial.claude_files.is_some() {
            let scratch = eval_dir.scratch(&format!("{}-vote", self.key.short()))?;
            return claude::vote(question, name, &scratch.workspace(), settings, spending).await;
        }

        let model = &Model::for_run(name, settings)?;
        let messages = History::from(vec![Message::new(Role::User, &question.prompt)]);
        let request = Request {
            max_tokens: Some(MAX_VOTE_TOKENS),
            ..Request::new(question.system, &[], &messages)
        };

        if let Some(left) = spending.left() {
            let Some(price) = Price::of(model, settings) else {
                let message =
                    format!("the judge `{model}` has no price, so the budget cannot be enforced");
                let error = Diagnostic::error(Code::NoPrice, message)
                    .hint("give it one in `config.toml`, or pass another `--judge-model`");
                return Err(TrialFailure::Fatal(error.into()));
            };
            if price.most(request.estimate_tokens(), MAX_VOTE_TOKENS) > left {
                return Err(TrialFailure::Budget);
            }
        }

        match eval_dir.models.reply(model, request, &|_| {}).await {
            Ok(reply) => {
                spending.add(cost_of(model, reply.usage, settings).into());
                if matches!(
                    reply.stop_reason,
                    StopReason::MaxTokens | StopReason::ContextFull
                ) {
                    let error = Error::new(Code::ModelFailed, "the judge's vote was cut short");
                    return Err(TrialFailure::Api(error));
                }
                Ok(reply.text())
            }
            Err(ModelError::NotFound(error)) => {
                Err(TrialFailure::Fatal(error.context("cannot ask the judge")))
            }
            Err(ModelError::ContextFull(error)) => {
                Err(TrialFailure::TooLong(error.context("cannot ask the judge")))
            }
            Err(ModelError::RejectedReasoning(error) | ModelError::Other(error)) => {
                if eval_dir.models.refusal().is_some() || error.first().code == Code::ModelSetup {
                    return Err(TrialFailure::Fatal(error));
                }
                Err(TrialFailure::Api(error))
            }
        }
    }
}
