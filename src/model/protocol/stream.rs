//! Reading a reply from a stream of server-sent events.

use std::io;
use std::pin::pin;
use std::sync::atomic::{AtomicUsize, Ordering};

use bytes::Bytes;
use futures_util::{Stream, StreamExt};
use serde_json::Value;
use sse_stream::SseStream;

use super::anthropic::MessageDecoder;
use super::failure::FailedAttempt;
use super::openai::ChunkDecoder;
use crate::base::code::Code;
use crate::base::diagnostic::Error;
use crate::model::conversation::Reply;
use crate::model::provider::Provider;
use crate::model::redact::{Redact, Redactor};
use crate::sys::http::Failure;
use crate::sys::ids::Ids;

/// Several times the longest reply of any model, in the wordiest stream.
const MAX_STREAM_BYTES: usize = 64 << 20;

/// Reads one reply, and passes its text on as it arrives.
pub(in crate::model) struct ReplyReader<'a> {
    pub(in crate::model) provider: Provider,
    pub(in crate::model) redactor: &'a Redactor,
    pub(in crate::model) ids: &'a Ids,
    pub(in crate::model) on_text: &'a (dyn Fn(&str) + Sync),
}

impl ReplyReader<'_> {
    /// Reads the response's `body` up to the end of the reply.
    pub(in crate::model) async fn read<E: std::error::Error>(
        &self,
        body: impl Stream<Item = Result<Bytes, E>>,
    ) -> Result<Reply, FailedAttempt> {
        let received = ByteCount::default();
        let chunks = body.map(|chunk| received.count(chunk));
        let mut events = pin!(SseStream::from_bytes_stream(chunks));
        let mut decoder = Decoder::new(self.provider);
        let mut shown = self.redactor.stream();

        while !decoder.is_complete()
            && let Some(event) = events.next().await
        {
            let event = event.map_err(|cause| received.broken_stream(&cause))?;
            let data = event.data.as_deref().unwrap_or_default();
            match data.trim() {
                "" => continue,
                "[DONE]" => {
                    decoder.push_done();
                    break;
                }
                _ => {}
            }

            let data: Value = match serde_json::from_str(data) {
                Ok(data) => data,
                Err(_) if event.event.as_deref() == Some("ping") => continue,
                Err(cause) => return Err(not_json(&cause).into()),
            };
            if !data["error"].is_null() {
                return Err(FailedAttempt::from_event(&data["error"], self.redactor));
            }
            if let Some(text) = decoder.push(&data) {
                self.show(&shown.push(text.as_bytes()));
            }
        }

        let Some(mut reply) = decoder.finish(self.ids) else {
            let message = "the model's stream ended before its reply did";
            return Err(Failure::passing(Error::new(Code::ModelFailed, message)).into());
        };
        self.show(&shown.finish());
        reply.content.redact_with(self.redactor);
        reply.stop_details.redact_with(self.redactor);
        Ok(reply)
    }

    fn show(&self, text: &[u8]) {
        if !text.is_empty() {
            (self.on_text)(&String::from_utf8_lossy(text));
        }
    }
}

fn not_json(cause: &serde_json::Error) -> Failure {
    let message = "the model's stream is not JSON";
    Failure::passing(Error::caused(Code::ModelFailed, message, cause))
}

/// How many bytes of a stream have arrived.
#[derive(Default)]
struct ByteCount(AtomicUsize);

impl ByteCount {
    /// Passes `chunk` on, unless it takes the stream over its limit.
    fn count(&self, chunk: Result<Bytes, impl std::error::Error>) -> io::Result<Bytes> {
        let chunk = chunk.map_err(|cause| {
            let error = Error::caused(Code::ModelFailed, "the connection failed", &cause);
            io::Error::other(error.to_string())
        })?;

        self.0.fetch_add(chunk.len(), Ordering::Relaxed);
        if self.is_over_limit() {
            let message = "it is over the limit of 64 MiB for one reply";
            return Err(io::Error::other(message));
        }
        Ok(chunk)
    }

    fn is_over_limit(&self) -> bool {
        self.0.load(Ordering::Relaxed) > MAX_STREAM_BYTES
    }

    /// Returns the failure of a stream that broke. One that was too long would be too long again.
    fn broken_stream(&self, cause: &dyn std::error::Error) -> Failure {
        let error = Error::caused(Code::ModelFailed, "the model's stream broke", cause);
        if self.is_over_limit() {
            Failure::lasting(error)
        } else {
            Failure::passing(error)
        }
    }
}

/// The decoder of one provider's stream.
enum Decoder {
    Anthropic(MessageDecoder),
    Openai(ChunkDecoder),
}

impl Decoder {
    fn new(provider: Provider) -> Self {
        match provider {
            Provider::Anthropic => Self::Anthropic(MessageDecoder::default()),
            Provider::Openai => Self::Openai(ChunkDecoder::default()),
        }
    }

    fn push<'a>(&mut self, data: &'a Value) -> Option<&'a str> {
        match self {
            Self::Anthropic(decoder) => decoder.push(data),
            Self::Openai(decoder) => decoder.push(data),
        }
    }

    fn push_done(&mut self) {
        match self {
            Self::Anthropic(_) => {}
            Self::Openai(decoder) => decoder.push_done(),
        }
    }

    fn is_complete(&self) -> bool {
        match self {
            Self::Anthropic(decoder) => decoder.is_complete(),
            // The usage follows the reason for stopping, so only `[DONE]` ends the stream.
            Self::Openai(_) => false,
        }
    }

    fn finish(self, ids: &Ids) -> Option<Reply> {
        match self {
            Self::Anthropic(decoder) => decoder.finish(ids),
            Self::Openai(decoder) => decoder.finish(ids),
        }
    }
}
