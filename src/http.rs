//! Blocking downloads for the installer: bounded, retried, and revalidated by ETag.

use std::sync::OnceLock;
use std::time::Duration;

use backon::{ExponentialBuilder, Retryable};
use reqwest::header::{ETAG, HeaderMap, IF_NONE_MATCH, RETRY_AFTER};
use reqwest::{Client, StatusCode};
use url::Url;

use crate::base::diagnostic::{Diagnostic, Error, Result, bail};
use crate::base::digest::Digest;
use crate::base::settings::Settings;
use crate::base::{atomic, text};
use crate::manifest::origin::without_credentials;
use crate::store;

/// The longest that a server may ask us to wait.
const MAX_WAIT: Duration = Duration::from_secs(120);

/// A client with the system's roots and proxies. Loading those is slow, so plain HTTP goes without.
pub(crate) fn client(url: &Url) -> reqwest::ClientBuilder {
    let builder = Client::builder()
        .user_agent(concat!("skillpm/", env!("CARGO_PKG_VERSION")))
        .connect_timeout(Duration::from_secs(10));
    let is_loopback = matches!(url.host_str(), Some("127.0.0.1" | "localhost" | "[::1]"));
    if is_loopback && url.scheme() == "http" { builder.tls_certs_only([]) } else { builder }
}

/// How long a response asks us to wait, in seconds or as a date.
pub(crate) fn retry_after(headers: &HeaderMap) -> Option<Duration> {
    let header = |name: &str| headers.get(name)?.to_str().ok();
    let seconds =
        header("retry-after-ms").and_then(|ms| Some(ms.parse::<f64>().ok()? / 1000.0)).or_else(|| {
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

/// A failed attempt, and whether another could go better.
pub(crate) struct Failure {
    pub(crate) error: Error,
    pub(crate) transient: bool,
    pub(crate) wait: Option<Duration>,
}

impl Failure {
    pub(crate) fn lasting(error: impl Into<Error>) -> Self {
        Self { error: error.into(), transient: false, wait: None }
    }

    pub(crate) fn passing(error: impl Into<Error>) -> Self {
        Self { error: error.into(), transient: true, wait: None }
    }

    /// The wait before the next attempt: the server's if it gave one, else `backoff`.
    pub(crate) fn delay(&self, backoff: Option<Duration>) -> Option<Duration> {
        backoff.map(|backoff| self.wait.unwrap_or(backoff)).filter(|wait| *wait <= MAX_WAIT)
    }
}

/// Runs `future` to its end on a thread of its own, so that the caller may itself be asynchronous.
pub(crate) fn block_on<T: Send>(future: impl Future<Output = Result<T>> + Send) -> Result<T> {
    static RUNTIME: OnceLock<std::io::Result<tokio::runtime::Runtime>> = OnceLock::new();
    let runtime = RUNTIME.get_or_init(|| tokio::runtime::Builder::new_current_thread().enable_all().build());
    let runtime =
        runtime.as_ref().map_err(|error| Error::caused("cannot start the network runtime", error))?;
    std::thread::scope(|scope| {
        scope
            .spawn(|| runtime.block_on(future))
            .join()
            .unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })
}

pub(crate) struct Downloader<'a> {
    settings: &'a Settings,
    clients: std::sync::Mutex<std::collections::HashMap<url::Origin, Client>>,
}

enum Reply {
    Body(Vec<u8>, Option<String>),
    Unchanged,
    Absent,
}

impl<'a> Downloader<'a> {
    pub(crate) fn new(settings: &'a Settings) -> Self {
        Self { settings, clients: std::sync::Mutex::default() }
    }

    /// The body at `url`, or `None` if there is nothing there.
    pub(crate) fn get(&self, url: &Url, limit: u64) -> Result<Option<Vec<u8>>> {
        match self.fetch(url, limit, None)? {
            Reply::Body(bytes, _) => Ok(Some(bytes)),
            Reply::Unchanged | Reply::Absent => Ok(None),
        }
    }

    /// Like `get`, but keeps a copy: it is revalidated next time, and serves as it is when offline.
    pub(crate) fn get_cached(&self, url: &Url, limit: u64) -> Result<Option<Vec<u8>>> {
        let path = self
            .settings
            .cache_dir
            .join(store::DOWNLOADS)
            .join(Digest::of(without_credentials(url.as_str())).short());
        let saved = text::read_bytes(&path)?;
        let saved = saved
            .as_ref()
            .and_then(|saved| Some(saved.split_at(saved.iter().position(|byte| *byte == b'\n')? + 1)));
        let etag = saved
            .and_then(|(etag, _)| std::str::from_utf8(etag).ok())
            .map(str::trim)
            .filter(|etag| !etag.is_empty());
        let reply = if self.settings.offline && saved.is_some() {
            Reply::Unchanged
        } else {
            self.fetch(url, limit, etag)?
        };
        match reply {
            Reply::Absent => Ok(None),
            Reply::Unchanged => Ok(saved.map(|(_, body)| body.to_vec())),
            Reply::Body(bytes, etag) => {
                atomic::put(&path, &[etag.unwrap_or_default().as_bytes(), b"\n", &bytes].concat())?;
                Ok(Some(bytes))
            }
        }
    }

    fn fetch(&self, url: &Url, limit: u64, etag: Option<&str>) -> Result<Reply> {
        let shown = without_credentials(url.as_str());
        if self.settings.offline {
            bail!("`{shown}` is not in the cache"; "run once without `--offline`");
        }
        let client = match self.clients.lock().expect("no holder panics").entry(url.origin()) {
            std::collections::hash_map::Entry::Occupied(known) => known.get().clone(),
            std::collections::hash_map::Entry::Vacant(new) => {
                let built = client(url).read_timeout(Duration::from_secs(60)).build();
                new.insert(built.map_err(|error| Error::caused("cannot set up HTTP", &error))?).clone()
            }
        };
        let attempts = (|| self.attempt(&client, url, limit, etag))
            .retry(ExponentialBuilder::new().with_min_delay(Duration::from_millis(250)).with_max_times(3))
            .when(|failure| failure.transient)
            .adjust(Failure::delay);
        block_on(async { attempts.await.map_err(|failure| failure.error) }).map_err(|error| {
            error
                .context(format!("cannot download `{shown}`"))
                .or_hint("check the address and your network, then try again")
        })
    }

    /// reqwest drops the `Authorization` header when a redirect leaves the origin.
    async fn attempt(
        &self,
        client: &Client,
        url: &Url,
        limit: u64,
        etag: Option<&str>,
    ) -> Result<Reply, Failure> {
        let broken = |error: reqwest::Error| {
            Failure::passing(Error::caused("the connection failed", &error.without_url()))
        };
        let mut request = client.get(url.clone());
        if let Some(token) = self.token(url) {
            request = request.bearer_auth(token);
        }
        if let Some(etag) = etag {
            request = request.header(IF_NONE_MATCH, etag);
        }
        let mut response = request.send().await.map_err(broken)?;
        match response.status() {
            StatusCode::NOT_MODIFIED => return Ok(Reply::Unchanged),
            StatusCode::NOT_FOUND | StatusCode::GONE => return Ok(Reply::Absent),
            status @ (StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN) => {
                let hint = format!(
                    "set `{}` to a valid token, or add one under `[tokens]` in `config.toml`",
                    token_variable(url)
                );
                return Err(Failure::lasting(
                    Diagnostic::error(format!("the server answered {status}")).hint(hint),
                ));
            }
            status if !status.is_success() => {
                let transient = status.is_server_error() || matches!(status.as_u16(), 408 | 429);
                return Err(Failure {
                    error: Error::new(format!("the server answered {status}")),
                    transient,
                    wait: retry_after(response.headers()),
                });
            }
            _ => {}
        }
        let etag = response.headers().get(ETAG).and_then(|etag| etag.to_str().ok()).map(str::to_owned);
        let declared = response.content_length().unwrap_or_default();
        let mut body = Vec::new();
        while let Some(chunk) = response.chunk().await.map_err(broken)? {
            if declared.max((body.len() + chunk.len()) as u64) > limit {
                return Err(Failure::lasting(Error::new(format!(
                    "it is over the limit of {} MiB",
                    limit >> 20
                ))));
            }
            body.extend_from_slice(&chunk);
        }
        Ok(Reply::Body(body, etag))
    }

    /// Tokens are keyed by address and never by a registry's name, which any repository could claim.
    fn token(&self, url: &Url) -> Option<&str> {
        let covers = |prefix: &str| {
            Url::parse(prefix).is_ok_and(|prefix| {
                prefix.origin() == url.origin()
                    && url.path().starts_with(&format!("{}/", prefix.path().trim_end_matches('/')))
            })
        };
        let configured = self.settings.config.tokens.iter().rfind(|(prefix, _)| covers(prefix));
        configured.map(|(_, token)| token.as_str()).or_else(|| self.settings.var(&token_variable(url)))
    }
}

/// `SKILLPM_TOKEN_SKILLS_EXAMPLE_COM`. A dash is doubled and plain HTTP shows its port, so that a token
/// reaches neither a look-alike host nor an unencrypted connection to the right one.
fn token_variable(url: &Url) -> String {
    let host = url.host_str().unwrap_or_default().replace('_', "___").replace('-', "__");
    let host = host.replace(|c: char| !c.is_ascii_alphanumeric(), "_").to_uppercase();
    let port = url.port().or((url.scheme() == "http").then_some(80));
    format!("SKILLPM_TOKEN_{host}{}", port.map(|port| format!("_{port}")).unwrap_or_default())
}
