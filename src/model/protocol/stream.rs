//! Reading a reply from a response's body, which is a stream of server-sent events as a rule.

use std::io;
use std::pin::pin;
use std::sync::atomic::{AtomicUsize, Ordering};

use bytes::Bytes;
use futures_util::{Stream, StreamExt, stream};
use serde_json::Value;
use sse_stream::SseStream;

use super::decoder::Decoder;
use super::failure::FailedAttempt;
use super::route::Protocol;
use crate::base::code::Code;
use crate::base::diagnostic::{Diagnostic, Error};
use crate::model::conversation::{Reply, Usage};
use crate::model::redact::{Redact, Redactor};
use crate::sys::http::Failure;
use crate::sys::ids::Ids;

/// Several times the longest reply of any model, in the wordiest stream.
const MAX_STREAM_BYTES: usize = 64 << 20;

/// Reads one reply, and passes its text on as it arrives.
pub(in crate::model) struct ReplyReader<'a> {
    pub(in crate::model) protocol: Protocol,
    /// The mark to put on what is to be replayed.
    pub(in crate::model) origin: String,
    pub(in crate::model) redactor: &'a Redactor,
    pub(in crate::model) ids: &'a Ids,
    pub(in crate::model) on_text: &'a (dyn Fn(&str) + Sync),
    /// Is told after each event what the server has counted so far.
    pub(in crate::model) on_usage: &'a (dyn Fn(Usage) + Sync),
}

impl ReplyReader<'_> {
    /// Reads the response's `body` up to the end of the reply.
    pub(in crate::model) async fn read<E: std::error::Error>(
        &self,
        body: impl Stream<Item = Result<Bytes, E>>,
    ) -> Result<Reply, FailedAttempt> {
        let received = ByteCount::default();
        let mut chunks = pin!(body.map(|chunk| received.count(chunk)).fuse());

        // Only its first character tells a stream from a document, whatever type it is said to have.
        let mut start = Vec::new();
        let mut first = None;
        while matches!(first, None | Some(b'{'))
            && let Some(chunk) = chunks.next().await
        {
            let chunk = chunk.map_err(|cause| received.broken_stream(&cause))?;
            first = first.or(chunk.trim_ascii_start().first().copied());
            start.extend_from_slice(&chunk);
        }

        let mut reply = match first {
            Some(b'{') => self.read_document(&start)?,
            Some(b'<') => return Err(not_a_reply().into()),
            _ => {
                let whole = stream::iter([Ok(Bytes::from(start))]).chain(chunks);
                self.read_events(whole, &received).await?
            }
        };
        reply.content.redact_with(self.redactor);
        reply.stop_details.redact_with(self.redactor);
        Ok(reply)
    }

    /// Reads the answer of a server that does not stream.
    fn read_document(&self, body: &[u8]) -> Result<Reply, FailedAttempt> {
        let document = serde_json::from_slice(body).map_err(|cause| not_json(&cause))?;
        self.check_for_error(&document)?;

        let mut decoder = Decoder::new(self.protocol);
        let text = decoder.push_whole(&document);
        let reply = decoder.finish(&self.origin, self.ids);
        self.show(self.redactor.redact_text(text).as_bytes());
        Ok(reply.ok_or_else(not_a_reply)?)
    }

    async fn read_events(
        &self,
        chunks: impl Stream<Item = io::Result<Bytes>>,
        received: &ByteCount,
    ) -> Result<Reply, FailedAttempt> {
        let mut events = pin!(SseStream::from_bytes_stream(chunks));
        let mut decoder = Decoder::new(self.protocol);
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
            self.check_for_error(&data)?;
            self.show(&shown.push(decoder.push(&data).as_bytes()));
            (self.on_usage)(decoder.usage());
        }

        let Some(reply) = decoder.finish(&self.origin, self.ids) else {
            let message = "the model's stream ended before its reply did";
            return Err(Failure::passing(Error::new(Code::ModelFailed, message)).into());
        };
        self.show(&shown.finish());
        Ok(reply)
    }

    /// Fails if `data` holds an error, or is one, as in the Responses API.
    fn check_for_error(&self, data: &Value) -> Result<(), FailedAttempt> {
        for error in [&data["error"], &data["response"]["error"]] {
            if !error.is_null() {
                return Err(FailedAttempt::from_event(error, self.redactor));
            }
        }
        if data["type"] == "error" {
            return Err(FailedAttempt::from_event(data, self.redactor));
        }
        Ok(())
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

fn not_a_reply() -> Failure {
    let message = "the model's server answered with something that is not a reply";
    Failure::lasting(Diagnostic::error(Code::ModelFailed, message).hint("check the base URL"))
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
