//! The harness. A test imports all that it commonly needs with `use crate::support::*`.
//!
//! A [`World`] is a scratch home and project, in which commands run and give an [`Output`].
//! A [`Model`] answers by a script, and keeps each [`Request`] for the test to look at.

mod files;
mod gate;
#[cfg(unix)]
pub mod guide;
pub mod http;
mod json;
pub mod mcp;
mod model;
mod output;
mod property;
#[cfg(unix)]
pub mod terminal;
mod text;
mod world;

pub use serde_json::{Value, json};

pub use self::files::*;
pub use self::gate::{Gate, wait_until};
pub use self::json::*;
pub use self::model::*;
pub use self::output::Output;
pub use self::property::seeded;
pub use self::text::Contains;
pub use self::world::{BINARY, KEY, World};

/// The arguments of a run in which every call goes ahead that no denial, hook or protection stops.
pub const RUN_UNGUARDED: &str = "run -p go --permission-mode bypassPermissions --sandbox off";

/// Where skillpm keeps what `--force` has replaced.
pub const BACKUPS: &str = "~/.local/state/skillpm/backups";

/// An empty list of strings, to compare with so that a failure shows what the list held.
pub const NONE: [&str; 0] = [];

/// How long the harness waits for what should come at once. It only turns a hang into a failure.
const PATIENCE: std::time::Duration = std::time::Duration::from_secs(60);
