//! What every user of HTTP shares: the client, the rules for retrying, and a runtime to block on.

mod download;

use std::sync::OnceLock;
use std::time::Duration;

use reqwest::Client;
use reqwest::header::{HeaderMap, RETRY_AFTER};
use url::Url;

pub(crate) use self::download::{Download, Downloader};
use crate::base::code::Code;
use crate::base::diagnostic::{Error, Result};

/// The longest that a server may ask us to wait.
const MAX_WAIT: Duration = Duration::from_secs(120);

/// A client with the system's roots and proxies. Loading those is slow, so plain HTTP goes without.
pub(crate) fn client(url: &Url) -> reqwest::ClientBuilder {
    let builder = Client::builder()
        .user_agent(concat!("skillpm/", env!("CARGO_PKG_VERSION")))
        .connect_timeout(Duration::from_secs(10));
    let is_loopback = matches!(url.host_str(), Some("127.0.0.1" | "localhost" | "[::1]"));
    if is_loopback && url.scheme() == "http" {
        builder.tls_certs_only([])
    } else {
        builder
    }
}

/// How long a response asks us to wait, in seconds or as a date.
pub(crate) fn retry_after(headers: &HeaderMap) -> Option<Duration> {
    let header = |name: &str| headers.get(name)?.to_str().ok();
    let seconds = header("retry-after-ms")
        .and_then(|ms| Some(ms.parse::<f64>().ok()? / 1000.0))
        .or_else(|| {
            let value = header(RETRY_AFTER.as_str())?;
            let date = || {
                Some(
                    jiff::fmt::rfc2822::parse(value)
                        .ok()?
                        .timestamp()
                        .duration_since(jiff::Timestamp::now())
                        .as_secs_f64(),
                )
            };
            value.parse().ok().or_else(date)
        });
    Duration::try_from_secs_f64(seconds?.max(0.0)).ok()
}

/// Whether the value of a `Content-Encoding` header says gzip.
pub(crate) fn is_gzip(encoding: &str) -> bool {
    ["gzip", "x-gzip"]
        .iter()
        .any(|name| encoding.trim().eq_ignore_ascii_case(name))
}

/// A failed attempt, and whether another could go better.
pub(crate) struct Failure {
    pub(crate) error: Error,
    pub(crate) transient: bool,
    pub(crate) wait: Option<Duration>,
}

impl Failure {
    pub(crate) fn lasting(error: impl Into<Error>) -> Self {
        Self {
            error: error.into(),
            transient: false,
            wait: None,
        }
    }

    pub(crate) fn passing(error: impl Into<Error>) -> Self {
        Self {
            error: error.into(),
            transient: true,
            wait: None,
        }
    }

    /// The wait before the next attempt: the server's if it gave one, else `backoff`.
    pub(crate) fn delay(&self, backoff: Option<Duration>) -> Option<Duration> {
        backoff
            .map(|backoff| self.wait.unwrap_or(backoff))
            .filter(|wait| *wait <= MAX_WAIT)
    }
}

/// Runs `future` to its end on a thread of its own, so that the caller may itself be asynchronous.
pub(crate) fn block_on<T: Send>(future: impl Future<Output = Result<T>> + Send) -> Result<T> {
    static RUNTIME: OnceLock<std::io::Result<tokio::runtime::Runtime>> = OnceLock::new();
    let runtime = RUNTIME.get_or_init(|| {
        tokio::runtime::Builder::new_current_thread()
            .enable_all()
            .build()
    });
    let runtime = runtime
        .as_ref()
        .map_err(|error| Error::caused(Code::Todo, "cannot start the network runtime", error))?;
    std::thread::scope(|scope| {
        scope
            .spawn(|| runtime.block_on(future))
            .join()
            .unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })
}
