//! The tools, with Claude Code's names and inputs.
//!
//! To add a tool, add a case to [`ToolInput`]. The compiler then asks for its file in `specs/`, for
//! what it would do, and for how to run it.

mod coerce;
mod decode;
mod files;
mod image;
mod input;
mod mcp;
mod output;
mod search;
mod shell;
#[cfg(test)]
mod tests;
mod toolbox;
mod user;
mod web;

pub(crate) use self::coerce::coerce_arguments;
pub(crate) use self::files::SeenFiles;
pub(crate) use self::image::{is_image_name, read_image};
pub(crate) use self::input::{
    AgentInput, FINISH, STRUCTURED_OUTPUT, SkillInput, ToolInput, ToolKind,
};
pub(crate) use self::mcp::McpConnector;
pub(crate) use self::output::{ToolFault, ToolOutput};
pub(crate) use self::search::Search;
pub(crate) use self::shell::ShellCaller;
pub(crate) use self::toolbox::Toolbox;
