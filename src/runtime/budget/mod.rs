//! What a session has spent on models, and what it may still spend.

mod cost;
mod ledger;
mod limits;
#[cfg(test)]
mod tests;

pub(crate) use self::cost::Cost;
pub(crate) use self::ledger::{AgentTotal, Ledger, Spend};
pub(crate) use self::limits::{Budget, BudgetLimits, Estimate, Reservation, no_price};
