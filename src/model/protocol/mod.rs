//! What goes over the wire in each protocol, and what comes back.
//!
//! Start with `route`. `docs/reference/models.md` lists the servers' quirks that are allowed for here.

mod anthropic;
mod body;
mod cause;
mod chat;
mod decoder;
mod failure;
mod openai;
mod responses;
mod route;
mod stream;
#[cfg(test)]
mod tests;
mod wire;

pub(super) use self::cause::Cause;
pub(super) use self::failure::FailedAttempt;
pub(super) use self::route::{Adjustment, Route};
pub(super) use self::stream::ReplyReader;
pub(super) use self::wire::{WireRequest, max_reply_tokens};
