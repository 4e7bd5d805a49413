//! Handing work on: to a subagent, to a skill's fork, or to a flow.
//!
//! This is the upper side of the seam [`Delegator`]: it starts the agents whose calls come back
//! here.

mod skill;
mod subagent;

use futures_util::FutureExt;
use futures_util::future::BoxFuture;

pub(crate) use self::skill::{Invocation, Invoked, Invoker};
pub(crate) use self::subagent::run_forks;
use super::agent::{Agent, Delegator};
use super::tools::{AgentInput, SkillInput, ToolFault, ToolOutput};

/// The [`Delegator`] of every session.
pub(crate) struct Delegation;

impl Delegator for Delegation {
    fn call_agent<'a>(
        &self,
        caller: &'a Agent,
        call_id: &'a str,
        input: AgentInput,
    ) -> BoxFuture<'a, Result<ToolOutput, ToolFault>> {
        subagent::call(caller, call_id, input).boxed()
    }

    fn call_skill<'a>(
        &self,
        caller: &'a Agent,
        call_id: &'a str,
        input: SkillInput,
    ) -> BoxFuture<'a, Result<ToolOutput, ToolFault>> {
        skill::call(caller, call_id, input).boxed()
    }
}
