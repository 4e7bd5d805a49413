//! Packages' command hooks, with the input and output that they have in Claude Code.
//!
//! To add an event, add a case to [`HookEvent`] and fire it. The compiler names each place that
//! must decide about it.

mod event;
mod matcher;
mod output;
pub(crate) mod payload;
mod response;
mod runner;
#[cfg(test)]
mod tests;

pub(crate) use self::event::{
    AgentStop, HookContext, HookEvent, HookEventName, SessionSource, SubagentContext, ToolUse,
};
pub(crate) use self::response::{HookDecision, HookResponse};
pub(crate) use self::runner::HookRunner;
