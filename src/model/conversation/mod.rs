//! What is sent to a model and what comes back, whichever provider serves it.

mod block;
mod history;
mod image;
mod message;
mod replay;
mod reply;
mod request;
mod usage;

pub(crate) use self::block::{Block, ToolCall, ToolResult};
pub(crate) use self::history::History;
pub(crate) use self::image::Image;
pub(crate) use self::message::{Message, Role};
pub(super) use self::replay::{Replay, ReplayOwner};
pub(crate) use self::reply::{Reply, StopReason};
pub(crate) use self::request::{Request, ResponseFormat, ToolSpec};
pub use self::usage::Usage;
