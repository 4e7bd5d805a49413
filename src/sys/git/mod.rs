//! Running the user's own `git`, so that their credentials, proxies and URL rewrites apply.

mod check_ignore;
mod commit_copy;
mod commit_files;
mod config;
mod failure;
mod local;
mod network;
mod watchdog;

pub(crate) use self::check_ignore::CheckIgnore;
pub(crate) use self::commit_copy::CommitCopy;
pub(crate) use self::failure::GitFailure;
pub(crate) use self::local::{command, query, run, working_tree};
pub(crate) use self::network::GitNetwork;
