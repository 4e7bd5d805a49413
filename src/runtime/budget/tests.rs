//! Reserving and settling, with no model.

use std::pin::pin;

use futures_util::FutureExt;

use super::*;
use crate::base::money::Usd;
use crate::model::Usage;
use crate::runtime::stop::{Halt, Stop};
use crate::runtime::testing::{model, usage};

const ESTIMATE: Estimate = Estimate {
    input: 100,
    output: 900,
    cost: Usd::ZERO,
};

fn with_tokens(tokens: u64) -> Budget {
    let limits = BudgetLimits {
        tokens: Some(tokens),
        ..BudgetLimits::default()
    };
    Budget::new(limits, Ledger::default())
}

fn request(agent: &str) -> Spend {
    Spend {
        agent: agent.to_owned(),
        agent_id: None,
        model: model(),
        usage: Usage::default(),
        cost_usd: Some(Usd::ZERO),
    }
}

fn reserve_now<'a>(budget: &'a Budget, agent: &str) -> Result<Reservation<'a>, Halt> {
    let reserved = budget.reserve(request(agent), ESTIMATE).now_or_never();
    reserved.expect("the request has to wait")
}

fn settle(reservation: Reservation, usage: Usage) {
    reservation.charge(usage, None);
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

    settle(first, usage(100, 600));
    let second = second.now_or_never().unwrap().unwrap();
    assert_eq!(second.max_tokens(), Some(800));
}

#[test]
fn a_request_that_waited_fails_if_nothing_is_left() {
    let budget = with_tokens(1000);
    let first = reserve_now(&budget, "a").unwrap();
    let mut second = pin!(budget.reserve(request("b"), ESTIMATE));
    assert!(second.as_mut().now_or_never().is_none());

    settle(first, usage(100, 900));
    let halt = second.now_or_never().unwrap().err().unwrap();
    assert_eq!(halt.stop, Stop::MaxTokens);
}

#[test]
fn a_token_from_the_cache_counts_as_a_tenth() {
    let budget = with_tokens(1000);
    let mut cached = usage(100, 100);
    cached.cache_read_input_tokens = 5000;
    settle(reserve_now(&budget, "a").unwrap(), cached);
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
        ..BudgetLimits::default()
    };
    let budget = Budget::new(limits, Ledger::default());
    let _under_way = reserve_now(&budget, "a");
    let halt = reserve_now(&budget, "b").err().unwrap();
    assert_eq!(halt.stop, Stop::MaxTurns);
}

#[test]
fn the_limits_count_afresh_in_each_turn() {
    let budget = with_tokens(1000);
    settle(reserve_now(&budget, "a").unwrap(), usage(100, 900));
    assert_eq!(budget.end_turn().usage(), usage(100, 900));
    assert_eq!(reserve_now(&budget, "a").unwrap().max_tokens(), Some(1000));
}

#[test]
fn totals_are_by_name_in_the_order_of_first_requests() {
    let budget = with_tokens(1000);
    for agent in ["b", "a", "b"] {
        settle(reserve_now(&budget, agent).unwrap(), usage(1, 2));
    }
    let totals = budget.end_turn().by_agent();
    let rows: Vec<_> = totals
        .iter()
        .map(|total| (&*total.name, total.requests, total.usage))
        .collect();
    assert_eq!(rows, [("b", 2, usage(2, 4)), ("a", 1, usage(1, 2))]);
}

fn usd(dollars: f64) -> Usd {
    Usd::try_from(dollars).unwrap()
}

fn with_dollars(dollars: f64) -> Budget {
    let limits = BudgetLimits {
        cost: Some(usd(dollars)),
        ..BudgetLimits::default()
    };
    Budget::new(limits, Ledger::default())
}

/// Returns `None` if a request that may cost a dollar has to wait.
fn reserve_a_dollar(budget: &Budget) -> Option<Result<Reservation<'_>, Halt>> {
    let estimate = Estimate {
        cost: usd(1.0),
        ..ESTIMATE
    };
    budget.reserve(request("a"), estimate).now_or_never()
}

#[test]
fn only_as_many_requests_are_under_way_as_the_dollars_cover() {
    let budget = with_dollars(2.5);
    let asked: Vec<_> = (0..6).map(|_| reserve_a_dollar(&budget)).collect();
    assert_eq!(asked.iter().flatten().count(), 2);
}

#[test]
fn a_request_that_the_dollars_do_not_cover_goes_alone() {
    let budget = with_dollars(0.5);
    let asked: Vec<_> = (0..6).map(|_| reserve_a_dollar(&budget)).collect();
    assert_eq!(asked.iter().flatten().count(), 1);
}

#[test]
fn dollars_do_not_count_afresh_in_each_turn() {
    let budget = with_dollars(1.0);
    let first = reserve_a_dollar(&budget).unwrap().unwrap();
    first.charge(usage(1, 1), Some(usd(1.0)));
    drop(first);
    budget.end_turn();

    let halt = reserve_a_dollar(&budget).unwrap().err().unwrap();
    assert_eq!(halt.stop, Stop::MaxBudget);
}
