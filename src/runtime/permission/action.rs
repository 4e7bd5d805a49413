//! The effect of a tool call, in the terms that rules speak of.

use std::path::PathBuf;

/// What a call would do. A path is absolute, but may hold links and `..`.
#[derive(Clone, Debug)]
pub(crate) enum ToolAction {
    /// It reads this file, or searches this directory.
    Read(PathBuf),
    /// It changes this file.
    Write(PathBuf),
    /// It runs this shell line.
    Shell(String),
    /// It fetches a page from this host.
    Fetch(String),
    /// It starts the agent or skill that goes by all these names.
    Start(Vec<String>),
    /// It touches nothing.
    Harmless,
    /// It is an MCP tool's call, so only the tool's name is known.
    Unknown,
}
