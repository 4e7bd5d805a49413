//! One agent of one visit to a step.

use super::finish::{finish_tool, reply_schema};
use crate::base::diagnostic::Result;
use crate::base::text::fill;
use crate::flow::{Choices, PlannedStep};
use crate::formats::definition::Namespace;
use crate::link::{BindingOutcome, Linked};
use crate::model::Role;
use crate::runtime::agent::{self, Agent, AgentSpec, Callee, Inherited, StepSpec};
use crate::runtime::permission::PermissionRule;
use crate::runtime::stop::Halt;
use crate::runtime::transcript::{Finish, FlowStart, StoredTranscript};

/// What every agent of one visit is given.
pub(super) struct Assignment<'a> {
    /// The agent that runs the flow.
    pub(super) caller: &'a Agent,
    pub(super) flow: &'a FlowStart,
    pub(super) step: &'a PlannedStep,
    pub(super) choices: &'a Choices,
    pub(super) prompt: String,
}

impl Assignment<'_> {
    /// Returns the definition that the step means by `called`, or `None` if the name is a slot that
    /// nothing fills.
    fn callee(&self, linked: &Linked, called: &str) -> Result<Option<Callee>, Halt> {
        let package = self.flow.skill.package.as_ref();
        let member = package.and_then(|name| linked.member(name));
        let resolution = linked.resolve(Namespace::Agents, called, member);
        if matches!(resolution.outcome, BindingOutcome::Main) {
            return Ok(None);
        }
        Callee::of(linked, called, &resolution).map(Some)
    }

    /// Returns what the caller passes on, with the grants, model and package of the flow's skill.
    fn inherited(&self) -> Inherited {
        let skill = &self.flow.skill;
        let mut inherited = self.caller.for_child(self.flow.tool_use_id.as_deref());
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
}

/// An agent that does a step.
pub(super) struct Worker<'a> {
    agent: Agent,
    choices: &'a Choices,
}

impl<'a> Worker<'a> {
    /// Starts the agent `called` with the id `agent_id`, or takes it up again if it was
    /// interrupted. With no name, the step is done by an agent like the main one.
    pub(super) async fn open(
        assignment: &Assignment<'a>,
        called: Option<&str>,
        agent_id: &str,
    ) -> Result<Self, Halt> {
        let parts = assignment.caller.parts();
        let callee = match called {
            Some(called) => assignment.callee(&parts.linked, called)?,
            None => None,
        };

        let mut inherited = assignment.inherited();
        let mut prompt = assignment.prompt.clone();
        match &callee {
            Some(callee) => prompt = agent::first_prompt(&callee.definition, &prompt),
            // A step without an agent is the caller's own work, so it stays at the caller's depth.
            None => inherited.depth = assignment.caller.speaker().depth,
        }

        let agent = if StoredTranscript::has_begun(&parts.session.subagent_transcript(agent_id))? {
            agent::reopen(inherited, agent_id)?
        } else {
            let spec = AgentSpec {
                agent_id: Some(agent_id.to_owned()),
                callee,
                model: None,
                effort: None,
                step: Some(StepSpec {
                    id: assignment.step.id.clone(),
                    finish_tool: finish_tool(assignment.choices),
                }),
                skill_in_prompt: Some(assignment.flow.plan.skill.clone()),
            };
            agent::start(inherited, spec).await?
        };

        let transcript = agent.transcript();
        transcript.repair()?;
        if transcript.state().messages.is_empty() {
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

    /// Lets it work to its end. If it must name an outcome and has not, it is asked once.
    pub(super) async fn run(&self) -> Result<Finish, Halt> {
        let work = async {
            agent::run_to_end(&self.agent).await?;
            Ok(self.finish().summary)
        };
        self.agent.with_permit(work).await?;

        let finish = self.finish();
        if finish.outcome.is_none() && self.choices.must_choose() {
            return self.ask_for_outcome(finish.summary).await;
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
    async fn ask_for_outcome(&self, mut summary: String) -> Result<Finish, Halt> {
        let transcript = self.agent.transcript();
        let template = include_str!("prompts/step-which.md");
        transcript.say(
            Role::User,
            &fill(template, &[("outcomes", &self.choices.listed())]),
        )?;
        agent::ask_once(&self.agent, &reply_schema(self.choices)).await?;

        if let Some(called) = &transcript.state().finish
            && !summary.contains(&called.summary)
        {
            summary = format!("{summary}\n\n{}", called.summary);
        }
        Ok(Finish {
            summary,
            ..self.finish()
        })
    }

    /// Returns how it ended: by its call of `Finish`, or else by its last reply.
    fn finish(&self) -> Finish {
        let state = self.agent.transcript().state();
        let reply = state.last_reply.clone();
        let Some(mut finish) = state.finish.clone() else {
            return Finish {
                outcome: self.choices.named_by(&reply),
                summary: reply,
                step: None,
            };
        };

        // What it wrote beside the call is part of its result.
        finish.summary = if reply.contains(finish.summary.trim()) {
            reply
        } else {
            format!("{reply}\n\n{}", finish.summary).trim().to_owned()
        };
        finish
    }
}
