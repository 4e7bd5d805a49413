//! Taking a flow from step to step.

use std::path::Path;

use super::needs::unmet_need;
use super::visit::{Visit, results_dir};
use super::worker::{NO_OUTCOME, inherited_by_steps};
use crate::base::code::Code;
use crate::base::diagnostic::{Diagnostic, Error, Result, bail};
use crate::base::text::{count, one_line};
use crate::flow::{FlowPlan, StepEnd};
use crate::formats::definition::{Definition, Namespace};
use crate::link::BindingOutcome;
use crate::runtime::agent::{Agent, record_result};
use crate::runtime::events::StepStatus;
use crate::runtime::skill::SkillUse;
use crate::runtime::stop::{Halt, Stop};
use crate::runtime::tools::ToolOutput;
use crate::runtime::transcript::{ActiveSkill, FlowStart, FlowState, TranscriptEntry};
use crate::sys::atomic;

/// How much of a failed step's result is in the run's error.
const MAX_FAILURE_CHARS: usize = 400;

/// A flow that is about to begin.
pub(crate) struct NewFlow<'a> {
    pub(crate) skill: &'a Definition,
    /// Its steps, as the skill has them.
    pub(crate) plan: FlowPlan,
    pub(crate) arguments: &'a str,
    /// What hooks have added to the prompt whose place the flow takes.
    pub(crate) hook_context: &'a [String],
    /// What the skill changes for the agents of its steps.
    pub(crate) active: ActiveSkill,
    /// The `Skill` call that it is to answer, if the model started it.
    pub(crate) call_id: Option<&'a str>,
}

/// Runs flows on behalf of one agent, in whose transcript their progress is kept.
pub(crate) struct FlowRunner<'a> {
    caller: &'a Agent,
}

impl<'a> FlowRunner<'a> {
    /// Returns the runner of `caller`'s flows.
    pub(crate) fn new(caller: &'a Agent) -> Self {
        Self { caller }
    }

    /// Runs `flow` from its first step, and returns the result of its last.
    pub(crate) async fn start(&self, mut flow: NewFlow<'_>) -> Result<String, Halt> {
        self.render(&mut flow).await?;
        flow.plan.assign_forked_agent(flow.skill);
        if flow.plan.has_agents() {
            // Found out here, this fails one call. In a step, it would end the run.
            self.caller.for_child(None).check_depth()?;
        }

        self.caller
            .transcript()
            .append(TranscriptEntry::FlowStart(FlowStart {
                plan: flow.plan,
                arguments: flow.arguments.to_owned(),
                skill: flow.active,
                directory: self.caller.parts().ids.flow(),
                tool_use_id: flow.call_id.map(str::to_owned),
            }))?;
        self.resume().await
    }

    /// Runs the caller's flow from wherever it is, and returns the result of its last step.
    pub(crate) async fn resume(&self) -> Result<String, Halt> {
        let flow = self.state()?;
        fs_err::create_dir_all(results_dir(self.caller, &flow)).map_err(Error::from)?;
        for (index, step) in flow.start.plan.steps.iter().enumerate() {
            if flow.progress().visits(step) == 0 {
                self.visit(&flow, index)
                    .report(StepStatus::Pending, None, "");
            }
        }

        for end in &flow.done {
            self.caller.parts().flow_log.add(&flow.start.plan, end);
        }

        let ended = self.run_steps().await;
        let flow = self.state()?;
        match ended {
            Ok(()) => Ok(flow.done.last().map(StepEnd::text).unwrap_or_default()),
            Err(halt) => Err(Halt {
                partial: results_so_far(&flow, halt.partial),
                is_fatal: true,
                ..halt
            }),
        }
    }

    /// If a `Skill` call started a flow that was interrupted, finishes it and answers the call.
    pub(crate) async fn answer_open_call(&self) -> Result<(), Halt> {
        let flow = self.caller.transcript().state().flow.clone();
        if let Some(flow) = flow
            && let Some(call_id) = &flow.start.tool_use_id
        {
            let result = self.caller.redact(self.resume().await?);
            record_result(self.caller, call_id, &ToolOutput::success(&result))?;
        }
        Ok(())
    }

    /// Puts arguments, variables and the output of inline commands into the plan, once and for all.
    async fn render(&self, flow: &mut NewFlow<'_>) -> Result<(), Halt> {
        let renderer = &self.caller.parts().renderer;
        let skill_use = SkillUse {
            skill: flow.skill,
            arguments: flow.arguments,
            agent: &self.caller.speaker().name,
            rules: &self.caller.rules(),
        };
        let preamble = renderer.render_part(skill_use, &flow.plan.preamble).await?;
        for step in &mut flow.plan.steps {
            step.text = renderer.render_part(skill_use, &step.text).await?;
        }

        let mut sections = flow.hook_context.to_vec();
        sections.push(renderer.heading(flow.skill).await?);
        sections.push(preamble.trim().to_owned());
        flow.plan.preamble = sections.join("\n\n");

        for step in &mut flow.plan.steps {
            if let Some(command) = &mut step.declared.verify {
                *command = renderer.verify_command(flow.skill, command).await?;
            }
        }
        Ok(())
    }

    async fn run_steps(&self) -> Result<(), Halt> {
        loop {
            let flow = self.state()?;
            // Written here, and not as a step ends, so that a resumed run writes it too.
            if let Some(last) = flow.done.len().checked_sub(1) {
                let path = results_dir(self.caller, &flow).join(flow.result_file(last));
                write_result(&path, &flow.done[last].text())?;
            }
            let Some(index) = flow.progress().due() else {
                return Ok(());
            };

            let visit = self.visit(&flow, index);
            let parts = self.caller.parts();
            let rules = inherited_by_steps(self.caller, &flow.start).rules;
            let unmet = unmet_need(&flow.start.plan, index, &rules, parts);
            if let Some(notice) = unmet.map_err(|error| Halt::fatal(Stop::FlowFailed, error))? {
                visit.report_unfinished(StepStatus::Skipped, notice.message());
                parts.events.notify(notice);
                return Ok(());
            }
            self.run_visit(visit).await?;
        }
    }

    async fn run_visit(&self, visit: Visit<'_>) -> Result<(), Halt> {
        self.check_max_visits(&visit)?;
        visit.report(StepStatus::Started, None, "");
        let end = visit.run().await.inspect_err(|halt| {
            visit.report_unfinished(StepStatus::Failed, halt.error.first().message());
        })?;
        self.caller
            .transcript()
            .append(TranscriptEntry::StepEnd(end.clone()))?;
        self.caller
            .parts()
            .flow_log
            .add(&visit.flow.start.plan, &end);

        if end.failed {
            let result = self.caller.redact(end.result);
            let (reason, hint) = explain_failure(&result);
            let problem = format!("failed: {}", one_line(&reason, MAX_FAILURE_CHARS));
            return Err(fail(&visit, &problem, hint));
        }
        visit.report(StepStatus::Finished, end.outcome, &end.result);
        Ok(())
    }

    /// The bound is read as it is declared now, so that the user can raise it and go on.
    fn check_max_visits(&self, visit: &Visit) -> Result<(), Halt> {
        let linked = &self.caller.parts().linked;
        let mut declared = None;
        if let Some(BindingOutcome::Bound(skill)) =
            linked.find(Namespace::Skills, &visit.flow.start.plan.skill)
        {
            declared = linked.flow_of(&skill);
        }

        if let Some(bound) = visit.step().max_visits(declared)
            && visit.flow.progress().visits(visit.step()) >= bound
        {
            let problem = format!("reached its bound of {}", count(bound, "visit"));
            let hint = "finish the work by hand, or raise its `max-visits` under `[flows]` \
                        and run `skillpm run --continue`";
            return Err(fail(visit, &problem, hint));
        }
        Ok(())
    }

    fn visit<'v>(&'v self, flow: &'v FlowState, index: usize) -> Visit<'v> {
        Visit {
            caller: self.caller,
            flow,
            index,
        }
    }

    fn state(&self) -> Result<FlowState> {
        let flow = self.caller.transcript().state().flow.clone();
        flow.ok_or_else(|| Error::new(Code::FlowFailed, "no flow is under way"))
    }
}

/// Returns why a step with this `result` failed, and what to do about it.
fn explain_failure(result: &str) -> (String, &'static str) {
    let Some(rest) = result.strip_prefix(NO_OUTCOME) else {
        let hint = "fix the cause; `skillpm run --continue` then tries that step again";
        return (result.to_owned(), hint);
    };

    let reason = match rest.trim_end().split_once("\n\n") {
        Some((outcomes, reply)) => {
            format!("the model gave no verdict (one of {outcomes}); it said: {reply}")
        }
        None => format!("the model gave no verdict (one of {})", rest.trim_end()),
    };
    let hint = "try that step again with `skillpm run --continue`, or choose another `--model`";
    (reason, hint)
}

/// Reports that the step of `visit` has ended the flow, and returns the halt.
fn fail(visit: &Visit, problem: &str, hint: &str) -> Halt {
    visit.report(StepStatus::Failed, None, problem);
    let skill = &visit.flow.start.plan.skill;
    let message = format!("step {} of `{skill}` {problem}", visit.step().id);
    Halt::fatal(
        Stop::FlowFailed,
        Diagnostic::error(Code::FlowFailed, message).hint(hint),
    )
}

/// Writes a step's result in the hand-over directory. A sandboxed command may have put a link
/// there, to have this write outside for it.
fn write_result(path: &Path, result: &str) -> Result<()> {
    if let Some(directory) = path.parent()
        && directory.is_symlink()
    {
        bail!(
            Code::UnsafeLink,
            "the hand-over folder `{}` has become a link", directory.display();
            "remove the link, and run `skillpm run --continue`"
        );
    }
    atomic::put(path, result.as_bytes())
}

/// Returns the newest result of each step of a flow that did not reach its end, and then the
/// `partial` result of the step that stopped it.
fn results_so_far(flow: &FlowState, partial: String) -> String {
    let mut sections = Vec::new();
    for step in &flow.start.plan.steps {
        if let Some(end) = flow.done.iter().rfind(|end| end.step == step.id) {
            sections.push(format!(
                "## Step {} {}\n\n{}",
                step.id,
                step.title,
                end.text()
            ));
        }
    }
    if !partial.is_empty() {
        sections.push(partial);
    }
    sections.join("\n\n")
}
