//! Paying for one request, whatever becomes of it.
//!
//! A server charges for a reply that broke off or was interrupted too. So what each attempt has used
//! is followed while it arrives, and is recorded when the attempt fails or the request is dropped.

use std::sync::{Mutex, MutexGuard};

use super::instance::Agent;
use crate::base::code::Code;
use crate::base::diagnostic::{Diagnostic, Result};
use crate::base::format::to_json_line;
use crate::base::money::Usd;
use crate::base::text::tokens;
use crate::model::{Model, Price, Progress, Reply, Request, Usage, cost_of};
use crate::runtime::budget::{Estimate, Reservation, Spend, no_price};
use crate::runtime::stop::{Halt, Stop};
use crate::runtime::transcript::TranscriptEntry;

/// A token is at least a byte, and an estimate takes it for this many.
const BYTES_IN_A_TOKEN: u64 = 4;

/// One request that is under way, with its reservation.
pub(super) struct Meter<'a> {
    agent: &'a Agent,
    model: &'a Model,
    request: Request<'a>,
    reservation: Reservation<'a>,
    /// `None` until the server begins to answer the current attempt.
    attempt: Mutex<Option<Attempt>>,
}

/// What has arrived of a reply that is not whole.
#[derive(Default)]
struct Attempt {
    counted: Usage,
    text_bytes: usize,
}

impl<'a> Meter<'a> {
    /// Waits until the budget has room for `request`. Fails if it never will.
    pub(super) async fn start(
        agent: &'a Agent,
        model: &'a Model,
        request: Request<'a>,
    ) -> Result<Self, Halt> {
        let estimate = estimate(agent, model, request)?;
        let nothing_yet = Spend {
            cost_usd: Some(Usd::ZERO),
            ..spend(agent, model, Usage::default())
        };
        let budget = &agent.parts().budget;
        Ok(Self {
            reservation: budget.reserve(nothing_yet, estimate).await?,
            agent,
            model,
            request,
            attempt: Mutex::default(),
        })
    }

    /// Returns the cap to put on the reply, if the budget sets one.
    pub(super) fn max_tokens(&self) -> Option<u64> {
        self.reservation.max_tokens()
    }

    /// Takes note of how the request goes.
    pub(super) fn follow(&self, progress: &Progress) {
        match progress {
            Progress::Text(text) => self.attempt().get_or_insert_default().text_bytes += text.len(),
            Progress::Counted(usage) => self.attempt().get_or_insert_default().counted = *usage,
            Progress::Retrying { .. } | Progress::Adjusting => self.pay_for_broken_attempt(),
            Progress::Lost(_) => {}
        }
    }

    /// Charges the budget for the whole `reply`. Under a limit, one that has no usage gets an estimate.
    pub(super) fn settle(self, reply: &mut Reply) {
        self.attempt().take();
        let parts = self.agent.parts();
        if reply.usage.total() == 0 && parts.budget.needs_estimates() {
            reply.usage.input_tokens = self.request.estimate_tokens();
            reply.usage.output_tokens = tokens(to_json_line(&reply.content).len()) as u64;
            let warning = uncounted_warning(self.model, parts.budget.limits_cost());
            parts.events.notify_once([warning]);
        }

        let cost = cost_of(self.model, reply.usage, parts.workspace.settings());
        self.reservation.charge(reply.usage, cost);
    }

    /// Records the attempt that has begun, if one has. What its server has not counted is estimated.
    fn pay_for_broken_attempt(&self) {
        let Some(attempt) = self.attempt().take() else {
            return;
        };
        let mut usage = attempt.counted;
        if usage.input() == 0 {
            usage.input_tokens = self.request.estimate_tokens();
        }
        usage.output_tokens = usage.output_tokens.max(tokens(attempt.text_bytes) as u64);

        let spend = spend(self.agent, self.model, usage);
        self.reservation.charge(usage, spend.cost_usd);
        let recorded = self
            .agent
            .transcript()
            .append(TranscriptEntry::Spend(spend));
        if let Err(error) = recorded {
            self.agent.parts().events.notify_once(error.into_warnings());
        }
    }

    fn attempt(&self) -> MutexGuard<'_, Option<Attempt>> {
        self.attempt.lock().expect("no holder panics")
    }
}

impl Drop for Meter<'_> {
    fn drop(&mut self) {
        self.pay_for_broken_attempt();
    }
}

/// Returns the cost of a reply that `agent` has just had, for the entry that holds the reply.
pub(super) fn cost(agent: &Agent, usage: Usage) -> Option<Usd> {
    cost_of(&agent.model(), usage, agent.parts().workspace.settings())
}

/// Records the cost of a reply of which nothing else is kept.
pub(super) fn discard(agent: &Agent, usage: Usage) -> Result<()> {
    let spend = spend(agent, &agent.model(), usage);
    agent.transcript().append(TranscriptEntry::Spend(spend))
}

fn spend(agent: &Agent, model: &Model, usage: Usage) -> Spend {
    Spend {
        agent: agent.speaker().name.clone(),
        agent_id: agent.speaker().agent_id.clone(),
        model: model.clone(),
        usage,
        cost_usd: cost_of(model, usage, agent.parts().workspace.settings()),
    }
}

/// Returns what `request` is to reserve. Fails if that is dollars, and `model` has no price.
fn estimate(agent: &Agent, model: &Model, request: Request) -> Result<Estimate, Halt> {
    let parts = agent.parts();
    let mut estimate = Estimate::default();
    if parts.budget.needs_estimates() {
        estimate.input = request.estimate_tokens();
        estimate.output = parts.models.max_reply_tokens(model);
    }

    if parts.budget.limits_cost() {
        let Some(price) = Price::of(model, parts.workspace.settings()) else {
            return Err(Halt::fatal(Stop::Error, no_price(model)));
        };
        estimate.cost = price.most(estimate.input * BYTES_IN_A_TOKEN, estimate.output);
    }
    Ok(estimate)
}

fn uncounted_warning(model: &Model, limits_cost: bool) -> Diagnostic {
    let flag = if limits_cost {
        "--max-budget-usd"
    } else {
        "--max-tokens"
    };
    let message = format!("`{model}` reports no usage, so `{flag}` goes by an estimate");
    Diagnostic::warning(Code::ModelSetup, message)
}
