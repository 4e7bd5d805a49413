//! Blocking downloads for the installer: bounded, retried, and revalidated by ETag.

use std::time::Duration;

use backon::{ExponentialBuilder, Retryable};
use reqwest::header::{CONTENT_ENCODING, ETAG, IF_NONE_MATCH};
use reqwest::{Client, StatusCode};
use url::Url;

use super::{Failure, block_on, client, is_gzip, retry_after};
use crate::base::code::Code;
use crate::base::diagnostic::{Diagnostic, Error, Result, bail};
use crate::base::digest::Digest;
use crate::formats::archive;
use crate::formats::manifest::origin::without_credentials;
use crate::store::{self, cache};
use crate::sys::settings::{NETWORK_TIMEOUT, Settings};

/// Downloads for the length of one command, over connections that it keeps.
pub(crate) struct Downloader<'a> {
    settings: &'a Settings,
    clients: std::sync::Mutex<std::collections::HashMap<url::Origin, Client>>,
}

/// What a server has at an address.
pub(crate) enum Download {
    Found(Vec<u8>),
    Absent,
    /// A 403, with the error to report. S3 gives it for a missing file too.
    Forbidden(Error),
}

impl Download {
    /// The body, or `None` if there is nothing there. A refusal is an error.
    pub(crate) fn permitted(self) -> Result<Option<Vec<u8>>> {
        match self {
            Self::Found(bytes) => Ok(Some(bytes)),
            Self::Absent => Ok(None),
            Self::Forbidden(error) => Err(error),
        }
    }
}

enum Reply {
    Body {
        bytes: Vec<u8>,
        etag: Option<String>,
        is_gzip_encoded: bool,
    },
    Unchanged,
    Absent,
    Forbidden,
}

impl<'a> Downloader<'a> {
    pub(crate) fn new(settings: &'a Settings) -> Self {
        Self {
            settings,
            clients: std::sync::Mutex::default(),
        }
    }

    /// The `.tar.gz` at `url`, or `None` if there is nothing there.
    pub(crate) fn get_archive(&self, url: &Url, limit: u64) -> Result<Option<Vec<u8>>> {
        match self.fetch(url, limit, None)? {
            // Many servers declare the archive's own compression as an encoding, and a few add another.
            Reply::Body {
                bytes,
                is_gzip_encoded: true,
                ..
            } if archive::is_gzipped_twice(&bytes) => archive::gunzip(&bytes, limit)
                .map(Some)
                .map_err(|error| failed(url, error)),
            Reply::Body { bytes, .. } => Ok(Some(bytes)),
            Reply::Unchanged | Reply::Absent => Ok(None),
            Reply::Forbidden => Err(failed(url, refusal(url, StatusCode::FORBIDDEN))),
        }
    }

    /// The document at `url`. A copy is kept, which is revalidated next time and serves as it is when offline.
    pub(crate) fn get_cached(&self, url: &Url, limit: u64) -> Result<Download> {
        let name = Digest::of(without_credentials(url.as_str()));
        let path = self
            .settings
            .cache_dir
            .join(store::DOWNLOADS)
            .join(name.short());
        let saved = cache::load(&path).unwrap_or_default();
        let mut lines = saved.splitn(2, |byte| *byte == b'\n');
        let etag = lines
            .next()
            .and_then(|etag| str::from_utf8(etag).ok())
            .filter(|etag| !etag.is_empty());
        let body = lines.next();

        let reply = if self.settings.offline && body.is_some() {
            Reply::Unchanged
        } else {
            self.fetch(url, limit, etag)?
        };
        match reply {
            Reply::Absent => Ok(Download::Absent),
            Reply::Forbidden => Ok(Download::Forbidden(failed(
                url,
                refusal(url, StatusCode::FORBIDDEN),
            ))),
            Reply::Unchanged => {
                Ok(body.map_or(Download::Absent, |body| Download::Found(body.to_vec())))
            }
            Reply::Body {
                mut bytes,
                etag,
                is_gzip_encoded,
            } => {
                if is_gzip_encoded {
                    bytes = archive::gunzip(&bytes, limit).map_err(|error| failed(url, error))?;
                }
                cache::save(
                    self.settings,
                    &path,
                    &[etag.unwrap_or_default().as_bytes(), b"\n", &bytes].concat(),
                );
                Ok(Download::Found(bytes))
            }
        }
    }

    fn fetch(&self, url: &Url, limit: u64, etag: Option<&str>) -> Result<Reply> {
        let shown = without_credentials(url.as_str());
        if self.settings.offline {
            bail!(Code::Todo, "`{shown}` is not in the cache"; "run once without `--offline`");
        }
        let client = match self
            .clients
            .lock()
            .expect("no holder panics")
            .entry(url.origin())
        {
            std::collections::hash_map::Entry::Occupied(known) => known.get().clone(),
            std::collections::hash_map::Entry::Vacant(new) => {
                let built = client(url)
                    .read_timeout(self.settings.network_timeout()?)
                    .build();
                new.insert(
                    built
                        .map_err(|error| Error::caused(Code::Todo, "cannot set up HTTP", &error))?,
                )
                .clone()
            }
        };
        let attempts = (|| self.attempt(&client, url, limit, etag))
            .retry(
                ExponentialBuilder::new()
                    .with_min_delay(Duration::from_millis(250))
                    .with_max_times(3),
            )
            .when(|failure| failure.transient)
            .adjust(Failure::delay);
        block_on(async { attempts.await.map_err(|failure| failed(url, failure.error)) })
    }

    /// reqwest drops the `Authorization` header when a redirect leaves the origin.
    async fn attempt(
        &self,
        client: &Client,
        url: &Url,
        limit: u64,
        etag: Option<&str>,
    ) -> Result<Reply, Failure> {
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
            StatusCode::FORBIDDEN => return Ok(Reply::Forbidden),
            status @ StatusCode::UNAUTHORIZED => {
                return Err(Failure::lasting(refusal(url, status)));
            }
            status if !status.is_success() => {
                let transient = status.is_server_error() || matches!(status.as_u16(), 408 | 429);
                return Err(Failure {
                    error: Error::new(Code::Todo, format!("the server answered {status}")),
                    transient,
                    wait: retry_after(response.headers()),
                });
            }
            _ => {}
        }

        let header = |name| {
            response
                .headers()
                .get(name)
                .and_then(|value| value.to_str().ok())
        };
        let etag = header(ETAG).map(str::to_owned);
        let is_gzip_encoded = header(CONTENT_ENCODING).is_some_and(is_gzip);
        let declared = response.content_length().unwrap_or_default();
        let mut body = Vec::new();
        while let Some(chunk) = response.chunk().await.map_err(broken)? {
            if declared.max((body.len() + chunk.len()) as u64) > limit {
                return Err(Failure::lasting(Error::new(
                    Code::Todo,
                    format!("it is over the limit of {} MiB", limit >> 20),
                )));
            }
            body.extend_from_slice(&chunk);
        }
        Ok(Reply::Body {
            bytes: body,
            etag,
            is_gzip_encoded,
        })
    }

    /// Tokens are keyed by address and never by a registry's name, which any repository could claim.
    fn token(&self, url: &Url) -> Option<&str> {
        let covers = |prefix: &str| {
            Url::parse(prefix).is_ok_and(|prefix| {
                prefix.origin() == url.origin()
                    && url
                        .path()
                        .starts_with(&format!("{}/", prefix.path().trim_end_matches('/')))
            })
        };
        let configured = self
            .settings
            .config
            .tokens
            .iter()
            .rfind(|(prefix, _)| covers(prefix));
        configured
            .map(|(_, token)| token.as_str())
            .or_else(|| self.settings.var(&token_variable(url)))
    }
}

fn failed(url: &Url, error: Error) -> Error {
    error
        .context(format!(
            "cannot download `{}`",
            without_credentials(url.as_str())
        ))
        .or_hint("check the address and your network, then try again")
}

fn refusal(url: &Url, status: StatusCode) -> Error {
    let variable = token_variable(url);
    Diagnostic::error(Code::Todo, format!("the server answered {status}"))
        .hint(format!(
            "set `{variable}` to a valid token, or add one under `[tokens]` in `config.toml`"
        ))
        .into()
}

/// A connection that failed. One that has used up the whole timeout is not tried again.
fn broken(error: reqwest::Error) -> Failure {
    if error.is_timeout() && !error.is_connect() {
        let hint = format!("try again, or allow it more seconds with `{NETWORK_TIMEOUT}`");
        return Failure::lasting(
            Diagnostic::error(Code::Todo, "the server did not answer in time").hint(hint),
        );
    }
    Failure::passing(Error::caused(
        Code::Todo,
        "the connection failed",
        &error.without_url(),
    ))
}

/// `SKILLPM_TOKEN_SKILLS_EXAMPLE_COM`. A dash is doubled and plain HTTP shows its port, so that a token
/// reaches neither a look-alike host nor an unencrypted connection to the right one.
fn token_variable(url: &Url) -> String {
    let host = url
        .host_str()
        .unwrap_or_default()
        .replace('_', "___")
        .replace('-', "__");
    let host = host
        .replace(|c: char| !c.is_ascii_alphanumeric(), "_")
        .to_uppercase();
    let port = url.port().or((url.scheme() == "http").then_some(80));
    format!(
        "SKILLPM_TOKEN_{host}{}",
        port.map(|port| format!("_{port}")).unwrap_or_default()
    )
}
