//! MCP servers, over stdio and HTTP. This is the only use of the rmcp crate.

mod connect;
mod connection;
mod policy;
mod process;
mod result;
mod schema;
mod servers;

pub(crate) use self::connect::McpConnector;
pub(crate) use self::servers::McpServers;
