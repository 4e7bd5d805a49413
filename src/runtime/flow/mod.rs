//! Flows: code keeps the index of a skill's steps, so that none is skipped.
//!
//! The index is records in the caller's transcript. Each step is a context of its own.

mod outcome;
mod prompt;
mod step;

use std::path::{Path, PathBuf};

use futures_util::future::BoxFuture;

use super::agent::Agent;
use super::event::{self, Event, Halt, StepStatus, Stop};
use super::record::{Active, FlowStart, Record};
use super::state::FlowState;
use super::tools::Output;
use crate::base::code::Code;
use crate::base::diagnostic::{Diagnostic, Error, Result, bail};
use crate::base::text::{count, one_line};
use crate::flow::{FlowPlan, FlowProgress, PlannedStep, StepEnd};
use crate::formats::definition::{Definition, Namespace};
use crate::formats::package::capability::{Capability, CapabilityKind};
use crate::link::BindingOutcome;
use crate::sys::atomic;

impl FlowState {
    fn progress(&self) -> FlowProgress<'_> {
        FlowProgress {
            plan: &self.start.plan,
            done: &self.done,
        }
    }

    /// The file of the whole result of `done[index]`.
    fn file_name(&self, index: usize) -> String {
        format!("{:02}-step-{}.md", index + 1, self.done[index].step)
    }
}

impl Agent {
    pub(super) async fn start_flow(
        &self,
        skill: &Definition,
        mut plan: FlowPlan,
        arguments: &str,
        active: Active,
        tool_use_id: Option<&str>,
    ) -> Result<String, Halt> {
        let (shared, rules) = (&self.shared, self.current_rules());
        for text in [&mut plan.preamble]
            .into_iter()
            .chain(plan.steps.iter_mut().map(|step| &mut step.text))
            .collect::<Vec<_>>()
        {
            *text = shared
                .render_text(skill, text, arguments, &rules, &self.speaker.name)
                .await?;
        }
        plan.preamble = shared.with_context(format!(
            "{}\n\n{}",
            shared.heading(skill)?,
            plan.preamble.trim()
        ));
        for step in &mut plan.steps {
            let declared = &mut step.declared;
            // To leave a check out would let its step pass unchecked.
            if let Some(command) = &declared.verify
                && shared.withheld.has(
                    skill.package(),
                    &Capability::plain(CapabilityKind::Verify, command),
                )
            {
                let message = format!(
                    "the flow `{}` checks a step with `{command}`, which you have not approved",
                    skill.qualified()
                );
                return Err(Halt::fatal(
                    Stop::Error,
                    Diagnostic::error(Code::Todo, message).hint("approve it with `skillpm trust`"),
                ));
            }
            declared.verify = declared
                .verify
                .as_ref()
                .map(|command| shared.expand(skill, command, None))
                .transpose()?;
        }
        plan.assign_forked_agent(skill);
        if plan.has_agents() {
            // Found out here, it fails one call. In a step, it would end the run.
            self.as_parent(None).require_room()?;
        }
        let folder = format!("{:.8}", uuid::Uuid::new_v4().simple().to_string());
        let start = FlowStart {
            plan,
            arguments: shared.launcher.redactor.redact(arguments),
            skill: active,
            folder,
            tool_use_id: tool_use_id.map(str::to_owned),
        };
        self.transcript.append(Record::FlowStart(start))?;
        self.run_flow().await
    }

    fn flow(&self) -> Result<FlowState> {
        self.transcript
            .state()
            .flow
            .clone()
            .ok_or_else(|| Error::new(Code::Todo, "no flow is under way"))
    }

    fn hand_over(&self, flow: &FlowState) -> PathBuf {
        self.shared.path_policy.hand_over.join(&flow.start.folder)
    }

    /// If a `Skill` call started a flow that was interrupted, finishes the flow and answers the call.
    pub(super) fn answer_open_flow(&self) -> BoxFuture<'_, Result<(), Halt>> {
        Box::pin(async move {
            let Some(call) = self
                .flow()
                .ok()
                .and_then(|flow| flow.start.tool_use_id.clone())
            else {
                return Ok(());
            };
            let result = self.run_flow().await?;
            self.record_result(&call, &Output::new(&result, &self.shared.launcher.redactor))
        })
    }

    /// A step's bound as it is declared now, so that the user can raise it and go on.
    fn bound(&self, plan: &FlowPlan, step: &PlannedStep) -> Option<usize> {
        let linked = &self.shared.linked;
        let current = match linked.find(Namespace::Skills, &plan.skill) {
            Some(BindingOutcome::Bound(skill)) => linked.flow_of(&skill),
            _ => None,
        };
        step.max_visits(current)
    }

    /// Runs the flow in this agent's transcript, from wherever it is to its end.
    pub(super) async fn run_flow(&self) -> Result<String, Halt> {
        let flow = self.flow()?;
        fs_err::create_dir_all(self.hand_over(&flow)).map_err(Error::from)?;
        flow.start
            .plan
            .steps
            .iter()
            .filter(|step| flow.progress().visits(step) == 0)
            .for_each(|step| self.report(&flow, step, StepStatus::Pending, None, ""));
        let ended = self.run_steps().await;
        let flow = self.flow()?;
        match ended {
            Ok(()) => Ok(flow
                .done
                .last()
                .map(|last| last.result.clone())
                .unwrap_or_default()),
            Err(halt) => Err(Halt {
                partial: results_so_far(&flow, &halt.partial),
                is_fatal: true,
                ..halt
            }),
        }
    }

    async fn run_steps(&self) -> Result<(), Halt> {
        loop {
            let flow = self.flow()?;
            if let Some(last) = flow.done.len().checked_sub(1) {
                let path = self.hand_over(&flow).join(flow.file_name(last));
                write_result(&path, &flow.done[last].result)?;
            }
            let Some(at) = flow.progress().due() else {
                return Ok(());
            };
            let (plan, step) = (&flow.start.plan, &flow.start.plan.steps[at]);
            let fail = |problem: String, hint: &str| {
                self.report(&flow, step, StepStatus::Failed, None, &problem);
                Halt::fatal(
                    Stop::FlowFailed,
                    Diagnostic::error(
                        Code::Todo,
                        format!("step {} of `{}` {problem}", step.id, plan.skill),
                    )
                    .hint(hint),
                )
            };
            if let Some(bound) = self
                .bound(plan, step)
                .filter(|bound| flow.progress().visits(step) >= *bound)
            {
                return Err(fail(
                    format!("reached its bound of {}", count(bound, "visit")),
                    "finish the work by hand, or raise its `max-visits` under `[flows]` and run `skillpm run --continue`",
                ));
            }
            self.report(&flow, step, StepStatus::Started, None, "");
            let end = self.run_step(&flow, at).await.inspect_err(|halt| {
                self.report(
                    &flow,
                    step,
                    StepStatus::Failed,
                    None,
                    &halt.error.diagnostics()[0].message,
                )
            })?;
            self.transcript.append(Record::StepEnd(end.clone()))?;
            let StepEnd {
                outcome,
                result,
                failed,
                ..
            } = end;
            if failed {
                return Err(fail(
                    format!("failed: {}", one_line(&result, 400)),
                    "mend the cause; `skillpm run --continue` then tries that step again",
                ));
            }
            self.report(&flow, step, StepStatus::Finished, outcome, &result);
        }
    }

    fn report(
        &self,
        flow: &FlowState,
        step: &PlannedStep,
        status: StepStatus,
        outcome: Option<String>,
        summary: &str,
    ) {
        let (flow, title) = (flow.start.plan.skill.clone(), step.title.clone());
        self.shared.emit(Event::Step(event::Step {
            flow,
            step: step.id.clone(),
            title,
            status,
            outcome,
            summary: summary.to_owned(),
        }));
    }
}

/// Writes a step's result in the hand-over folder. A sandboxed command may have put links there, to have this
/// write outside for it.
fn write_result(path: &Path, result: &str) -> Result<()> {
    if let Some(folder) = path.parent().filter(|folder| folder.is_symlink()) {
        bail!(Code::Todo, "the hand-over folder `{}` has become a link", folder.display(); "remove the link, and run `skillpm run --continue`");
    }
    atomic::put(path, result.as_bytes())
}

/// The newest result of each step, for a flow that did not reach its end.
fn results_so_far(flow: &FlowState, partial: &str) -> String {
    let newest = flow
        .start
        .plan
        .steps
        .iter()
        .filter_map(|step| Some((step, flow.done.iter().rfind(|end| end.step == step.id)?)));
    let sections =
        newest.map(|(step, end)| format!("## Step {} {}\n\n{}", step.id, step.title, end.result));
    sections
        .chain((!partial.is_empty()).then(|| partial.to_owned()))
        .collect::<Vec<_>>()
        .join("\n\n")
}
