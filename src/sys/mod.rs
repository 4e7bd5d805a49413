//! All that touches the machine: files, the cache, locks, settings, git, HTTP and threads.

pub(crate) mod atomic;
pub(crate) mod cache;
pub(crate) mod clock;
pub(crate) mod config;
pub(crate) mod fs;
pub(crate) mod git;
pub(crate) mod http;
pub(crate) mod ids;
pub(crate) mod lock;
pub(crate) mod parallel;
#[cfg(target_os = "linux")]
mod pinned_dir;
pub(crate) mod settings;
pub(crate) mod ssh;
pub(crate) mod view;
