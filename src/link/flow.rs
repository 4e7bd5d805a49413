//! A flow's plan: a skill's steps joined to what is declared about them, and checked.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use crate::base::code::Code;
use crate::base::diagnostic::{Diagnostic, Error, Result};
use crate::base::text::quoted;
use crate::formats::definition::Definition;
use crate::formats::definition::steps::{self, Refusal};
use crate::formats::manifest::flow::{END, Flow, Step};

/// Whole in itself, so that a run can be resumed from it whatever has become of the skill.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Plan {
    pub(crate) skill: String,
    /// The text outside every step.
    pub(crate) preamble: String,
    pub(crate) steps: Vec<PlannedStep>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct PlannedStep {
    pub(crate) id: String,
    pub(crate) title: String,
    pub(crate) text: String,
    pub(crate) declared: Step,
}

impl Plan {
    pub(crate) fn new(skill: &Definition, flow: &Flow) -> Result<Self> {
        let (name, body) = (skill.qualified(), skill.document.body());
        let split = steps::split(body).map_err(|refusal| match refusal {
            Refusal::NoSteps => Diagnostic::error(
                Code::Todo,
                format!("`{name}` cannot run as a flow: it has fewer than two step headings"),
            )
            .hint("give each step a heading such as `## Step 1`, or run it without `--steps`"),
            Refusal::Disorder { id, after, at } => {
                let offset = skill.document.body_offset();
                Diagnostic::error(
                    Code::Todo,
                    format!("`{name}` cannot run as a flow: step {id} comes after step {after}"),
                )
                .at(skill.locate(at.start + offset..at.end + offset))
                .hint("number the steps upwards, each once, or run it without `--steps`")
            }
        })?;
        let steps = split.sections.into_iter().map(|section| PlannedStep {
            declared: flow.steps.get(&section.id).cloned().unwrap_or_default(),
            text: body[section.span].to_owned(),
            id: section.id,
            title: section.title,
        });
        let plan = Self {
            skill: name,
            preamble: split.shared.map(|span| &body[span]).concat(),
            steps: steps.collect(),
        };
        Error::all(plan.contradictions(flow))?;
        Ok(plan)
    }

    pub(crate) fn position(&self, id: &str) -> Option<usize> {
        self.steps.iter().position(|step| step.id == id)
    }

    /// Where each outcome of step `at` leads. `None` is the end, and the key `""` is a step's only way on.
    pub(crate) fn exits(&self, at: usize) -> BTreeMap<&str, Option<usize>> {
        let Step { outcomes, next, .. } = &self.steps[at].declared;
        match next {
            _ if !outcomes.is_empty() => outcomes
                .iter()
                .map(|(outcome, to)| (outcome.as_str(), self.position(to)))
                .collect(),
            Some(next) => [("", self.position(next))].into(),
            None => [("", Some(at + 1).filter(|next| *next < self.steps.len()))].into(),
        }
    }

    fn contradictions(&self, flow: &Flow) -> Vec<Diagnostic> {
        let fault = |problem: String, hint: String| {
            Diagnostic::error(Code::Todo, format!("the flow `{}` {problem}", self.skill)).hint(hint)
        };
        let mut found = Vec::new();
        for (id, step) in &flow.steps {
            let targets = step
                .outcomes
                .values()
                .chain(&step.next)
                .filter(|target| *target != END);
            for unknown in [id]
                .into_iter()
                .chain(targets)
                .filter(|id| self.position(id).is_none())
            {
                let known = quoted(self.steps.iter().map(|step| &step.id));
                found.push(fault(
                    format!("names the unknown step `{unknown}`"),
                    format!("the skill's steps are {known}"),
                ));
            }
            if step.next.is_some() && !step.outcomes.is_empty() {
                found.push(fault(
                    format!("gives step {id} both `next` and `outcomes`"),
                    "keep one of them".into(),
                ));
            }
            if step.all_agents().count() > 1 && step.outcomes.len() > 1 {
                let hint = "let a later step weigh their results and choose the outcome";
                found.push(fault(
                    format!("gives step {id} several agents and several outcomes"),
                    hint.into(),
                ));
            }
        }
        found
    }

    /// Steps that nothing leads to, and loops that nothing bounds.
    pub(crate) fn faults(&self) -> Vec<Diagnostic> {
        let mut faults = Vec::new();
        let reached = self.after(0, |_| true);
        for step in (1..self.steps.len())
            .filter(|at| !reached.contains(at))
            .map(|at| &self.steps[at])
        {
            let fault = Diagnostic::error(
                Code::Todo,
                format!(
                    "step {} of the flow `{}` is unreachable",
                    step.id, self.skill
                ),
            );
            faults.push(fault.hint("lead to it from `next` or `outcomes`, or remove it"));
        }
        let unbounded = |at: usize| self.steps[at].declared.max_visits.is_none();
        if let Some(at) = (0..self.steps.len())
            .find(|&at| unbounded(at) && self.after(at, unbounded).contains(&at))
        {
            let fault = Diagnostic::error(
                Code::Todo,
                format!(
                    "the flow `{}` has a loop without a bound, through step {}",
                    self.skill, self.steps[at].id
                ),
            );
            faults.push(fault.hint("give one step of the loop `max-visits`"));
        }
        faults
    }

    /// The steps that can follow `start`, passing only through those that `open` admits.
    fn after(&self, start: usize, open: impl Fn(usize) -> bool) -> BTreeSet<usize> {
        let (mut reached, mut pending) = (BTreeSet::new(), vec![start]);
        while let Some(at) = pending.pop() {
            pending.extend(
                self.exits(at)
                    .into_values()
                    .flatten()
                    .filter(|&next| open(next) && reached.insert(next)),
            );
        }
        reached
    }
}
