//! Command hooks, with the input and output that they have in Claude Code.
//!
//! To add an event, add a case to [`HookEvent`] and fire it. The compiler names each place that
//! must decide about it.

mod detached;
mod event;
mod handler;
mod keys;
mod matcher;
mod output;
pub(crate) mod payload;
mod process;
mod response;
mod runner;
mod sources;
#[cfg(test)]
mod tests;
mod tool_response;

pub(crate) use self::event::{
    AgentStop, HookContext, HookEvent, HookEventName, SessionSource, SubagentContext, ToolUse,
};
pub(crate) use self::response::{HookDecision, HookResponse};
pub(crate) use self::runner::HookRunner;
pub(crate) use self::sources::{HookSources, unsupported_features, unsupported_features_in};
pub(crate) use self::tool_response::ToolWatch;
