//! Talking to models: the Anthropic Messages API, and OpenAI's chat completions and Responses API.
//!
//! A conversation is kept in one form, the blocks of the Messages API, and `protocol` translates
//! it for each provider. [`Models`] sends a [`Request`] to a [`Model`] and streams the [`Reply`].
//! Nothing here knows what a tool or an agent does.

mod claude;
mod client;
mod conversation;
mod headers;
mod price;
mod profile;
mod protocol;
mod provider;
mod redact;
mod retry;
mod select;

pub(crate) use self::client::{ModelError, Models, Progress};
pub use self::conversation::Usage;
pub(crate) use self::conversation::{
    Block, History, Image, Message, Reply, Request, ResponseFormat, Role, StopReason, ToolCall,
    ToolResult, ToolSpec,
};
pub(crate) use self::price::{Price, cost_of};
pub(crate) use self::redact::{KEY_VARIABLES, Redact, Redacted, Redactor, is_key_variable};
pub(crate) use self::select::Model;
