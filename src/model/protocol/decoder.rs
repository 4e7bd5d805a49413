//! One decoder for the replies of every protocol.

use serde_json::Value;

use super::anthropic::MessageDecoder;
use super::chat::ChunkDecoder;
use super::responses::ItemDecoder;
use super::route::Protocol;
use crate::model::conversation::{Reply, Usage};
use crate::sys::ids::Ids;

/// Puts one reply together from the JSON values that a server sends.
pub(super) enum Decoder {
    Messages(MessageDecoder),
    Chat(ChunkDecoder),
    Responses(ItemDecoder),
}

impl Decoder {
    /// Returns a decoder that has been given nothing yet.
    pub(super) fn new(protocol: Protocol) -> Self {
        match protocol {
            Protocol::Messages => Self::Messages(MessageDecoder::default()),
            Protocol::Chat => Self::Chat(ChunkDecoder::default()),
            Protocol::Responses => Self::Responses(ItemDecoder::default()),
        }
    }

    /// Takes one event of a stream, and returns the text that it adds.
    pub(super) fn push(&mut self, event: &Value) -> String {
        match self {
            Self::Messages(decoder) => decoder.push(event).unwrap_or_default().to_owned(),
            Self::Chat(decoder) => decoder.push(event),
            Self::Responses(decoder) => decoder.push(event).unwrap_or_default().to_owned(),
        }
    }

    /// Takes a reply that was not streamed, and returns its text.
    pub(super) fn push_whole(&mut self, reply: &Value) -> String {
        match self {
            Self::Messages(decoder) => decoder.push_whole(reply),
            Self::Chat(decoder) => decoder.push_whole(reply),
            Self::Responses(decoder) => decoder.push_whole(reply),
        }
    }

    /// Takes a stream's `[DONE]`.
    pub(super) fn push_done(&mut self) {
        match self {
            Self::Messages(_) | Self::Responses(_) => {}
            Self::Chat(decoder) => decoder.push_done(),
        }
    }

    /// Returns the tokens that the server has counted before the reply is whole.
    pub(super) fn usage(&self) -> Usage {
        match self {
            Self::Messages(decoder) => decoder.usage(),
            // They count only at the end.
            Self::Chat(_) | Self::Responses(_) => Usage::default(),
        }
    }

    /// Returns whether the rest of the stream can be left unread.
    pub(super) fn is_complete(&self) -> bool {
        match self {
            Self::Messages(decoder) => decoder.is_complete(),
            // The usage follows the reason for stopping, so only `[DONE]` ends the stream.
            Self::Chat(_) => false,
            Self::Responses(decoder) => decoder.is_complete(),
        }
    }

    /// Returns the reply, or `None` if it is not whole. Unknown fields are kept for `origin`.
    pub(super) fn finish(self, origin: &str, ids: &Ids) -> Option<Reply> {
        match self {
            Self::Messages(decoder) => decoder.finish(ids),
            Self::Chat(decoder) => decoder.finish(origin, ids),
            Self::Responses(decoder) => decoder.finish(origin, ids),
        }
    }
}
