//! The agents of one step, under the names that the client has for them.

use serde::Serialize;

use crate::base::name::Scope;
use crate::formats::definition::reference::Via;
use crate::formats::definition::{Definition, Namespace};
use crate::formats::manifest::flow::StepDeclaration;
use crate::host::claude::hook::{is_loaded_by_client, winner_address};
use crate::link::{BindingOutcome, Linked, Member, Resolution, Use};

/// One agent of a step.
#[derive(Debug, Default, Serialize)]
pub(super) struct StepAgent {
    /// The name that the step declares, if it declares one.
    called: Option<String>,
    /// `None` for the client's general agent: the step names none, or a slot that nothing fills.
    #[serde(rename = "type")]
    address: Option<String>,
}

/// Who does a step.
pub(super) struct Team {
    /// In the order that `run` has: one for each declared name, and then those beside them.
    pub(super) agents: Vec<StepAgent>,
    /// Whether another branch could have others.
    pub(super) varies: bool,
}

impl Team {
    /// The team of `step`, in a flow of `member`. The error is why no script can start it.
    pub(super) fn of(
        linked: &Linked,
        member: &Member,
        step: &StepDeclaration,
    ) -> Result<Self, String> {
        let names = linked.resolve_step(step, Some(member));
        let mut agents = Vec::new();
        for (called, resolution) in &names {
            // The hook may yet fill the name, and then replaces this list.
            if resolution.is_unresolved() && linked.is_provisional(resolution) {
                continue;
            }
            let mut address = None;
            if !matches!(resolution.outcome, BindingOutcome::Main) {
                let winner = startable(linked, called, resolution)?;
                address = Some(winner_address(linked, resolution, winner));
            }
            agents.push(StepAgent {
                called: Some((*called).to_owned()),
                address,
            });
        }

        for (called, resolution) in &names {
            for beside in &resolution.beside {
                let agent = startable(linked, called, beside)?;
                let address = agent.qualified();
                if !linked.answers_to_own_name(agent) {
                    return Err(format!(
                        "the client has no name for `{address}`, which is overridden"
                    ));
                }
                agents.push(StepAgent {
                    called: Some((*called).to_owned()),
                    address: Some(address),
                });
            }
        }

        if agents.is_empty() {
            agents.push(StepAgent::default());
        }
        Ok(Self {
            agents,
            varies: names.iter().any(|(_, resolution)| resolution.varies()),
        })
    }
}

/// Whether `used` has a model start an agent. The agents of a script have no tool for that.
pub(super) fn is_delegation(used: &Use) -> bool {
    let resolution = &used.resolution;
    if resolution.namespace != Namespace::Agents {
        return false;
    }
    match used.reference.via {
        Via::Literal | Via::Slot => !matches!(resolution.outcome, BindingOutcome::Main),
        Via::Likely => resolution.winner().is_some(),
        Via::Preload | Via::Fork | Via::Step | Via::Slash | Via::Qualified => false,
    }
}

/// The winner of `resolution`, if it can do its work in a script.
fn startable<'a>(
    linked: &Linked,
    called: &str,
    resolution: &'a Resolution,
) -> Result<&'a Definition, String> {
    let Some(agent) = resolution.winner() else {
        return Err(format!("an agent for `{called}` is missing"));
    };
    let name = agent.qualified();
    if agent.scope == Scope::Managed && !is_loaded_by_client(agent) {
        return Err(format!("the client does not load `{name}`"));
    }

    for used in linked.distinct_uses(agent) {
        if is_delegation(&used) && !used.resolution.is_won_by(agent) {
            return Err(format!(
                "`{name}` hands work to `{}`, and a script's agents can start no other",
                used.reference.name
            ));
        }
    }
    Ok(agent)
}
