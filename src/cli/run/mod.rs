//! A session at the terminal: its events go to the renderers, and its questions to the user.

mod conversation;
mod deadline;
#[cfg(target_os = "linux")]
mod descendants;
mod drive;
mod ending;
mod human;
mod machine;
mod question;
mod signal;
mod slash;
mod turn;
mod verdict;

pub(super) use self::deadline::Deadline;
pub(super) use self::drive::{drive, until_stopped};
pub(super) use self::ending::Ending;
pub(super) use self::human::{call_summary, spent};
