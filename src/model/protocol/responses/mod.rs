//! OpenAI's Responses API, used without state: the server stores nothing, and gets the whole
//! conversation with its own reasoning each time.

mod reply;
mod request;

pub(super) use self::reply::ItemDecoder;
pub(super) use self::request::{fields, items};
