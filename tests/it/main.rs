//! The product as its users meet it: the binary, in a scratch home, against servers on loopback.
//!
//! Tests that need another program are `#[ignore]`d, and say which. CI runs them all.

#![allow(unreachable_pub, reason = "a test binary has no outside")]

mod support;

mod agreement;
mod approvals;
mod buckets;
mod caches;
mod concurrency;
#[cfg(all(target_os = "linux", target_env = "gnu"))]
mod crashes;
mod flows;
mod formats;
mod frontmatter;
mod git_servers;
mod guards;
mod hosts;
mod import;
mod installed_files;
mod installing;
mod instructions;
mod json_failures;
mod limits;
mod linking;
mod merging;
mod ownership;
mod packages;
mod packing;
mod permissions;
mod policy;
mod providers;
mod publishing;
mod readme;
mod real;
mod resuming;
mod running;
mod saved_files;
#[cfg(unix)]
mod sequences;
mod sources;
#[cfg(unix)]
mod stray_files;
mod updating;
