//! One agent: how it is set up, its loop, and the path of each tool call.
//!
//! Read `run_loop` first, and then `dispatch`. Starting another agent is not done here: see
//! [`Delegator`].

mod attach;
mod background;
mod callee;
mod compaction;
mod compaction_hooks;
mod dispatch;
mod execute;
mod images;
mod instance;
mod lifecycle;
mod meter;
mod offer;
mod parts;
mod pool;
mod prompt;
mod reply;
mod request;
mod run_loop;
mod setback;
mod setup;
mod spelled;
mod structured;
#[cfg(test)]
mod tests;
mod tool_result;
mod written_call;

pub(crate) use self::attach::{with_mentioned_files, with_skill_files};
pub(crate) use self::background::BackgroundReport;
pub(crate) use self::callee::{Callee, called_agent, empty_slot_advice};
pub(crate) use self::compaction::compact_on_request;
pub(crate) use self::instance::{Agent, Delegator, Inherited};
pub(crate) use self::lifecycle::{joint_report, work_as_subagent};
pub(crate) use self::parts::SessionParts;
pub(crate) use self::pool::{BusyMark, SubagentPool};
pub(crate) use self::prompt::{CONTINUE, first_prompt};
pub(crate) use self::run_loop::{ask_once, run_to_end};
pub(crate) use self::setup::{AgentSpec, StepSpec, reopen, reopen_main, start};
pub(crate) use self::structured::structured_output;
pub(crate) use self::tool_result::record_result;
