//! `WebFetch`. It returns the page's text, and asks no model about it.

use std::time::Duration;

use encoding_rs::{Encoding, UTF_8};
use reqwest::Response;
use reqwest::header::{CONTENT_TYPE, HeaderName, LOCATION};
use reqwest::redirect::Policy;
use serde::Deserialize;
use url::{Host, Url};

use super::decode::{note_undecoded, page_bytes};
use crate::base::code::Code;
use crate::base::diagnostic::{Error, Result, bail};
use crate::formats::address::http_url;
use crate::model::Redacted;
use crate::runtime::workspace::Workspace;
use crate::sys::http;

const MAX_BODY_BYTES: usize = 4 << 20;
const MAX_REDIRECTS: usize = 10;
const TIMEOUT: Duration = Duration::from_secs(60);

/// The width at which the text of an HTML page is wrapped.
const TEXT_WIDTH: usize = 120;

/// The input of `WebFetch`.
#[derive(Deserialize)]
pub(crate) struct FetchInput {
    url: String,
    /// How many bytes of the text to skip.
    #[serde(default)]
    offset: usize,
}

impl FetchInput {
    /// Returns the host that it would call.
    pub(crate) fn host(&self) -> Result<String> {
        let url = self.url()?;
        let host = url.host_str().unwrap_or_default();
        Ok(host.trim_end_matches('.').to_owned())
    }

    /// Fetches the page, and returns its text from the offset on.
    pub(crate) async fn run(&self, workspace: &Workspace) -> Result<String> {
        let url = self.url()?;
        let client = http::client(&url, workspace.settings())
            .redirect(within_origin(url.clone()))
            .timeout(TIMEOUT)
            .build()
            .map_err(request_failed)?;
        let response = client.get(url).send().await.map_err(request_failed)?;

        let status = response.status();
        if status.is_redirection() {
            let location = header(&response, LOCATION);
            return Ok(format!(
                "It redirects to {location}. Fetch that if you want it."
            ));
        }
        if !status.is_success() {
            return Ok(format!("The server answered {status}."));
        }

        let content_type = header(&response, CONTENT_TYPE);
        let body = read_body(response).await?;
        let encoding = declared_encoding(&content_type).unwrap_or(UTF_8);
        let (mut text, _, has_undecoded_bytes) = encoding.decode(&body);
        if content_type.contains("html")
            && let Ok(plain) = html2text::from_read(text.as_bytes(), TEXT_WIDTH)
        {
            text = plain.into();
        }

        let text = workspace.redactor().redact_text(text);
        let page = self.page(&text, page_bytes(has_undecoded_bytes));
        if has_undecoded_bytes {
            return Ok(note_undecoded(page));
        }
        Ok(page)
    }

    /// Returns the URL to fetch. Plain HTTP is for this machine alone, and else becomes HTTPS.
    fn url(&self) -> Result<Url> {
        let Some(mut url) = http_url(&self.url) else {
            bail!(Code::ToolFailed, "`{}` is not an HTTP URL.", self.url);
        };
        if !url.username().is_empty() || url.password().is_some() {
            bail!(
                Code::ToolFailed,
                "The URL must not hold a user or a password."
            );
        }
        if !is_loopback(&url) {
            url.set_scheme("https").expect("HTTP can become HTTPS");
        }
        Ok(url)
    }

    fn page(&self, text: &Redacted, max_bytes: usize) -> String {
        let start = text.floor_char_boundary(self.offset);
        let end = text.floor_char_boundary(start + max_bytes);
        let page = &text[start..end];
        if end < text.len() {
            format!("{page}\n[truncated: read on with offset {end}]")
        } else {
            page.to_owned()
        }
    }
}

fn is_loopback(url: &Url) -> bool {
    match url.host() {
        Some(Host::Domain(name)) => name == "localhost",
        Some(Host::Ipv4(address)) => address.is_loopback(),
        Some(Host::Ipv6(address)) => address.is_loopback(),
        None => false,
    }
}

/// Approval was for `approved`, so a redirect to another host, port or scheme needs a new call.
fn within_origin(approved: Url) -> Policy {
    Policy::custom(move |next| {
        if next.url().origin() == approved.origin() && next.previous().len() < MAX_REDIRECTS {
            next.follow()
        } else {
            next.stop()
        }
    })
}

fn header(response: &Response, name: HeaderName) -> String {
    let value = response.headers().get(name);
    let text = value.and_then(|value| value.to_str().ok());
    text.unwrap_or_default().to_owned()
}

fn declared_encoding(content_type: &str) -> Option<&'static Encoding> {
    let media_type: mime::Mime = content_type.parse().ok()?;
    let charset = media_type.get_param(mime::CHARSET)?;
    Encoding::for_label(charset.as_str().as_bytes())
}

async fn read_body(mut response: Response) -> Result<Vec<u8>> {
    let mut body = Vec::new();
    while body.len() < MAX_BODY_BYTES
        && let Some(chunk) = response.chunk().await.map_err(request_failed)?
    {
        body.extend_from_slice(&chunk);
    }
    Ok(body)
}

fn request_failed(cause: reqwest::Error) -> Error {
    Error::caused(Code::ToolFailed, "The request failed", &cause)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn plain_http_is_for_this_machine_alone() {
        for (given, fetched) in [
            ("http://example.com/a", "https://example.com/a"),
            ("http://example.com:8080/", "https://example.com:8080/"),
            ("http://localhost:3000/", "http://localhost:3000/"),
            ("http://[::1]/", "http://[::1]/"),
        ] {
            let input = FetchInput {
                url: given.to_owned(),
                offset: 0,
            };
            assert_eq!(input.url().unwrap().as_str(), fetched);
        }
    }
}
