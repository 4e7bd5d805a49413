//! A scripted model, which speaks Anthropic's Messages API and OpenAI's two protocols.

mod call;
mod reply;
mod request;
mod responses;
mod server;
mod stream;
mod validation;

pub use self::call::*;
pub use self::reply::*;
pub use self::request::Request;
pub use self::server::Model;
pub use self::stream::messages_stream;
