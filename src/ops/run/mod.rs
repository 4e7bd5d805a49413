//! `run`: all that is settled before a model is called.
//!
//! [`prepare_run`] syncs and links the project, finds what is to start, and checks that it can. A
//! dry run, a hand-over to Claude Code and a session all come from that one path, so they agree.

mod gate;
mod input;
mod link;
mod only;
mod prepare;
mod preview;
mod request;
mod schema;
mod source;
mod via;

pub(crate) use self::gate::{Gate, JudgedOutcome};
pub(super) use self::input::join_arguments;
pub(crate) use self::prepare::{PreparedRun, PreparedSession, SessionTurns, prepare_run};
pub(crate) use self::preview::RunPreview;
pub(crate) use self::request::{OutputFormat, RunRequest, Runner};
pub(crate) use self::schema::read_schema;
pub(crate) use self::via::ClaudeRun;
pub(super) use self::via::first_turn;
