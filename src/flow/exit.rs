//! Where a step can lead.

use std::collections::BTreeMap;

use serde::{Serialize, Serializer};
use serde_json::json;

/// Where a flow goes after a step. In JSON it is the index, or null.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(untagged)]
pub(crate) enum Destination {
    /// The step at this index of the plan.
    Step(usize),
    End,
}

/// The ways forward from one step. Failing and going back are not among them.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Exits<'a> {
    /// The step declares no outcomes, so it has one way on, which has no name.
    Only(Destination),
    /// Each declared outcome, with where it leads. There is at least one.
    Named(BTreeMap<&'a str, Destination>),
}

impl Exits<'_> {
    /// Where the outcome called `outcome` leads, if the step declares it.
    pub(crate) fn named(&self, outcome: &str) -> Option<Destination> {
        match self {
            Self::Only(_) => None,
            Self::Named(outcomes) => outcomes.get(outcome).copied(),
        }
    }

    /// Every place to which the step can lead.
    pub(crate) fn destinations(&self) -> Vec<Destination> {
        match self {
            Self::Only(destination) => vec![*destination],
            Self::Named(outcomes) => outcomes.values().copied().collect(),
        }
    }
}

/// A list, since as the key of a JavaScript object an outcome such as `__proto__` would be lost.
impl Serialize for Exits<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut exits = Vec::new();
        match self {
            Self::Only(to) => exits.push(json!({"outcome": null, "to": to})),
            Self::Named(outcomes) => {
                for (outcome, to) in outcomes {
                    exits.push(json!({"outcome": outcome, "to": to}));
                }
            }
        }
        exits.serialize(serializer)
    }
}
