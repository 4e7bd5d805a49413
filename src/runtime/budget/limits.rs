//! Holding the agents of a turn to its limits, even when they work in parallel.
//!
//! A request's cost is known only afterwards. So each reserves the most that it is expected to
//! take, and settles when its reply is in. One for which too little is left unreserved waits for
//! the others to settle: given a smaller share, its reply would be cut off while tokens remained.

use std::sync::{Mutex, MutexGuard};

use tokio::sync::Notify;

use super::ledger::{Ledger, Spend};
use crate::base::code::Code;
use crate::base::diagnostic::Diagnostic;
use crate::base::text::count;
use crate::model::Usage;
use crate::runtime::stop::{Halt, Stop};

/// The most that all the agents of one turn may use together. `None` is no limit.
#[derive(Clone, Copy, Default)]
pub(crate) struct BudgetLimits {
    pub(crate) requests: Option<u64>,
    /// Input and output, as [`Usage::toward_limit`] counts them.
    pub(crate) tokens: Option<u64>,
}

/// The tokens that a request is expected to take at the most.
#[derive(Clone, Copy, Default)]
pub(crate) struct Estimate {
    pub(crate) input: u64,
    pub(crate) output: u64,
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
        };
        Self {
            limits,
            account: Mutex::new(account),
            released: Notify::new(),
        }
    }

    /// Returns whether reservations need an [`Estimate`], which takes time to make.
    pub(crate) fn limits_tokens(&self) -> bool {
        self.limits.tokens.is_some()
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
        let requests = account.ledger.len() - account.turn_start;
        if let Some(limit) = self.limits.requests
            && requests as u64 >= limit
        {
            return Err(limit_reached(Stop::MaxTurns, limit, "turn"));
        }

        let mut tokens = 0;
        let mut max_tokens = None;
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
        Ok(Some(Reservation {
            budget: self,
            index: account.ledger.push(request.clone()),
            tokens,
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

    fn account(&self) -> MutexGuard<'_, Account> {
        self.account.lock().expect("no holder panics")
    }
}

/// The tokens that are held for one request. Dropped unsettled, the request has cost nothing.
pub(crate) struct Reservation<'a> {
    budget: &'a Budget,
    /// The request's index in the ledger.
    index: usize,
    tokens: u64,
    max_tokens: Option<u64>,
}

impl Reservation<'_> {
    /// Returns the cap to put on the reply, if the budget sets one.
    pub(crate) fn max_tokens(&self) -> Option<u64> {
        self.max_tokens
    }

    /// Records what the request cost, and frees what it had reserved.
    pub(crate) fn settle(self, usage: Usage) {
        self.budget.account().ledger.set_usage(self.index, usage);
    }
}

impl Drop for Reservation<'_> {
    fn drop(&mut self) {
        self.budget.account().reserved -= self.tokens;
        self.budget.released.notify_waiters();
    }
}

/// `unit` is as the flag has it, in the singular.
fn limit_reached(stop: Stop, limit: u64, unit: &str) -> Halt {
    let limit = count(limit as usize, unit);
    let message = format!("the run reached its limit of {limit}");
    let hint = format!("raise `--max-{unit}s`, and go on with `skillpm run --continue`");
    Halt::fatal(
        stop,
        Diagnostic::error(Code::LimitReached, message).hint(hint),
    )
}

#[cfg(test)]
mod tests {
    use std::pin::pin;

    use futures_util::FutureExt;

    use super::*;
    use crate::runtime::testing::{model, usage};

    const ESTIMATE: Estimate = Estimate {
        input: 100,
        output: 900,
    };

    fn with_tokens(tokens: u64) -> Budget {
        let limits = BudgetLimits {
            requests: None,
            tokens: Some(tokens),
        };
        Budget::new(limits, Ledger::default())
    }

    fn request(agent: &str) -> Spend {
        Spend {
            agent: agent.to_owned(),
            agent_id: None,
            model: model(),
            usage: Usage::default(),
        }
    }

    fn reserve_now<'a>(budget: &'a Budget, agent: &str) -> Result<Reservation<'a>, Halt> {
        let reserved = budget.reserve(request(agent), ESTIMATE).now_or_never();
        reserved.expect("the request has to wait")
    }

    #[test]
    fn requests_that_fit_together_do_not_wait() {
        let budget = with_tokens(2500);
        let first = reserve_now(&budget, "a").unwrap();
        let second = reserve_now(&budget, "b").unwrap();
        assert_eq!(first.max_tokens(), Some(2500));
        assert_eq!(second.max_tokens(), Some(1500));
    }

    #[test]
    fn a_request_that_does_not_fit_beside_another_gets_what_that_one_leaves() {
        let budget = with_tokens(1500);
        let first = reserve_now(&budget, "a").unwrap();
        let mut second = pin!(budget.reserve(request("b"), ESTIMATE));
        assert!(second.as_mut().now_or_never().is_none());

        first.settle(usage(100, 600));
        let second = second.now_or_never().unwrap().unwrap();
        assert_eq!(second.max_tokens(), Some(800));
    }

    #[test]
    fn a_request_that_waited_fails_if_nothing_is_left() {
        let budget = with_tokens(1000);
        let first = reserve_now(&budget, "a").unwrap();
        let mut second = pin!(budget.reserve(request("b"), ESTIMATE));
        assert!(second.as_mut().now_or_never().is_none());

        first.settle(usage(100, 900));
        let halt = second.now_or_never().unwrap().err().unwrap();
        assert_eq!(halt.stop, Stop::MaxTokens);
    }

    #[test]
    fn a_token_from_the_cache_counts_as_a_tenth() {
        let budget = with_tokens(1000);
        let mut cached = usage(100, 100);
        cached.cache_read_input_tokens = 5000;
        reserve_now(&budget, "a").unwrap().settle(cached);
        assert_eq!(reserve_now(&budget, "b").unwrap().max_tokens(), Some(300));
    }

    #[test]
    fn a_dropped_request_frees_its_tokens() {
        let budget = with_tokens(1000);
        drop(reserve_now(&budget, "a"));
        assert_eq!(reserve_now(&budget, "b").unwrap().max_tokens(), Some(1000));
    }

    #[test]
    fn a_request_counts_from_its_start() {
        let limits = BudgetLimits {
            requests: Some(1),
            tokens: None,
        };
        let budget = Budget::new(limits, Ledger::default());
        let _under_way = reserve_now(&budget, "a");
        let halt = reserve_now(&budget, "b").err().unwrap();
        assert_eq!(halt.stop, Stop::MaxTurns);
    }

    #[test]
    fn the_limits_count_afresh_in_each_turn() {
        let budget = with_tokens(1000);
        reserve_now(&budget, "a").unwrap().settle(usage(100, 900));
        assert_eq!(budget.end_turn().usage(), usage(100, 900));
        assert_eq!(reserve_now(&budget, "a").unwrap().max_tokens(), Some(1000));
    }

    #[test]
    fn totals_are_by_name_in_the_order_of_first_requests() {
        let budget = with_tokens(1000);
        for agent in ["b", "a", "b"] {
            reserve_now(&budget, agent).unwrap().settle(usage(1, 2));
        }
        let totals = budget.end_turn().by_agent();
        let rows: Vec<_> = totals
            .iter()
            .map(|total| (&*total.name, total.requests, total.usage))
            .collect();
        assert_eq!(rows, [("b", 2, usage(2, 4)), ("a", 1, usage(1, 2))]);
    }
}
