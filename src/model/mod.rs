//! Streaming clients for the Anthropic Messages API and for OpenAI-compatible servers.

mod anthropic;
pub(crate) mod keys;
pub(crate) mod message;
mod openai;
pub(crate) mod select;
#[cfg(test)]
mod tests;

use std::sync::OnceLock;
use std::time::Duration;

use backon::{ExponentialBuilder, Retryable};
use futures_util::{Stream, StreamExt};
use serde_json::Value;

use self::keys::Redactor;
use self::message::{Reply, Request};
use self::select::{Endpoint, Model, Provider};
use crate::base::code::Code;
use crate::base::diagnostic::{Diagnostic, Error, Result};
use crate::base::text::one_line;
use crate::sys::http::{self, Failure};
use crate::sys::settings::Settings;

const RETRIES: usize = 4;
/// Several times the longest reply of any model, in the wordiest stream.
const MAX_STREAM_BYTES: usize = 64 << 20;

/// What there is to see while a reply is on its way.
pub(crate) enum Progress<'a> {
    Text(&'a str),
    /// The text so far is void.
    Retrying(&'a Error, Duration),
}

pub(crate) enum Refused {
    /// The conversation does not fit the model's context.
    Overflow(Error),
    Other(Error),
}

pub(crate) struct Models {
    settings: Settings,
    redactor: Redactor,
    clients: [OnceLock<Result<reqwest::Client>>; 2],
}

type Watcher<'a> = &'a (dyn Fn(Progress) + Sync);

impl Models {
    pub(crate) fn new(settings: &Settings) -> Self {
        Self {
            settings: settings.clone(),
            redactor: Redactor::new(settings),
            clients: Default::default(),
        }
    }

    /// Retries the whole turn when that may help. Nothing of a failed attempt is kept.
    ///
    /// Neither the reply, its progress nor an error holds a key, whatever the server sends.
    pub(crate) async fn reply(
        &self,
        model: &Model,
        request: Request<'_>,
        watch: Watcher<'_>,
    ) -> Result<Reply, Refused> {
        let endpoint = model
            .provider
            .endpoint(&self.settings)
            .and_then(|found| found.ok_or_else(|| model.provider.not_set_up().into()));
        let endpoint = endpoint.map_err(Refused::Other)?;
        let body = body(model, &request, &endpoint).to_string();
        let backoff = ExponentialBuilder::new()
            .with_min_delay(Duration::from_millis(500))
            .with_max_delay(Duration::from_secs(8));
        (|| self.attempt(model.provider, &endpoint, body.clone(), watch))
            .retry(backoff.with_max_times(RETRIES).with_jitter())
            .when(|failure| failure.transient)
            .adjust(Failure::delay)
            .notify(|failure, wait| watch(Progress::Retrying(&failure.error, wait)))
            .await
            .map_err(|Failure { error, .. }| {
                if is_overflow(&error.to_string()) {
                    Refused::Overflow(error)
                } else {
                    Refused::Other(error)
                }
            })
    }

    async fn attempt(
        &self,
        provider: Provider,
        endpoint: &Endpoint,
        body: String,
        watch: Watcher<'_>,
    ) -> Result<Reply, Failure> {
        let client = self.clients[provider as usize].get_or_init(|| {
            let idle = Duration::from_secs(endpoint.config.idle_timeout.unwrap_or(300));
            // A redirect would take the key along.
            let builder = http::client(&endpoint.url, &self.settings)
                .read_timeout(idle)
                .redirect(reqwest::redirect::Policy::none());
            builder
                .build()
                .map_err(|error| Error::caused(Code::Todo, "cannot set up HTTP", &error))
        });
        let mut request = client
            .clone()
            .map_err(Failure::lasting)?
            .post(endpoint.url.clone())
            .header("content-type", "application/json")
            .body(body);
        request = match &endpoint.key {
            Some(("authorization", key)) => request.bearer_auth(key),
            Some((header, key)) => request.header(*header, key),
            None => request,
        };
        if provider == Provider::Anthropic {
            request = request.header("anthropic-version", anthropic::VERSION);
        }
        let server = endpoint.url.origin().ascii_serialization();
        let response = request.send().await.map_err(|error| Failure {
            transient: !error.is_builder(),
            error: Error::caused(
                Code::Todo,
                format!("cannot reach the model at {server}"),
                &error.without_url(),
            )
            .or_hint("check the base URL, and that the server is running"),
            wait: None,
        })?;
        if !response.status().is_success() {
            return Err(rejection(response, &self.redactor).await);
        }
        decode(provider, response.bytes_stream(), &self.redactor, watch).await
    }
}

fn body(model: &Model, request: &Request, endpoint: &Endpoint) -> Value {
    let config = &endpoint.config;
    let mut body = match model.provider {
        Provider::Anthropic => {
            let cap = config
                .max_output_tokens
                .unwrap_or(anthropic::DEFAULT_MAX_TOKENS);
            anthropic::body(
                &model.id,
                request,
                request.max_tokens.map_or(cap, |left| left.min(cap)),
            )
        }
        Provider::Openai => capped_chat(
            openai::body(&model.id, request),
            request.max_tokens,
            endpoint,
        ),
    };
    config
        .extra_body
        .iter()
        .for_each(|(key, value)| body[key] = value.clone());
    body
}

/// `left` is what remains of the run's budget.
fn capped_chat(
    mut body: Value,
    left: Option<u64>,
    Endpoint { url, config, .. }: &Endpoint,
) -> Value {
    /// A larger budget is not sent, since servers refuse a cap above their context.
    const SAFE_CAP: u64 = 16_000;
    let cap = match config.max_output_tokens {
        Some(cap) => Some(left.map_or(cap, |left| left.min(cap))),
        None => left.filter(|left| *left <= SAFE_CAP),
    };
    if let Some(cap) = cap {
        let usual = if url.host_str() == Some("api.openai.com") {
            "max_completion_tokens"
        } else {
            "max_tokens"
        };
        body[config.max_tokens_field.as_deref().unwrap_or(usual)] = cap.into();
    }
    body
}

async fn rejection(mut response: reqwest::Response, redactor: &Redactor) -> Failure {
    let (status, wait) = (response.status(), http::retry_after(response.headers()));
    let told = response
        .headers()
        .get("x-should-retry")
        .map(|value| value == "true");
    let mut text = Vec::new();
    while let (true, Ok(Some(chunk))) = (text.len() < 16 << 10, response.chunk().await) {
        text.extend_from_slice(&chunk);
    }
    let text = String::from_utf8_lossy(&text);
    let json: Value = serde_json::from_str(&text).unwrap_or_default();
    let message = json["error"]["message"]
        .as_str()
        .or(json["error"].as_str())
        .or(json["message"].as_str())
        .unwrap_or(&text);
    let is_final = ["enforced_spend_limit_reached", "insufficient_quota"]
        .iter()
        .any(|code| text.contains(code))
        || is_overflow(message);
    let hint = match status.as_u16() {
        401 | 403 => "check the API key",
        404 => "check the model's name and the base URL",
        429 => "wait, or raise the account's limit, then go on with `skillpm run --continue`",
        _ => "once the cause is mended, go on with `skillpm run --continue`",
    };
    Failure {
        error: Diagnostic::error(
            Code::Todo,
            format!(
                "the model's server answered {}: {}",
                status.as_u16(),
                one_line(&redactor.redact(message), 500)
            ),
        )
        .hint(hint)
        .into(),
        transient: told.unwrap_or(
            !is_final && (status.is_server_error() || matches!(status.as_u16(), 408 | 409 | 429)),
        ),
        wait,
    }
}

fn is_overflow(message: &str) -> bool {
    [
        "prompt is too long",
        "exceeds the available context",
        "maximum context length",
        "context_length_exceeded",
        "exceeds the context window",
    ]
    .iter()
    .any(|sign| message.contains(sign))
}

/// Reads a stream of server-sent events to its end.
async fn decode<E: std::error::Error + Send + Sync + 'static>(
    provider: Provider,
    bytes: impl Stream<Item = Result<bytes::Bytes, E>>,
    redactor: &Redactor,
    watch: Watcher<'_>,
) -> Result<Reply, Failure> {
    const TOO_LONG: &str = "it is over the limit of 64 MiB for one reply";
    let mut received = 0;
    let bounded = bytes.map(|chunk| {
        let chunk = chunk.map_err(|error| {
            std::io::Error::other(
                Error::caused(Code::Todo, "the connection failed", &error).to_string(),
            )
        })?;
        received += chunk.len();
        if received > MAX_STREAM_BYTES {
            Err(std::io::Error::other(TOO_LONG))
        } else {
            Ok(chunk)
        }
    });
    let mut events = std::pin::pin!(sse_stream::SseStream::from_bytes_stream(bounded));
    let (mut messages, mut chunks, mut saw_done) = (
        anthropic::Decoder::default(),
        openai::Decoder::default(),
        false,
    );
    let mut shown = redactor.stream();
    let show = |text: Vec<u8>| {
        if !text.is_empty() {
            watch(Progress::Text(&String::from_utf8_lossy(&text)));
        }
    };
    while !saw_done && !messages.is_complete() {
        let Some(event) = events.next().await else {
            break;
        };
        let event = event.map_err(|error| {
            let error = Error::caused(Code::Todo, "the model's stream broke", &error);
            Failure {
                transient: !error.to_string().contains(TOO_LONG),
                error,
                wait: None,
            }
        })?;
        let Some(data) = event.data.filter(|data| !data.trim().is_empty()) else {
            continue;
        };
        saw_done = data.trim() == "[DONE]";
        let data: Value = match serde_json::from_str(&data) {
            Ok(data) => data,
            Err(_) if saw_done || event.event.as_deref() == Some("ping") => continue,
            Err(error) => {
                return Err(Failure::passing(Error::caused(
                    Code::Todo,
                    "the model's stream is not JSON",
                    &error,
                )));
            }
        };
        if let Some(error) = data.get("error").filter(|error| !error.is_null()) {
            let message = error["message"]
                .as_str()
                .map_or_else(|| error.to_string(), str::to_owned);
            let message = redactor.redact(&message);
            let is_ours = error["type"].as_str().is_some_and(|kind| {
                ["invalid_request", "authentication", "permission"]
                    .iter()
                    .any(|it| kind.starts_with(it))
            });
            let transient = !is_ours && !is_overflow(&message);
            return Err(Failure {
                error: Error::new(
                    Code::Todo,
                    format!("the model's stream failed: {}", one_line(&message, 500)),
                ),
                transient,
                wait: None,
            });
        }
        if let Some(text) = if provider == Provider::Anthropic {
            messages.push(&data)
        } else {
            chunks.push(&data)
        } {
            show(shown.push(text.as_bytes()));
        }
    }
    let reply = if provider == Provider::Anthropic {
        messages.finish()
    } else {
        chunks.finish(saw_done)
    };
    let mut reply = reply.ok_or_else(|| {
        Failure::passing(Error::new(
            Code::Todo,
            "the model's stream ended before its reply did",
        ))
    })?;

    show(shown.finish());
    for value in reply.content.iter_mut().chain(&mut reply.stop_details) {
        redactor.redact_json(value);
    }
    Ok(reply)
}
