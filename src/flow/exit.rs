//! Where a step can lead.

use std::collections::BTreeMap;

/// Where a flow goes after a step.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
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
