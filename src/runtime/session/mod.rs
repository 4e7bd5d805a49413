//! A session: the parts of a run put together, and the turns of its main agent.
//!
//! Start at `handle`. `assemble` makes the parts, and `turn_runner` passes each input to `turn`.

mod assemble;
mod configuration;
mod handle;
mod pricing;
mod rehearsal;
mod setup;
#[cfg(test)]
mod tests;
mod turn;
mod turn_runner;

#[cfg(test)]
pub(super) use self::assemble::assemble;
pub use self::handle::Session;
pub(crate) use self::handle::SessionInfo;
pub(crate) use self::rehearsal::rehearse;
pub(crate) use self::setup::SessionSetup;
