//! A flow that a script can run.

use super::names::ScriptName;
use super::obstacle;
use super::team::Team;
use crate::flow::FlowPlan;
use crate::formats::definition::Definition;
use crate::formats::manifest::flow::Flow;
use crate::link::{Linked, Member};

/// A package's flow, with the agents that one link gives its steps.
pub(crate) struct EnforcedFlow {
    pub(super) name: ScriptName,
    pub(super) plan: FlowPlan,
    /// One for each step of the plan.
    pub(super) teams: Vec<Team>,
}

impl EnforcedFlow {
    /// Prepares `flow`, which is declared for `skill` of `member`. The error is why it stays prose.
    pub(crate) fn new(
        linked: &Linked,
        member: &Member,
        skill: &Definition,
        flow: &Flow,
    ) -> Result<Self, String> {
        let plan =
            FlowPlan::new(skill, flow).map_err(|error| error.first().message().to_owned())?;
        if let Some(obstacle) = obstacle::find(linked, member, skill, &plan) {
            return Err(obstacle);
        }

        let mut teams = Vec::new();
        for step in &plan.steps {
            teams.push(Team::of(linked, member, &step.declared)?);
        }
        Ok(Self {
            name: ScriptName::of(member.name(), skill),
            plan,
            teams,
        })
    }

    /// Whether a check or an override would lapse if it ran without the hook.
    pub(super) fn needs_hook(&self) -> bool {
        let mut steps = self.plan.steps.iter();
        steps.any(|step| self.name.check(&step.id, &step.declared).is_some())
            || self.teams.iter().any(|team| team.varies)
    }
}
