//! What an eval has spent, and what it may still spend.

use std::cell::Cell;

use crate::base::money::Usd;
use crate::runtime::Cost;

/// The cost of the trials and the judge so far, under any budget.
pub(super) struct Spending {
    budget: Option<Usd>,
    spent: Cell<Cost>,
}

impl Spending {
    /// Returns the spending of an eval that has not begun.
    pub(super) fn new(budget: Option<Usd>) -> Self {
        Self {
            budget,
            spent: Cell::default(),
        }
    }

    /// Counts `cost` in.
    pub(super) fn add(&self, cost: Cost) {
        self.spent.set(Cost::sum([self.spent.get(), cost]));
    }

    /// Returns what is left of the budget, if there is one.
    pub(super) fn left(&self) -> Option<Usd> {
        Some(self.budget?.less(self.spent.get().known))
    }

    /// Whether there is a budget, and a cost that is unknown may have used it up.
    pub(super) fn has_lost_count(&self) -> bool {
        self.budget.is_some() && self.total().is_none()
    }

    /// Returns all that was spent, unless a model has no price.
    pub(super) fn total(&self) -> Option<Usd> {
        self.spent.get().total()
    }
}
