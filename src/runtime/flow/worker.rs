//! One agent of one visit to a step.

use super::change;
use super::findings;
use super::finish::{self, EndingStyle};
use super::team::Seat;
use crate::base::code::Code;
use crate::base::diagnostic::{Diagnostic, Result};
use crate::base::text::fill;
use crate::flow::{AGENT_PROMPT, Choices, FAILED, HAS_FINDINGS, PlannedStep};
use crate::model::Role;
use crate::runtime::agent::{self, Agent, AgentSpec, Inherited, StepSpec};
use crate::runtime::permission::PermissionRule;
use crate::runtime::stop::Halt;
use crate::runtime::transcript::{Finish, FlowStart, StoredTranscript};

/// How often an agent is sent back for what it gave as data.
const MAX_CORRECTIONS: usize = 2;

/// How the result of a step that gave no verdict begins. Its outcomes and its reply follow.
pub(super) const NO_OUTCOME: &str = "it named none of its outcomes, ";

/// What every agent of one visit is given.
pub(super) struct Assignment<'a> {
    /// The agent that runs the flow.
    pub(super) caller: &'a Agent,
    pub(super) flow: &'a FlowStart,
    pub(super) step: &'a PlannedStep,
    pub(super) choices: &'a Choices,
    pub(super) style: EndingStyle,
    pub(super) prompt: String,
}

impl Assignment<'_> {
    fn step_spec(&self) -> StepSpec {
        let reply_schema = match self.style {
            EndingStyle::Json => Some(finish::step_schema(self.choices)),
            EndingStyle::Prose | EndingStyle::Call => None,
        };
        StepSpec {
            id: self.step.id.clone(),
            finish_tool: finish::finish_tool(self.choices),
            reply_schema,
        }
    }
}

/// Returns what `caller` passes on to the steps of `flow`, with the grants, model and package of
/// its skill.
pub(super) fn inherited_by_steps(caller: &Agent, flow: &FlowStart) -> Inherited {
    let skill = &flow.skill;
    let mut inherited = caller.for_child(flow.tool_use_id.as_deref());
    inherited
        .rules
        .grant(PermissionRule::grants(&skill.allowed_tools));
    let denials = PermissionRule::denials(&skill.disallowed_tools);
    inherited.rules.deny.extend(denials);
    inherited.package.clone_from(&skill.package);
    if let Some(model) = &skill.model {
        inherited.model = model.clone();
    }
    inherited.effort = skill.effort.or(inherited.effort);
    inherited
}

/// An agent that does a step.
pub(super) struct Worker<'a> {
    agent: Agent,
    choices: &'a Choices,
}

impl<'a> Worker<'a> {
    /// Starts the agent of `seat`, or takes it up again if it was interrupted.
    pub(super) async fn open(assignment: &Assignment<'a>, seat: Seat<'_>) -> Result<Self, Halt> {
        let parts = assignment.caller.parts();
        let Seat {
            called,
            callee,
            agent_id,
        } = seat;

        let mut inherited = inherited_by_steps(assignment.caller, assignment.flow);
        let mut prompt = assignment.prompt.clone();
        // The text is also read by clients, where it must say whom to hand the step to.
        if let Some(called) = called {
            let role = fill(AGENT_PROMPT, &[("called", called)]);
            prompt = format!("{}\n\n{prompt}", role.trim_end());
        }
        match &callee {
            Some(callee) => prompt = agent::first_prompt(&callee.definition, &prompt),
            // A step without an agent is the caller's own work, so it stays at the caller's depth.
            None => inherited.depth = assignment.caller.speaker().depth,
        }

        let agent = if StoredTranscript::has_begun(&parts.session.subagent_transcript(&agent_id))? {
            agent::reopen(inherited, &agent_id)?
        } else {
            let spec = AgentSpec {
                agent_id: Some(agent_id),
                callee,
                model: None,
                effort: None,
                step: Some(assignment.step_spec()),
                skill_in_prompt: Some(assignment.flow.plan.skill.clone()),
                ..AgentSpec::default()
            };
            agent::start(inherited, spec).await?
        };

        let transcript = agent.transcript();
        transcript.repair()?;
        if transcript.state().messages.is_empty() {
            let prompt = change::before_prompt(&agent, assignment.flow, assignment.step, prompt)?;
            transcript.say(Role::User, &prompt)?;
        }
        Ok(Self {
            agent,
            choices: assignment.choices,
        })
    }

    /// Returns the name of its definition.
    pub(super) fn name(&self) -> &str {
        &self.agent.speaker().name
    }

    /// Lets it work to its end, and sends back data that is wrong. If that stays so, it has failed.
    pub(super) async fn run(&self) -> Result<Finish, Halt> {
        let mut corrections = 0;
        loop {
            let ended = self.work().await?;
            let objection = match ended.and_then(|finish| self.check(finish, corrections)) {
                Ok(finish) => return Ok(finish),
                Err(objection) => objection,
            };
            if corrections == MAX_CORRECTIONS {
                return Ok(failure(&objection));
            }
            corrections += 1;
            self.reject(&objection)?;
        }
    }

    /// Returns how it ended, or what to send it back for. If that is in doubt, it is asked once.
    async fn work(&self) -> Result<Result<Finish, String>, Halt> {
        let work = agent::run_to_end(&self.agent);
        agent::work_as_subagent(&self.agent, work).await?;

        match self.finish() {
            Ok(finish) if finish.outcome.is_none() && self.must_be_asked(&finish) => {
                self.ask_for_outcome(finish.summary).await
            }
            ended => Ok(ended),
        }
    }

    fn must_be_asked(&self, finish: &Finish) -> bool {
        self.choices.must_name_outcome() || finish::speaks_of_failure(&finish.summary)
    }

    /// Returns `finish` with its findings checked, or what is wrong with them.
    fn check(&self, mut finish: Finish, corrections: usize) -> Result<Finish, String> {
        if !self.choices.reports_findings() || finish.is_failure() {
            finish.findings.clear();
            return Ok(finish);
        }

        let faults = findings::check(&mut finish.findings, &self.agent).join("\n");
        if !faults.is_empty() {
            let template = include_str!("prompts/findings-wrong.md").trim_end();
            return Err(fill(template, &[("faults", &faults)]));
        }

        if finish.findings.is_empty() && finish.outcome.as_deref() == Some(HAS_FINDINGS) {
            if corrections == 0 {
                return Err(include_str!("prompts/findings-missing.md")
                    .trim_end()
                    .to_owned());
            }
            // The outcome stands, since a fault may have no line.
            let message = format!(
                "`{}` says that it has findings, and lists none",
                self.name()
            );
            let warning = Diagnostic::warning(Code::ModelFailed, message);
            self.agent.parts().events.notify(warning);
        }

        if let Some(overruling) = self.choices.overruling()
            && overruling.applies(finish.outcome.as_deref(), &finish.findings)
        {
            let message = format!(
                "`{}` lists findings that are `medium` or worse, so its outcome is `{HAS_FINDINGS}`",
                self.name()
            );
            let warning = Diagnostic::warning(Code::ModelFailed, message);
            self.agent.parts().events.notify(warning);
            finish.outcome = Some(overruling.counts_as.to_owned());
        }
        Ok(finish)
    }

    /// Tells it that the step is not done, and why.
    pub(super) fn reject(&self, reason: &str) -> Result<()> {
        let message = fill(
            include_str!("prompts/step-rejected.md"),
            &[("reason", reason)],
        );
        self.agent.transcript().say(Role::User, &message)
    }

    /// `summary` is its result so far, to which the answer may add.
    async fn ask_for_outcome(&self, mut summary: String) -> Result<Result<Finish, String>, Halt> {
        let template = if self.choices.reports_findings() {
            include_str!("prompts/step-which-findings.md")
        } else {
            include_str!("prompts/step-which.md")
        };
        let listed = self.choices.listed();
        let transcript = self.agent.transcript();
        transcript.say(Role::User, &fill(template, &[("outcomes", &listed)]))?;
        agent::ask_once(&self.agent, &finish::outcome_schema(self.choices)).await?;

        if let Some(called) = &transcript.state().finish
            && !summary.contains(&called.summary)
        {
            summary = format!("{summary}\n\n{}", called.summary);
        }
        Ok(self.finish().map(|answer| match answer.outcome {
            Some(_) => Finish { summary, ..answer },
            None => failure(&format!("{NO_OUTCOME}{listed}\n\n{summary}")),
        }))
    }

    /// Returns how it ended: by its call of `Finish`, or else by its last reply.
    fn finish(&self) -> Result<Finish, String> {
        let state = self.agent.transcript().state();
        let reply = state.last_reply.clone();
        let Some(mut finish) = state.finish.clone() else {
            return finish::read_reply(&reply, self.choices);
        };

        // What it wrote beside the call is part of its result.
        finish.summary = if reply.contains(finish.summary.trim()) {
            reply
        } else {
            format!("{reply}\n\n{}", finish.summary).trim().to_owned()
        };
        Ok(finish)
    }
}

/// Returns the ending of an agent that could not end its step properly, for `reason`.
fn failure(reason: &str) -> Finish {
    Finish {
        outcome: Some(FAILED.to_owned()),
        summary: reason.to_owned(),
        ..Finish::default()
    }
}
