//! `skillpm run`, judged mostly by what is sent to the model.

mod budget;
mod compaction;
#[cfg(unix)]
mod config_from;
mod cost;
mod dry_run;
mod hooks;
mod images;
mod instructions;
mod keys;
mod library;
mod limits;
mod mcp_failures;
mod mcp_servers;
mod models;
#[cfg(unix)]
mod only;
mod output;
#[cfg(unix)]
mod package_files;
mod providers;
mod replies;
mod resuming;
#[cfg(unix)]
mod shell;
mod skills;
mod structured;
mod subagents;
#[cfg(target_os = "linux")]
mod timeout;
mod tools;
