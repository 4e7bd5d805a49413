//! OpenAI's chat completions, which most servers offer.

mod fragments;
mod reply;
mod request;

pub(super) use self::reply::ChunkDecoder;
pub(super) use self::request::{fields, items};
