//! Commands that only read, and only inside the project.
//!
//! A program is judged by a list of its harmless options, and by where its operands lead. Many have
//! an option that writes or runs something, so one that is not listed is never taken as harmless.

mod git;
mod grammars;
mod inspector;
mod programs;
mod sweep;
#[cfg(test)]
#[cfg(target_os = "linux")]
mod tests;
mod usage;

pub(super) use self::grammars::is_plain_sed_script;
pub(super) use self::inspector::{FileTest, Inspector, Objection};
