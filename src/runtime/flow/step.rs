//! One visit to one step: its agents' work, its outcome, and the checks on what it left.

use std::time::Duration;

use futures_util::future::try_join_all;

use super::{outcome, prompt};
use crate::base::code::Code;
use crate::base::diagnostic::Error;
use crate::base::path::RelPath;
use crate::base::text::fill;
use crate::flow::{Choices, PlannedStep, Route, StepEnd, route};
use crate::formats::definition::Namespace;
use crate::link::BindingOutcome;
use crate::model::message::Role;
use crate::runtime::agent::Agent;
use crate::runtime::context::{Brief, new_agent_id};
use crate::runtime::event::{Halt, StepStatus};
use crate::runtime::permission::{Action, Rule};
use crate::runtime::record::{Finish, Record, Used};
use crate::runtime::state::FlowState;
use crate::runtime::subagent::first_prompt;
use crate::runtime::tools::{capped, shell};
use crate::runtime::transcript::has_begun;

const VERIFY_TIMEOUT: Duration = Duration::from_secs(1800);

impl Agent {
    pub(super) async fn run_step(&self, flow: &FlowState, at: usize) -> Result<StepEnd, Halt> {
        let (plan, step) = (&flow.start.plan, &flow.start.plan.steps[at]);
        let choices = Choices::of(flow.progress(), at);
        let workers = self.workers(flow, at, &choices).await?;
        let mut attempt = 1;
        loop {
            let finishes = try_join_all(
                workers
                    .iter()
                    .map(|worker| worker.conclude(&choices))
                    .collect::<Vec<_>>(),
            )
            .await?;
            let result = joined(&finishes, &workers);
            let endings: Vec<_> = finishes.iter().map(Finish::ending).collect();
            let reason = match route(flow.progress(), at, &endings) {
                Route::Forward { outcome, to } => match self.inspect(flow, step).await {
                    Ok(()) => return Ok(StepEnd::finished(plan, at, outcome, to, result)),
                    Err(reason) => reason,
                },
                Route::Back { outcome, to } => {
                    return Ok(StepEnd::finished(plan, at, Some(outcome), to, result));
                }
                Route::Fail {
                    reason: Some(reason),
                } => {
                    return Ok(StepEnd::failed(step, format!("{reason}\n\n{result}")));
                }
                Route::Fail { reason: None } => {
                    return Ok(StepEnd::failed(step, result.trim_start().to_owned()));
                }
                Route::Retry { reason } => reason,
            };
            if attempt >= step.max_attempts() {
                let result = format!("after {attempt} attempts, {reason}");
                return Ok(StepEnd::failed(step, result));
            }
            attempt += 1;
            self.report(flow, step, StepStatus::Retrying, None, &reason);
            let rejection = fill(
                include_str!("../prompts/step-rejected.md"),
                &[("reason", &reason)],
            );
            workers
                .iter()
                .try_for_each(|worker| worker.transcript.say(Role::User, &rejection))?;
        }
    }

    /// The contexts that do the step, each with its prompt. Those of an interrupted visit are taken up again.
    async fn workers(
        &self,
        flow: &FlowState,
        at: usize,
        choices: &Choices,
    ) -> Result<Vec<Self>, Halt> {
        let (start, step) = (&flow.start, &flow.start.plan.steps[at]);
        let mut names: Vec<_> = step.declared.all_agents().map(Some).collect();
        names.extend(names.is_empty().then_some(None));
        let mut agent_ids = flow.under_way.clone();
        if agent_ids.is_empty() {
            agent_ids = names.iter().map(|_| new_agent_id()).collect();
            self.transcript.append(Record::StepStart {
                step: step.id.clone(),
                agent_ids: agent_ids.clone(),
            })?;
        }
        let linked = &self.shared.linked;
        let prompt = prompt::of_step(flow, at, choices, &self.hand_over(flow));
        let mut workers = Vec::new();
        for (called, agent_id) in names.into_iter().zip(agent_ids) {
            let resolution = called.map(|called| {
                (
                    called,
                    linked.resolve(
                        Namespace::Agents,
                        called,
                        start
                            .skill
                            .package
                            .as_ref()
                            .and_then(|name| linked.member(name)),
                    ),
                )
            });
            let definition = match resolution
                .filter(|(_, resolution)| !matches!(resolution.outcome, BindingOutcome::Main))
            {
                Some((called, resolution)) => Some(self.shared.winner(&resolution, called)?)
                    .zip(Used::of(called, &resolution, linked)),
                None => None,
            };
            let mut parent = self.as_parent(start.tool_use_id.as_deref());
            parent.rules.grant(Rule::all(&start.skill.allowed_tools));
            parent.model = start.skill.model.clone().unwrap_or(parent.model);
            parent.package.clone_from(&start.skill.package);
            parent.depth -= usize::from(definition.is_none());

            let first = definition
                .as_ref()
                .map_or(prompt.clone(), |(agent, _)| first_prompt(agent, &prompt));
            let step = Some((step.id.clone(), outcome::finish_tool(choices)));
            let brief = Brief {
                agent_id: Some(agent_id.clone()),
                definition,
                model: None,
                step,
                doing: Some(start.plan.skill.clone()),
            };
            let worker = if has_begun(&parent.path_of(Some(&agent_id)))? {
                parent.reopen(Some(&agent_id))?
            } else {
                parent.start(brief).await?
            };
            worker.transcript.mend()?;
            if worker.transcript.state().messages.is_empty() {
                worker.transcript.say(Role::User, &first)?;
            }
            workers.push(worker);
        }
        Ok(workers)
    }

    /// Lets a step's agent work to its end. If it must name an outcome and has not, it is asked once.
    async fn conclude(&self, choices: &Choices) -> Result<Finish, Halt> {
        // What it wrote beside its `Finish` call is part of its result.
        let ended = || {
            let state = self.transcript.state();
            let beside = state
                .messages
                .iter()
                .rfind(|message| message.role == Role::Assistant)
                .map(|reply| reply.words())
                .unwrap_or_default();
            match state.finish.clone() {
                Some(finish) if beside.contains(finish.summary.trim()) => Finish {
                    summary: beside,
                    ..finish
                },
                Some(finish) => Finish {
                    summary: format!("{beside}\n\n{}", finish.summary).trim().to_owned(),
                    ..finish
                },
                None => Finish {
                    outcome: choices.named_by(&beside),
                    summary: beside,
                    step: None,
                },
            }
        };
        self.supervise(async { self.work().await.map(|_| ended().summary) })
            .await?;
        let first = ended();
        if first.outcome.is_some() || !choices.must_choose() {
            return Ok(first);
        }
        self.transcript.say(
            Role::User,
            &fill(
                include_str!("../prompts/step-which.md"),
                &[("outcomes", &choices.listed())],
            ),
        )?;
        self.ask_once(&outcome::reply_schema(choices)).await?;
        let summary = self
            .transcript
            .state()
            .finish
            .as_ref()
            .map(|finish| finish.summary.clone())
            .filter(|summary| !first.summary.contains(summary.as_str()));
        Ok(Finish {
            summary: [first.summary]
                .into_iter()
                .chain(summary)
                .collect::<Vec<_>>()
                .join("\n\n"),
            ..ended()
        })
    }

    /// Checks `produces` and `verify`. `Err` is what to tell the step.
    async fn inspect(&self, flow: &FlowState, step: &PlannedStep) -> Result<(), String> {
        let folders = [self.shared.project.root.clone(), self.hand_over(flow)];
        for file in &step.declared.produces.0 {
            if !RelPath::new(file)
                .is_ok_and(|path| folders.iter().any(|folder| path.under(folder).exists()))
            {
                return Err(format!("it must produce `{file}`, which does not exist"));
            }
        }
        let Some(command) = &step.declared.verify else {
            return Ok(());
        };
        // The user approved this command with its package, so only a denial stops it.
        let checked = match self.rules.denial(
            "Bash",
            &Action::Shell(command.clone()),
            &self.shared.path_policy,
        ) {
            Some(rule) => Err(Error::new(
                Code::Todo,
                format!("The rule `{rule}` denies it."),
            )),
            None => shell::run(&self.shared, command, VERIFY_TIMEOUT).await,
        };
        checked.map(drop).map_err(|error| {
            format!(
                "its check `{command}` failed. {}",
                capped(&error.to_string(), 4 << 10)
            )
        })
    }
}

/// The one result of a step that several agents may have done.
fn joined(finishes: &[Finish], workers: &[Agent]) -> String {
    if let [only] = finishes {
        return only.summary.clone();
    }
    let section = |(finish, worker): (&Finish, &Agent)| {
        format!("### {}\n\n{}", worker.speaker.name, finish.summary)
    };
    finishes
        .iter()
        .zip(workers)
        .map(section)
        .collect::<Vec<_>>()
        .join("\n\n")
}
