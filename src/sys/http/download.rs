//! Blocking downloads for the installer: bounded, retried, and revalidated by ETag.

use std::collections::HashMap;
use std::path::Path;
use std::sync::Mutex;
use std::time::Duration;

use backon::{ExponentialBuilder, Retryable};
use reqwest::header::{CONTENT_ENCODING, ETAG, HeaderName, IF_NONE_MATCH};
use reqwest::{Client, Response, StatusCode};
use url::Url;

use super::blocking::block_on;
use super::client::{client, is_gzip};
use super::retry::{Failure, retry_after};
use super::token;
use crate::base::code::Code;
use crate::base::diagnostic::{Diagnostic, Error, Result, bail};
use crate::base::digest::Digest;
use crate::formats::address::without_credentials;
use crate::formats::archive;
use crate::sys::cache::{self, CacheDir};
use crate::sys::settings::{NETWORK_TIMEOUT, Settings};

/// The downloads of one command, over connections that it keeps open.
pub(crate) struct Downloader<'a> {
    settings: &'a Settings,
    clients: Mutex<HashMap<url::Origin, Client>>,
}

/// What a server has at an address.
pub(crate) enum Download {
    Found(Vec<u8>),
    Absent,
    /// A 403, with the error to report. S3 gives it for a missing file too.
    Forbidden(Error),
}

/// A server's answer to a request, of those that are not failures.
enum Served {
    Body(Body),
    NotModified,
    Absent,
    Forbidden,
}

/// The content of a successful response, as it was sent.
struct Body {
    bytes: Vec<u8>,
    etag: Option<String>,
    is_gzip_encoded: bool,
}

/// The copy of a document in the cache. On disk, its ETag is the first line.
struct CachedDocument {
    etag: Option<String>,
    bytes: Vec<u8>,
}

impl<'a> Downloader<'a> {
    /// Returns a downloader that has no connection yet.
    pub(crate) fn new(settings: &'a Settings) -> Self {
        Self {
            settings,
            clients: Mutex::default(),
        }
    }

    /// Downloads the `.tar.gz` at `url`, of at most `limit` bytes.
    ///
    /// `None` if there is nothing there.
    pub(crate) fn get_archive(&self, url: &Url, limit: u64) -> Result<Option<Vec<u8>>> {
        let body = match self.fetch(url, limit, None)? {
            Served::Body(body) => body,
            Served::NotModified | Served::Absent => return Ok(None),
            Served::Forbidden => return Err(forbidden(url)),
        };

        // Many servers declare the archive's own compression as an encoding, and a few add another.
        if body.is_gzip_encoded && archive::is_gzipped_twice(&body.bytes) {
            return Ok(Some(gunzip(url, &body.bytes, limit)?));
        }
        Ok(Some(body.bytes))
    }

    /// Downloads the document at `url`, of at most `limit` bytes.
    ///
    /// A copy is kept, which is revalidated next time and serves as it is when offline.
    pub(crate) fn get_cached(&self, url: &Url, limit: u64) -> Result<Download> {
        let name = Digest::of(without_credentials(url.as_str()));
        let path = CacheDir::Downloads.path(self.settings).join(name.short());
        let cached = CachedDocument::read(&path);

        let served = match &cached {
            Some(_) if self.settings.offline => Served::NotModified,
            Some(cached) => self.fetch(url, limit, cached.etag.as_deref())?,
            None => self.fetch(url, limit, None)?,
        };

        match (served, cached) {
            (Served::Body(body), _) => {
                let mut document = CachedDocument {
                    etag: body.etag,
                    bytes: body.bytes,
                };
                if body.is_gzip_encoded {
                    document.bytes = gunzip(url, &document.bytes, limit)?;
                }
                document.write(&path, self.settings);
                Ok(Download::Found(document.bytes))
            }
            (Served::NotModified, Some(cached)) => Ok(Download::Found(cached.bytes)),
            (Served::NotModified, None) | (Served::Absent, _) => Ok(Download::Absent),
            (Served::Forbidden, _) => Ok(Download::Forbidden(forbidden(url))),
        }
    }

    /// Requests `url`, and again a few times if the failure may pass.
    fn fetch(&self, url: &Url, limit: u64, etag: Option<&str>) -> Result<Served> {
        if self.settings.offline {
            bail!(
                Code::Offline,
                "`{}` is not in the cache", without_credentials(url.as_str());
                "run once without `--offline`"
            );
        }

        let client = self.client_for(url)?;
        let backoff = ExponentialBuilder::new()
            .with_min_delay(Duration::from_millis(250))
            .with_max_times(3);
        let attempts = (|| self.attempt(&client, url, limit, etag))
            .retry(backoff)
            .when(|failure| failure.transient)
            .adjust(Failure::delay);
        block_on(async {
            attempts
                .await
                .map_err(|failure| cannot_download(url, failure.error))
        })
    }

    fn client_for(&self, url: &Url) -> Result<Client> {
        let mut clients = self.clients.lock().expect("no holder panics");
        if let Some(known) = clients.get(&url.origin()) {
            return Ok(known.clone());
        }

        let new = client(url, self.settings)
            .read_timeout(self.settings.network_timeout()?)
            .build()
            .map_err(|error| Error::caused(Code::FetchFailed, "cannot set up HTTP", &error))?;
        clients.insert(url.origin(), new.clone());
        Ok(new)
    }

    async fn attempt(
        &self,
        client: &Client,
        url: &Url,
        limit: u64,
        etag: Option<&str>,
    ) -> Result<Served, Failure> {
        let mut request = client.get(url.clone());
        // reqwest drops the `Authorization` header when a redirect leaves the origin.
        if let Some(token) = token::for_url(url, self.settings) {
            request = request.bearer_auth(token);
        }
        if let Some(etag) = etag {
            request = request.header(IF_NONE_MATCH, etag);
        }

        let response = request.send().await.map_err(connection_failure)?;
        match response.status() {
            status if status.is_success() => Ok(Served::Body(Body::read(response, limit).await?)),
            StatusCode::NOT_MODIFIED => Ok(Served::NotModified),
            StatusCode::NOT_FOUND | StatusCode::GONE => Ok(Served::Absent),
            StatusCode::FORBIDDEN => Ok(Served::Forbidden),
            status @ StatusCode::UNAUTHORIZED => Err(Failure::lasting(needs_token(url, status))),
            status => Err(Failure {
                error: Error::new(Code::FetchFailed, format!("the server answered {status}")),
                transient: status.is_server_error() || matches!(status.as_u16(), 408 | 429),
                wait: retry_after(response.headers()),
            }),
        }
    }
}

impl Download {
    /// Returns the body, or `None` if there is nothing there. A 403 is an error.
    pub(crate) fn into_body(self) -> Result<Option<Vec<u8>>> {
        match self {
            Self::Found(bytes) => Ok(Some(bytes)),
            Self::Absent => Ok(None),
            Self::Forbidden(error) => Err(error),
        }
    }
}

impl Body {
    /// Reads a response, and stops as soon as it is known to be longer than `limit`.
    async fn read(mut response: Response, limit: u64) -> Result<Self, Failure> {
        let declared = response.content_length().unwrap_or_default();
        let mut body = Self {
            bytes: Vec::new(),
            etag: header(&response, ETAG).map(str::to_owned),
            is_gzip_encoded: header(&response, CONTENT_ENCODING).is_some_and(is_gzip),
        };

        while let Some(chunk) = response.chunk().await.map_err(connection_failure)? {
            let received = (body.bytes.len() + chunk.len()) as u64;
            if declared > limit || received > limit {
                let message = format!("it is over the limit of {} MiB", limit >> 20);
                return Err(Failure::lasting(Error::new(Code::OverLimit, message)));
            }
            body.bytes.extend_from_slice(&chunk);
        }
        Ok(body)
    }
}

impl CachedDocument {
    fn read(path: &Path) -> Option<Self> {
        let file = cache::read_checksummed(path)?;
        let newline = file.iter().position(|byte| *byte == b'\n')?;
        let etag = str::from_utf8(&file[..newline]).ok();
        Some(Self {
            etag: etag.filter(|etag| !etag.is_empty()).map(str::to_owned),
            bytes: file[newline + 1..].to_vec(),
        })
    }

    fn write(&self, path: &Path, settings: &Settings) {
        let etag = self.etag.as_deref().unwrap_or_default();
        cache::write_checksummed(settings, path, &[etag.as_bytes(), b"\n", &self.bytes]);
    }
}

fn header(response: &Response, name: HeaderName) -> Option<&str> {
    response.headers().get(name)?.to_str().ok()
}

fn gunzip(url: &Url, bytes: &[u8], limit: u64) -> Result<Vec<u8>> {
    archive::gunzip(bytes, limit).map_err(|error| cannot_download(url, error))
}

fn cannot_download(url: &Url, cause: Error) -> Error {
    let shown = without_credentials(url.as_str());
    cause
        .context(format!("cannot download `{shown}`"))
        .or_hint("check the address and your network, then try again")
}

fn forbidden(url: &Url) -> Error {
    cannot_download(url, needs_token(url, StatusCode::FORBIDDEN))
}

fn needs_token(url: &Url, status: StatusCode) -> Error {
    let variable = token::variable(url);
    let hint =
        format!("set `{variable}` to a valid token, or add one under `[tokens]` in `config.toml`");
    Diagnostic::error(Code::NotAuthorized, format!("the server answered {status}"))
        .hint(hint)
        .into()
}

/// Classifies a connection that failed. One that has used up the whole timeout is not tried again.
fn connection_failure(error: reqwest::Error) -> Failure {
    if error.is_timeout() && !error.is_connect() {
        let hint = format!("try again, or allow it more seconds with `{NETWORK_TIMEOUT}`");
        return Failure::lasting(
            Diagnostic::error(Code::FetchFailed, "the server did not answer in time").hint(hint),
        );
    }
    Failure::passing(Error::caused(
        Code::FetchFailed,
        "the connection failed",
        &error.without_url(),
    ))
}
