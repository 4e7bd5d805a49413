//! Who calls whom, as a tree of plain values for the terminal, Mermaid and JSON to draw.

use std::collections::BTreeSet;

use serde::Serialize;

use super::files::replaced_files_of;
use super::saved_edits::edits_of;
use crate::flow::{Exits, FlowPlan};
use crate::formats::definition::Definition;
use crate::formats::definition::reference::Via;
use crate::link::id::DefinitionId;
use crate::link::linked::Linked;
use crate::link::resolution::{BindingOutcome, BindingRule, Resolution};

/// A name or a flow's step, with all that it calls. It is the JSON of `graph`.
#[derive(Debug, Serialize)]
pub(crate) struct CallNode {
    /// `skill`, `command`, `agent`, `step`, or `file` for one that is overridden.
    pub(crate) kind: String,
    /// The name as the caller spells it.
    pub(crate) name: String,
    /// The qualified name of its definition. `None` for a step, and for a name with no winner.
    pub(crate) bound_to: Option<String>,
    /// `None` for a step.
    pub(crate) rule: Option<BindingRule>,
    /// Why the name is bound as it is, or where the step leads.
    pub(crate) detail: String,
    /// Whether it runs beside the winner of its name, which is the node before it.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub(crate) also: bool,
    pub(crate) calls: Vec<CallNode>,
}

impl CallNode {
    /// Whether the definition called `qualified` is at or below this node.
    pub(crate) fn reaches(&self, qualified: &str) -> bool {
        self.bound_to.as_deref() == Some(qualified)
            || self.calls.iter().any(|node| node.reaches(qualified))
    }
}

/// The calls below `name`, which resolves to `resolution`.
pub(crate) fn graph(linked: &Linked, name: &str, resolution: &Resolution) -> CallNode {
    TreeBuilder::new(linked).name_node(name, resolution)
}

/// A tree for each agent that runs beside the winner of `name`.
pub(crate) fn graphs_beside(linked: &Linked, name: &str, resolution: &Resolution) -> Vec<CallNode> {
    TreeBuilder::new(linked).beside_nodes(name, resolution)
}

/// Like [`graph`], with the steps that `--steps` would find in a skill that declares no flow.
pub(crate) fn graph_with_steps(linked: &Linked, name: &str, resolution: &Resolution) -> CallNode {
    let mut builder = TreeBuilder::new(linked);
    let mut root = builder.name_node(name, resolution);
    if let Some(skill) = resolution.winner()
        && linked.flow_of(skill).is_none()
        && let Ok(plan) = FlowPlan::from_headings(skill)
    {
        root.calls.splice(..0, builder.step_nodes(skill, &plan));
    }
    root
}

/// Builds one tree, in which each definition's calls appear once. That also ends any cycle.
struct TreeBuilder<'a> {
    linked: &'a Linked,
    expanded: BTreeSet<DefinitionId>,
}

impl<'a> TreeBuilder<'a> {
    fn new(linked: &'a Linked) -> Self {
        Self {
            linked,
            expanded: BTreeSet::new(),
        }
    }

    fn name_node(&mut self, name: &str, resolution: &Resolution) -> CallNode {
        let mut node = CallNode {
            kind: resolution.namespace.to_string(),
            name: name.to_owned(),
            bound_to: None,
            rule: Some(resolution.rule),
            detail: describe_binding(resolution),
            also: false,
            calls: Vec::new(),
        };
        if let Some(winner) = resolution.winner() {
            node.kind = winner.kind.to_string();
            node.bound_to = Some(winner.qualified());
            if !edits_of(self.linked, winner).is_empty() {
                node.detail += "; edited";
            }
            if self.expanded.insert(DefinitionId::of(winner)) {
                node.calls = self.calls_of(winner);
            }
        }
        node
    }

    fn beside_nodes(&mut self, name: &str, resolution: &Resolution) -> Vec<CallNode> {
        let mut nodes = Vec::new();
        for added in &resolution.beside {
            nodes.push(CallNode {
                also: true,
                ..self.name_node(name, added)
            });
        }
        nodes
    }

    /// The steps of `caller`, if it is a flow, the names that it calls outside them, and its
    /// overridden files.
    fn calls_of(&mut self, caller: &Definition) -> Vec<CallNode> {
        let mut calls = Vec::new();
        let mut step_agents = BTreeSet::new();
        if let Some(flow) = self.linked.flow_of(caller)
            && let Ok(plan) = FlowPlan::new(caller, flow)
        {
            calls = self.step_nodes(caller, &plan);
            for step in &plan.steps {
                step_agents.extend(step.declared.all_agents().cloned());
            }
        }

        let mut uses = self.linked.distinct_uses(caller);
        uses.extend(self.linked.named_skills(caller));
        uses.extend(self.linked.named_agents(caller));
        for used in uses {
            if step_agents.contains(&used.reference.name) {
                continue;
            }
            let mut node = self.name_node(&used.reference.name, &used.resolution);
            match used.reference.via {
                Via::Preload => node.detail.insert_str(0, "preloaded; "),
                Via::Likely | Via::Slash | Via::Qualified => node.detail.insert_str(0, "likely; "),
                Via::Fork | Via::Literal | Via::Step | Via::Slot => {}
            }
            calls.push(node);
            calls.extend(self.beside_nodes(&used.reference.name, &used.resolution));
        }

        for file in replaced_files_of(self.linked, caller) {
            calls.push(CallNode {
                kind: "file".to_owned(),
                name: file.qualified(),
                bound_to: Some(file.overridden_by),
                rule: Some(BindingRule::of_override_in(caller.scope)),
                detail: file.reason,
                also: false,
                calls: Vec::new(),
            });
        }
        calls
    }

    fn step_nodes(&mut self, skill: &Definition, plan: &FlowPlan) -> Vec<CallNode> {
        let home = self.linked.home_of(skill);
        let mut nodes = Vec::new();
        for (index, step) in plan.steps.iter().enumerate() {
            let mut agents = Vec::new();
            for (agent, resolution) in self.linked.resolve_step(&step.declared, home) {
                agents.push(self.name_node(agent, &resolution));
                agents.extend(self.beside_nodes(agent, &resolution));
            }
            nodes.push(CallNode {
                kind: "step".to_owned(),
                name: format!("{} {}", step.id, step.title).trim_end().to_owned(),
                bound_to: None,
                rule: None,
                detail: describe_step(plan, index),
                also: false,
                calls: agents,
            });
        }
        nodes
    }
}

fn describe_binding(resolution: &Resolution) -> String {
    let reason = &resolution.reason;
    if let BindingOutcome::Broken(target) = &resolution.outcome {
        return match resolution.unreadable {
            Some(_) => format!("{reason}, but `{target}` cannot be read"),
            None => format!("{reason}, but `{target}` does not exist"),
        };
    }

    if resolution.is_only_in_claude_code() {
        "only Claude Code has it".to_owned()
    } else if resolution.patches.is_empty() {
        reason.clone()
    } else {
        format!("{reason}; patched")
    }
}

/// Where the step at `index` leads, and how often it may be entered.
fn describe_step(plan: &FlowPlan, index: usize) -> String {
    let mut parts = Vec::new();
    match plan.exits(index) {
        Exits::Only(destination) => parts.push(format!("then {}", plan.name_of(destination))),
        Exits::Named(outcomes) => {
            for (outcome, destination) in outcomes {
                parts.push(format!("{outcome} → {}", plan.name_of(destination)));
            }
        }
    }
    if let Some(visits) = plan.steps[index].declared.max_visits {
        parts.push(format!("at most {visits} visits"));
    }
    parts.join(", ")
}
