//! What each client's files must hold for a link to be true there. There is no I/O.
//!
//! [`render`] turns a link into a [`HostOutput`], which is every file that a scope installs. Claude
//! Code loads whole packages as plugins, and Copilot borrows them. The other hosts are *portable*: they share one flat
//! directory of skills, and each has its own format for agents. What sets a host apart is in its
//! [`HostProfile`](profile::HostProfile).

pub(crate) mod claude;
mod copilot;
mod dialect;
mod file_name;
mod git_files;
mod hosts;
mod losses;
mod origin;
mod output;
mod portable;
mod profile;
mod rewrite;
mod rules;
#[cfg(test)]
mod tests;
mod tool_limit;

pub(crate) use self::hosts::{directory_of, is_in_host_dir, profile, render};
pub(crate) use self::origin::{FileOrigin, origin_of};
pub(crate) use self::output::{Area, HostOutput};
pub(crate) use self::portable::opencode::is_earlier_form;
pub(crate) use self::profile::UserDir;
