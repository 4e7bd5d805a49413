//! Git's commands that only read, and the repositories in which that can be counted on.

mod call;
mod commands;
mod repository;
mod shown;

pub(super) use self::call::GitCall;
#[cfg(test)]
#[cfg(target_os = "linux")]
pub(super) use self::commands::COMMANDS;
pub(super) use self::repository::{Repository, has_git_directory, refuse_bare_repository};
pub(super) use self::shown::shown_files;
