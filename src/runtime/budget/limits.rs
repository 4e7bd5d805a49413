//! Holding the agents of a turn to its limits, even when they work in parallel.
//!
//! A request's cost is known only afterwards. So each reserves the most that it is expected to
//! take, and settles when its reply is in. One for which too little is left unreserved waits for
//! the others to settle: given a smaller share, its reply would be cut off while tokens remained.
//! Only a request that is alone may take more than is left, so a limit is passed by one at the most.

use std::sync::{Mutex, MutexGuard};

use tokio::sync::Notify;

use super::ledger::{Ledger, Spend};
use crate::base::code::Code;
use crate::base::diagnostic::Diagnostic;
use crate::base::money::Usd;
use crate::base::text::count;
use crate::model::{Model, Usage};
use crate::runtime::stop::{Halt, Stop};

/// The most that all the agents of one turn may use together. `None` is no limit.
#[derive(Clone, Copy, Default)]
pub(crate) struct BudgetLimits {
    pub(crate) requests: Option<u64>,
    /// Input and output, as [`Usage::toward_limit`] counts them.
    pub(crate) tokens: Option<u64>,
    /// Unlike the others, it counts the earlier turns of the session too.
    pub(crate) cost: Option<Usd>,
}

/// The tokens and dollars that a request is expected to take at the most.
#[derive(Clone, Copy, Default)]
pub(crate) struct Estimate {
    pub(crate) input: u64,
    pub(crate) output: u64,
    pub(crate) cost: Usd,
}

/// A session's limits, and its ledger.
pub(crate) struct Budget {
    limits: BudgetLimits,
    account: Mutex<Account>,
    /// Wakes the requests that wait, whenever a reservation ends.
    released: Notify,
}

/// The part of a budget that changes.
struct Account {
    /// Every request of the session, those of earlier runs included.
    ledger: Ledger,
    /// The index in the ledger of the current turn's first request.
    turn_start: usize,
    /// The tokens held by the requests that are under way.
    reserved: u64,
    /// The dollars that they hold.
    reserved_cost: Usd,
}

impl Account {
    fn this_turn(&self) -> Ledger {
        self.ledger.since(self.turn_start)
    }
}

impl Budget {
    /// Returns the budget of a session that has already spent what is in `earlier`.
    pub(crate) fn new(limits: BudgetLimits, earlier: Ledger) -> Self {
        let account = Account {
            turn_start: earlier.len(),
            ledger: earlier,
            reserved: 0,
            reserved_cost: Usd::ZERO,
        };
        Self {
            limits,
            account: Mutex::new(account),
            released: Notify::new(),
        }
    }

    /// Returns whether reservations need an [`Estimate`], which takes time to make.
    pub(crate) fn needs_estimates(&self) -> bool {
        self.limits.tokens.is_some() || self.limits_cost()
    }

    /// Returns whether it has a limit in dollars, so that every model needs a price.
    pub(crate) fn limits_cost(&self) -> bool {
        self.limits.cost.is_some()
    }

    /// Enters `request` in the ledger once there is room for it, or fails if a limit is reached.
    pub(crate) async fn reserve(
        &self,
        request: Spend,
        estimate: Estimate,
    ) -> Result<Reservation<'_>, Halt> {
        loop {
            // Made before the attempt, so that no release can fall between the two.
            let released = self.released.notified();
            if let Some(reservation) = self.try_reserve(&request, estimate)? {
                return Ok(reservation);
            }
            released.await;
        }
    }

    /// Returns `None` if the request has to wait for others.
    fn try_reserve(
        &self,
        request: &Spend,
        estimate: Estimate,
    ) -> Result<Option<Reservation<'_>>, Halt> {
        let mut account = self.account();
        let tokens_left = self.tokens_left(&account)?;
        let cost_left = self.cost_left(&account)?;
        let requests = account.ledger.len() - account.turn_start;
        if let Some(limit) = self.limits.requests
            && requests as u64 >= limit
        {
            return Err(limit_reached(Stop::MaxTurns, limit, "turn"));
        }

        let mut max_tokens = None;
        if let Some(left) = cost_left {
            if account.reserved_cost > Usd::ZERO && account.reserved_cost + estimate.cost > left {
                return Ok(None);
            }
            max_tokens = Some(estimate.output);
        }

        let mut tokens = 0;
        if let Some(left) = tokens_left {
            let unreserved = left.saturating_sub(account.reserved);
            let needed = estimate.input.saturating_add(estimate.output);
            if account.reserved > 0 && needed > unreserved {
                return Ok(None);
            }
            tokens = needed.min(unreserved);
            max_tokens = Some(unreserved);
        }

        account.reserved += tokens;
        account.reserved_cost = account.reserved_cost + estimate.cost;
        Ok(Some(Reservation {
            budget: self,
            index: account.ledger.push(request.clone()),
            tokens,
            cost: estimate.cost,
            max_tokens,
        }))
    }

    /// Fails if the turn has used up its tokens.
    pub(crate) fn check_tokens(&self) -> Result<(), Halt> {
        self.tokens_left(&self.account())?;
        Ok(())
    }

    /// Returns the requests of the turn. The limits count afresh from here.
    pub(crate) fn end_turn(&self) -> Ledger {
        let mut account = self.account();
        let turn = account.this_turn();
        account.turn_start = account.ledger.len();
        turn
    }

    /// Returns the tokens that the turn has not spent, or `None` if they have no limit.
    fn tokens_left(&self, account: &Account) -> Result<Option<u64>, Halt> {
        let Some(limit) = self.limits.tokens else {
            return Ok(None);
        };
        let spent = account.this_turn().usage().toward_limit();
        if spent >= limit {
            return Err(limit_reached(Stop::MaxTokens, limit, "token"));
        }
        Ok(Some(limit - spent))
    }

    /// Returns the dollars that the session has not spent, or `None` if they have no limit.
    fn cost_left(&self, account: &Account) -> Result<Option<Usd>, Halt> {
        let Some(limit) = self.limits.cost else {
            return Ok(None);
        };
        let spent = account.ledger.cost().known;
        if spent >= limit {
            let message = format!("the session has spent {spent} of its budget of {limit}");
            let error = Diagnostic::error(Code::LimitReached, message)
                .hint("resume with `skillpm run --continue --max-budget-usd <A HIGHER TOTAL>`");
            return Err(Halt::fatal(Stop::MaxBudget, error));
        }
        Ok(Some(limit.less(spent)))
    }

    fn account(&self) -> MutexGuard<'_, Account> {
        self.account.lock().expect("no holder panics")
    }
}

/// What is held for one request, until this is dropped. The request costs what it is charged.
pub(crate) struct Reservation<'a> {
    budget: &'a Budget,
    /// The request's index in the ledger.
    index: usize,
    tokens: u64,
    cost: Usd,
    max_tokens: Option<u64>,
}

impl Reservation<'_> {
    /// Returns the cap to put on the reply, if the budget sets one.
    pub(crate) fn max_tokens(&self) -> Option<u64> {
        self.max_tokens
    }

    /// Records what one attempt at the request has cost.
    pub(crate) fn charge(&self, usage: Usage, cost: Option<Usd>) {
        self.budget.account().ledger.charge(self.index, usage, cost);
    }
}

impl Drop for Reservation<'_> {
    fn drop(&mut self) {
        let mut account = self.budget.account();
        account.reserved -= self.tokens;
        account.reserved_cost = account.reserved_cost.less(self.cost);
        self.budget.released.notify_waiters();
    }
}

/// Returns the refusal of a budget in dollars where `model` is used, which has no price.
pub(crate) fn no_price(model: &Model) -> Diagnostic {
    let message = format!("`--max-budget-usd` cannot be enforced, because `{model}` has no price");
    let hint = format!("set `input` and `output` under `[prices.\"{model}\"]` in `config.toml`");
    Diagnostic::error(Code::NoPrice, message).hint(hint)
}

/// `unit` is as the flag has it, in the singular.
fn limit_reached(stop: Stop, limit: u64, unit: &str) -> Halt {
    let limit = count(limit as usize, unit);
    let message = format!("the run reached its limit of {limit}");
    let hint = format!("raise `--max-{unit}s`, and resume with `skillpm run --continue`");
    Halt::fatal(
        stop,
        Diagnostic::error(Code::LimitReached, message).hint(hint),
    )
}
