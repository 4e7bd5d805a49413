//! Who calls whom, as a tree of plain values for the terminal, Mermaid and JSON to draw.

use std::sync::Arc;

use serde::Serialize;

use super::Linked;
use super::resolution::{Outcome, Resolution, Rule};
use crate::flow::{Exits, FlowPlan};
use crate::formats::definition::Definition;
use crate::formats::definition::reference::Via;

#[derive(Debug, Serialize)]
pub(crate) struct Node {
    /// `skill`, `command`, `agent` or `step`.
    pub(crate) kind: String,
    /// As the caller spells it.
    pub(crate) name: String,
    /// The qualified name of its definition. `None` for a step, and for a name that nothing fills.
    pub(crate) bound_to: Option<String>,
    pub(crate) rule: Option<Rule>,
    /// Why it is bound so, or where a step leads.
    pub(crate) detail: String,
    pub(crate) calls: Vec<Node>,
}

impl Node {
    /// Whether the definition `qualified` is at or below this node.
    pub(crate) fn reaches(&self, qualified: Option<&str>) -> bool {
        qualified.is_some() && self.bound_to.as_deref() == qualified
            || self.calls.iter().any(|node| node.reaches(qualified))
    }
}

impl Linked {
    pub(crate) fn graph(&self, name: &str, resolution: &Resolution) -> Node {
        self.node(name, resolution, &mut Vec::new())
    }

    /// The same, with the steps that `--steps` would find in a skill that declares no flow.
    pub(crate) fn graph_by(&self, name: &str, resolution: &Resolution, by_steps: bool) -> Node {
        let mut root = self.graph(name, resolution);
        if let Some(skill) = resolution
            .winner()
            .filter(|skill| by_steps && self.flow_of(skill).is_none())
            && let Ok(plan) = FlowPlan::from_headings(skill)
        {
            root.calls.splice(
                ..0,
                (0..plan.steps.len()).map(|at| self.step(skill, &plan, at, &mut Vec::new())),
            );
        }
        root
    }

    /// `drawn` holds what is already expanded, which ends cycles and keeps the tree small.
    fn node(&self, name: &str, resolution: &Resolution, drawn: &mut Vec<Arc<Definition>>) -> Node {
        let winner = resolution.winner();
        let mut calls = Vec::new();
        if let Some(winner) = winner.filter(|winner| !drawn.iter().any(|seen| seen.is(winner))) {
            drawn.push(winner.clone());
            let plan = self
                .flow_of(winner)
                .and_then(|flow| FlowPlan::new(winner, flow).ok());
            calls.extend(
                plan.iter()
                    .flat_map(|plan| (0..plan.steps.len()).map(move |at| (plan, at)))
                    .map(|(plan, at)| self.step(winner, plan, at, drawn)),
            );
            let in_steps = |name: &String| {
                plan.iter()
                    .flat_map(|plan| &plan.steps)
                    .any(|step| step.declared.all_agents().any(|agent| agent == name))
            };
            for it in self
                .distinct_uses(winner)
                .iter()
                .filter(|it| !in_steps(&it.reference.name))
            {
                let mut node = self.node(&it.reference.name, &it.resolution, drawn);
                match it.reference.via {
                    Via::Preload => node.detail.insert_str(0, "preloaded; "),
                    Via::Likely => node.detail.insert_str(0, "likely; "),
                    _ => {}
                }
                calls.push(node);
            }
        }
        let detail = match &resolution.outcome {
            Outcome::Broken(path) if resolution.unreadable.is_some() => {
                format!("{}, but `{path}` cannot be read", resolution.reason)
            }
            Outcome::Unbound if resolution.is_claude_codes() => {
                "only Claude Code has it".to_owned()
            }
            Outcome::Broken(target) => {
                format!("{}, but `{target}` does not exist", resolution.reason)
            }
            _ if !resolution.patches.is_empty() => format!("{}; patched", resolution.reason),
            _ => resolution.reason.clone(),
        };
        Node {
            kind: winner.map_or(resolution.space.to_string(), |winner| {
                winner.kind.to_string()
            }),
            name: name.to_owned(),
            bound_to: winner.map(|winner| winner.qualified()),
            rule: Some(resolution.rule),
            detail,
            calls,
        }
    }

    fn step(
        &self,
        skill: &Definition,
        plan: &FlowPlan,
        at: usize,
        drawn: &mut Vec<Arc<Definition>>,
    ) -> Node {
        let step = &plan.steps[at];
        let exits = match plan.exits(at) {
            Exits::Only(to) => vec![format!("then {}", plan.name_of(to))],
            Exits::Named(outcomes) => outcomes
                .into_iter()
                .map(|(outcome, to)| format!("{outcome} → {}", plan.name_of(to)))
                .collect(),
        };
        let bound = step
            .declared
            .max_visits
            .map(|visits| format!("at most {visits} visits"));
        let agent = |name: &String| {
            self.node(
                name,
                &self.resolve(
                    crate::formats::definition::Namespace::Agents,
                    name,
                    self.home_of(skill),
                ),
                drawn,
            )
        };
        Node {
            kind: "step".to_owned(),
            name: format!("{} {}", step.id, step.title).trim_end().to_owned(),
            bound_to: None,
            rule: None,
            detail: exits
                .into_iter()
                .chain(bound)
                .collect::<Vec<_>>()
                .join(", "),
            calls: step.declared.all_agents().map(agent).collect(),
        }
    }
}
