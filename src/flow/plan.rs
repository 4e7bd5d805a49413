//! A flow's plan: the steps of a skill, each joined to what is declared about it.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::declaration;
use super::exit::{Destination, Exits};
use crate::base::code::Code;
use crate::base::diagnostic::{Diagnostic, Error, Result};
use crate::formats::definition::Definition;
use crate::formats::definition::steps::{self, Refusal};
use crate::formats::manifest::flow::{END, Flow, StepDeclaration};

/// The steps of a flow, in order, with their text.
///
/// It is stored in transcripts, and holds all that is needed to resume a run after its skill has
/// changed or gone.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct FlowPlan {
    /// The qualified name of the skill.
    pub(crate) skill: String,
    /// The text outside every step.
    pub(crate) preamble: String,
    pub(crate) steps: Vec<PlannedStep>,
}

/// One `Step N` section of a skill.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct PlannedStep {
    /// The number in its heading, such as `2` or `2.5`.
    pub(crate) id: String,
    pub(crate) title: String,
    pub(crate) text: String,
    /// Its entry under `[flows]`, which is empty if there is none.
    pub(crate) declared: StepDeclaration,
}

impl FlowPlan {
    /// Plans `skill` as `flow` declares it.
    ///
    /// Fails if the skill has no steps, or if the declaration contradicts them or itself.
    pub(crate) fn new(skill: &Definition, flow: &Flow) -> Result<Self> {
        let body = skill.document.body();
        let split = steps::split(body).map_err(|refusal| cannot_split(skill, refusal))?;

        let mut steps = Vec::new();
        for section in split.sections {
            steps.push(PlannedStep {
                declared: flow.steps.get(&section.id).cloned().unwrap_or_default(),
                text: body[section.span].to_owned(),
                id: section.id,
                title: section.title,
            });
        }

        let name = skill.qualified();
        let step_ids: Vec<_> = steps.iter().map(|step| step.id.as_str()).collect();
        Error::all(declaration::errors(&name, &step_ids, flow))?;

        Ok(Self {
            skill: name,
            preamble: split.shared.map(|span| &body[span]).concat(),
            steps,
        })
    }

    /// Plans `skill` from its headings alone, as `run --steps` does.
    pub(crate) fn from_headings(skill: &Definition) -> Result<Self> {
        Self::new(skill, &Flow::default())
    }

    /// If `skill` has `context: fork`, gives its agent every step that names none.
    pub(crate) fn assign_forked_agent(&mut self, skill: &Definition) {
        for step in &mut self.steps {
            if !step.has_agents() {
                step.declared.agent = skill.skill().fork_agent.clone();
            }
        }
    }

    /// Whether any step is handed to an agent.
    pub(crate) fn has_agents(&self) -> bool {
        self.steps.iter().any(PlannedStep::has_agents)
    }

    /// The index of the step numbered `id`.
    pub(crate) fn index_of(&self, id: &str) -> Option<usize> {
        self.steps.iter().position(|step| step.id == id)
    }

    /// The ways forward from the step at `index`. By default that is the next step in order.
    pub(crate) fn exits(&self, index: usize) -> Exits<'_> {
        let declared = &self.steps[index].declared;
        if !declared.outcomes.is_empty() {
            let mut outcomes = BTreeMap::new();
            for (outcome, target) in &declared.outcomes {
                outcomes.insert(outcome.as_str(), self.destination(target));
            }
            return Exits::Named(outcomes);
        }

        match &declared.next {
            Some(target) => Exits::Only(self.destination(target)),
            None if index + 1 < self.steps.len() => Exits::Only(Destination::Step(index + 1)),
            None => Exits::Only(Destination::End),
        }
    }

    /// `destination` as a manifest spells it: a step's number, or `end`.
    pub(crate) fn name_of(&self, destination: Destination) -> &str {
        match destination {
            Destination::Step(index) => &self.steps[index].id,
            Destination::End => END,
        }
    }

    /// A declared target that is no step's number is `end`, since `new` has refused all others.
    fn destination(&self, target: &str) -> Destination {
        match self.index_of(target) {
            Some(index) => Destination::Step(index),
            None => Destination::End,
        }
    }
}

impl PlannedStep {
    /// Whether it is handed to agents. If not, it is the caller's own work.
    pub(crate) fn has_agents(&self) -> bool {
        self.declared.all_agents().next().is_some()
    }

    /// How many times the flow may enter it, if there is a limit.
    ///
    /// `current` is the flow as it is declared now. Its limit beats the planned one, so that a user
    /// can raise a limit and resume the run.
    pub(crate) fn max_visits(&self, current: Option<&Flow>) -> Option<usize> {
        let redeclared = current.and_then(|flow| flow.steps.get(&self.id)?.max_visits);
        let limit = redeclared.or(self.declared.max_visits)?;
        Some(limit.get() as usize)
    }
}

/// The error for a skill whose headings do not make steps.
fn cannot_split(skill: &Definition, refusal: Refusal) -> Diagnostic {
    let name = skill.qualified();
    match refusal {
        Refusal::NoSteps => Diagnostic::error(
            Code::InvalidFlow,
            format!("`{name}` cannot run as a flow: it has fewer than two step headings"),
        )
        .hint("give each step a heading such as `## Step 1`, or run it without `--steps`"),
        Refusal::Disorder { id, after, at } => {
            let offset = skill.document.body_offset();
            Diagnostic::error(
                Code::InvalidFlow,
                format!("`{name}` cannot run as a flow: step {id} comes after step {after}"),
            )
            .at(skill.locate(at.start + offset..at.end + offset))
            .hint("number the steps upwards, each once, or run it without `--steps`")
        }
    }
}
