//! `eval --via claude`: trials and votes that the user's own Claude Code runs.
//!
//! `files` says what a side puts in each workspace, `process` runs the client and reads its events,
//! and `call` says what it is asked.

mod call;
mod files;
mod process;

pub(super) use self::call::{ClaudeTrial, obstacle, vote};
pub(super) use self::files::{files_of, require_all_approved};
