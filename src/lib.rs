//! A package manager, linker and runtime for agent skills and subagents.
//!
//! Open a [`Project`], [`sync`](Project::sync) and [`link`](Project::link) it, and run the result in a
//! [`Session`], whose turns are streams of [`Event`]s:
//!
//! ```no_run
#![doc = include_str!("../examples/embed.rs")]
//! ```
//!
//! # Map
//!
//! Data goes one way, and a module imports only from its own layer or below.
//!
//! | Layer | Modules |
//! |---|---|
//! | edge | `cli` |
//! | operations | `ops` |
//! | execution | `runtime`, `model` |
//! | disk and network | `source`, `registry`, `store`, `project`, `apply` |
//! | machine | `sys` |
//! | decisions | `solve`, `link`, `flow`, `host`, `eval`, `vet`, `report` |
//! | formats | `formats` |
//! | base | `base` |
//!
//! # Files
//!
//! | Where | What |
//! |---|---|
//! | the project | `skillpm.toml`, `skillpm.lock`, `skillpm-reviews.toml`, and what is installed in `.claude/` |
//! | `$XDG_CONFIG_HOME/skillpm/` | `config.toml`, and the user scope's manifest and lock |
//! | `$XDG_CACHE_HOME/skillpm/` | the store, which can always be fetched again |
//! | `$XDG_STATE_HOME/skillpm/` | transcripts, approvals and backups |

// In every layer, some code serves only the commands. The default build lints all of it, so a build
// without them leaves it to the linker to drop, and no item needs a `cfg` of its own.
#![cfg_attr(not(feature = "cli"), expect(dead_code, unused_imports))]

mod apply;
mod base;
#[cfg(feature = "cli")]
mod cli;
mod eval;
mod flow;
mod formats;
mod host;
mod link;
mod model;
mod ops;
mod project;
#[cfg(test)]
mod properties;
mod registry;
mod report;
mod runtime;
#[cfg(test)]
mod schemas;
mod solve;
mod source;
mod store;
mod sys;
mod vet;

pub use base::diagnostic::{Diagnostic, Error, Result};
/// The binary's entry. It is no part of the library's API.
#[cfg(feature = "cli")]
#[doc(hidden)]
pub use cli::main as __main;
pub use link::Linked;
pub use model::Usage;
pub use project::Project;
pub use runtime::{
    Event, Input, Outcome, Question, RunOptions, Session, Speaker, Step, StepStatus, Stop,
};
pub use sys::settings::Settings;
