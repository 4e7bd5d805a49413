//! The account of a session's requests.

use serde::{Deserialize, Serialize};

use crate::model::{Model, Usage};

/// What one request cost, who made it, and of which model.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Spend {
    /// The name of the agent's definition, or `main`.
    pub(crate) agent: String,
    /// `None` for the main agent.
    pub(crate) agent_id: Option<String>,
    pub(crate) model: Model,
    pub(crate) usage: Usage,
}

/// What the agents of one name spent together.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub(crate) struct AgentTotal {
    pub(crate) name: String,
    #[serde(rename = "num_turns")]
    pub(crate) requests: u64,
    pub(crate) usage: Usage,
}

/// A list of requests with the cost of each.
///
/// A running session adds to one, and the same is rebuilt from its transcripts. Those leave out
/// only the requests that got no reply, and so cost nothing.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Ledger(Vec<Spend>);

impl Ledger {
    /// Adds a request, and returns its index.
    pub(super) fn push(&mut self, spend: Spend) -> usize {
        self.0.push(spend);
        self.0.len() - 1
    }

    /// Sets what the request at `index` turned out to cost.
    pub(super) fn set_usage(&mut self, index: usize, usage: Usage) {
        self.0[index].usage = usage;
    }

    /// Returns how many requests it holds.
    pub(super) fn len(&self) -> usize {
        self.0.len()
    }

    /// Returns the part of it from the request at `start` on.
    pub(super) fn since(&self, start: usize) -> Self {
        Self(self.0[start..].to_vec())
    }

    /// Returns the tokens of all its requests.
    pub(crate) fn usage(&self) -> Usage {
        Usage::sum(self.0.iter().map(|spend| spend.usage))
    }

    /// Returns a total for each agent's name, in the order of their first requests.
    pub(crate) fn by_agent(&self) -> Vec<AgentTotal> {
        let mut totals: Vec<AgentTotal> = Vec::new();
        for spend in &self.0 {
            match totals.iter_mut().find(|total| total.name == spend.agent) {
                Some(total) => {
                    total.requests += 1;
                    total.usage += spend.usage;
                }
                None => totals.push(AgentTotal {
                    name: spend.agent.clone(),
                    requests: 1,
                    usage: spend.usage,
                }),
            }
        }
        totals
    }
}

impl FromIterator<Spend> for Ledger {
    fn from_iter<I: IntoIterator<Item = Spend>>(spends: I) -> Self {
        Self(spends.into_iter().collect())
    }
}
