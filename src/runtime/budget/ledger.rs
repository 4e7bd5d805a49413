//! The account of a session's requests.

use serde::{Deserialize, Serialize};

use super::cost::Cost;
use crate::base::money::Usd;
use crate::model::{Model, Usage, cost_of};
use crate::sys::settings::Settings;

/// What one request cost, who made it, and of which model.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Spend {
    /// The name of the agent's definition, or `main`.
    pub(crate) agent: String,
    /// `None` for the main agent.
    pub(crate) agent_id: Option<String>,
    pub(crate) model: Model,
    pub(crate) usage: Usage,
    /// By the price of that day. `None` if the model had none, or its server counted nothing.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) cost_usd: Option<Usd>,
}

/// What the agents of one name spent together.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub(crate) struct AgentTotal {
    pub(crate) name: String,
    #[serde(rename = "num_turns")]
    pub(crate) requests: u64,
    pub(crate) usage: Usage,
    /// Null if the cost of any of their requests is unknown.
    #[serde(rename = "cost_usd")]
    #[cfg_attr(test, schemars(with = "Option<f64>"))]
    pub(crate) cost: Cost,
}

/// A list of requests with the cost of each.
///
/// A running session adds to one, and the same is rebuilt from its transcripts. Those leave out
/// only the requests that got no reply at all, and so cost nothing.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Ledger(Vec<Spend>);

impl Ledger {
    /// Adds a request, and returns its index.
    pub(super) fn push(&mut self, spend: Spend) -> usize {
        self.0.push(spend);
        self.0.len() - 1
    }

    /// Adds what one attempt has cost to the request at `index`.
    pub(super) fn charge(&mut self, index: usize, usage: Usage, cost: Option<Usd>) {
        let spend = &mut self.0[index];
        spend.usage += usage;
        spend.cost_usd = spend.cost_usd.zip(cost).map(|(sum, cost)| sum + cost);
    }

    /// Returns it with today's price on each request that was recorded without a cost.
    pub(crate) fn priced(mut self, settings: &Settings) -> Self {
        for spend in &mut self.0 {
            if spend.cost_usd.is_none() {
                spend.cost_usd = cost_of(&spend.model, spend.usage, settings);
            }
        }
        self
    }

    /// Returns the model of the first request that took tokens at an unknown cost.
    pub(crate) fn unpriced_model(&self) -> Option<&Model> {
        let mut spends = self.0.iter();
        let unpriced = spends.find(|spend| spend.cost_usd.is_none() && spend.usage.total() > 0);
        unpriced.map(|spend| &spend.model)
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

    /// Returns the cost of all its requests.
    pub(crate) fn cost(&self) -> Cost {
        Cost::sum(self.0.iter().map(|spend| spend.cost_usd.into()))
    }

    /// Returns a total for each agent's name, in the order of their first requests.
    pub(crate) fn by_agent(&self) -> Vec<AgentTotal> {
        let mut totals: Vec<AgentTotal> = Vec::new();
        for spend in &self.0 {
            match totals.iter_mut().find(|total| total.name == spend.agent) {
                Some(total) => {
                    total.requests += 1;
                    total.usage += spend.usage;
                    total.cost += spend.cost_usd.into();
                }
                None => totals.push(AgentTotal {
                    name: spend.agent.clone(),
                    requests: 1,
                    usage: spend.usage,
                    cost: spend.cost_usd.into(),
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
