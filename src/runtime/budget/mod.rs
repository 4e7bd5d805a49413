//! What a session has spent on models, and what it may still spend.

mod ledger;
mod limits;

pub(crate) use self::ledger::{AgentTotal, Ledger, Spend};
pub(crate) use self::limits::{Budget, BudgetLimits, Estimate};
