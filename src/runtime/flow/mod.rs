//! Running a flow: code keeps the index of a skill's steps, so that none is skipped.
//!
//! What a flow means is in `crate::flow`. Here its index is entries in the caller's transcript, and
//! each visit to a step is done by agents of its own.

mod change;
mod check;
mod compiled;
mod findings;
mod finish;
mod needs;
mod prompt;
mod runner;
mod team;
#[cfg(test)]
mod tests;
mod visit;
mod worker;

pub(crate) use self::compiled::CompiledRun;
pub(crate) use self::needs::unmet_need;
pub(crate) use self::runner::{FlowRunner, NewFlow};
