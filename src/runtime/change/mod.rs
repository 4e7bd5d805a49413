//! Handing the change to agents, so that none spends a request looking for it.
//!
//! What the change is, `project::change` says. Here it is checked against a skill's arguments, and
//! put into words.

mod arguments;
mod finder;
mod listing;
mod pull_request;

pub(crate) use self::finder::ChangeFinder;
