//! Using a skill: in the caller's context, in a fork of its own, or as a flow.

use std::sync::Arc;

use super::agent::Agent;
use super::context::{Brief, new_agent_id};
use super::event::Halt;
use super::record::{Active, Record, Used};
use super::subagent::first_prompt;
use super::unsupported;
use crate::base::code::Code;
use crate::base::diagnostic::{Diagnostic, Result};
use crate::flow::FlowPlan;
use crate::formats::definition::{Definition, Namespace, steps};
use crate::formats::manifest::flow::Flow;
use crate::link::{BindingOutcome, Resolution};
use crate::model::message::Role;

/// Past this many steps, a model that reads them all as prose starts to skip some.
const MANY_STEPS: usize = 10;

pub(super) enum Invoked {
    /// Instructions for the caller to follow.
    Text(String),
    /// It ran elsewhere, and this is its result.
    Done(String),
}

impl Agent {
    /// `tool_use_id` is the `Skill` call, if the model made one. Otherwise the user named the skill.
    pub(super) async fn invoke(
        &self,
        called: &str,
        resolution: &Resolution,
        arguments: &str,
        tool_use_id: Option<&str>,
    ) -> Result<Invoked, Halt> {
        let shared = &self.shared;
        let skill = shared.winner(resolution, called)?;
        shared
            .preflight(&skill)
            .map_err(|error| Halt::fatal(super::event::Stop::Unbound, error))?;
        unsupported::of_definition(&skill, shared)
            .into_iter()
            .for_each(|warning| shared.notice(warning));
        Used::of(called, resolution, &shared.linked)
            .map(|used| self.transcript.append(Record::Definition(used)))
            .transpose()?;
        let active = Active {
            // A skill of the project's that stands in for a package's still uses that package's names.
            package: skill
                .package()
                .or(resolution.package.as_ref())
                .map(ToString::to_string),
            allowed_tools: shared.grants(&skill)?,
            model: skill
                .model()
                .map(|name| self.as_parent(None).choose_model(name)),
        };

        let forced = (tool_use_id.is_none() && shared.options.steps).then(Flow::default);
        if let Some(flow) = shared
            .linked
            .flow_of(&skill)
            .or(forced.as_ref())
            .filter(|_| self.transcript.start.step.is_none())
        {
            let plan = FlowPlan::new(&skill, flow)?;
            return self
                .start_flow(&skill, plan, arguments, active, tool_use_id)
                .await
                .map(Invoked::Done);
        }
        if let Some(steps) = steps::split(skill.document.body())
            .ok()
            .map(|split| split.sections.len())
            .filter(|steps| *steps > MANY_STEPS)
        {
            let long = Diagnostic::note(
                Code::Todo,
                format!("`{called}` has {steps} steps, and a model may skip some"),
            );
            shared.notice(long.hint(format!("`skillpm run {called} --steps` runs each in turn")));
        }
        let text = shared
            .render(&skill, arguments, &self.current_rules(), &self.speaker.name)
            .await?;
        if let Some(result) = self.fork(&skill, &text, &active, tool_use_id).await? {
            return Ok(Invoked::Done(result));
        }
        self.transcript.append(Record::Skill(active))?;
        Ok(Invoked::Text(text))
    }

    /// Runs a skill with `context: fork` in its agent. `None` if it is for this agent to do after all.
    async fn fork(
        &self,
        skill: &Arc<Definition>,
        text: &str,
        active: &Active,
        tool_use_id: Option<&str>,
    ) -> Result<Option<String>, Halt> {
        let Some(called) = skill.skill().fork_agent.clone() else {
            return Ok(None);
        };
        let linked = &self.shared.linked;
        let resolution = linked.resolve(Namespace::Agents, &called, linked.home_of(skill));
        let parent = self.as_parent(tool_use_id);
        if matches!(resolution.outcome, BindingOutcome::Main)
            || self.is(&resolution)
            || parent.require_room().is_err()
        {
            return Ok(None);
        }
        let agent = self.shared.winner(&resolution, &called)?;
        let brief = Brief {
            agent_id: Some(new_agent_id()),
            definition: Used::of(&called, &resolution, linked).map(|used| (agent.clone(), used)),
            model: skill.model().map(str::to_owned),
            doing: Some(skill.qualified()),
            step: None,
        };
        // All that it needs is in its own transcript before the caller's names it, so it can be taken up from there.
        let child = parent.start(brief).await?;
        child.transcript.append(Record::Skill(Active {
            model: None,
            ..active.clone()
        }))?;
        child.transcript.say(
            Role::User,
            &first_prompt(&agent, &self.shared.with_context(text.to_owned())),
        )?;
        self.note_child(&child, tool_use_id, false)?;
        child.perform(None).await.map(Some)
    }
}

impl super::shared::Shared {
    /// Fails if `target` reaches a name that is unbound, and warns of those that only seem to be.
    pub(super) fn preflight(&self, target: &Arc<Definition>) -> Result<()> {
        super::plan::preflight(&self.linked, target).map(|warnings| {
            warnings
                .into_iter()
                .for_each(|warning| self.notice(warning))
        })
    }
}
