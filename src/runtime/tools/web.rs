//! `WebFetch`. It returns the page's text, and asks no model about it.

use std::time::Duration;

use reqwest::header::{CONTENT_TYPE, LOCATION};
use reqwest::redirect::Policy;
use serde::Deserialize;
use url::Url;

use super::MAX_OUTPUT_BYTES;
use crate::base::code::Code;
use crate::base::diagnostic::{Error, Result, bail};
use crate::formats::address::http_url;
use crate::model::keys::Redactor;
use crate::sys::http;
use crate::sys::settings::Settings;

const MAX_BYTES: usize = 4 << 20;

#[derive(Deserialize)]
pub(in crate::runtime) struct Fetch {
    url: String,
    #[serde(default)]
    offset: usize,
}

impl Fetch {
    pub(super) fn url(&self) -> Result<Url> {
        http_url(&self.url)
            .ok_or_else(|| Error::new(Code::Todo, format!("`{}` is not an HTTP URL.", self.url)))
    }

    pub(super) async fn run(&self, settings: &Settings, redactor: &Redactor) -> Result<String> {
        let url = self.url()?;
        let approved = url.clone();
        // Approval was for this host, so a redirect to another is a new call.
        let redirects = Policy::custom(move |next| {
            if next.url().host() == approved.host() && next.previous().len() < 10 {
                next.follow()
            } else {
                next.stop()
            }
        });
        let failed =
            |error: reqwest::Error| Error::caused(Code::Todo, "The request failed", &error);
        let client = http::client(&url, settings)
            .redirect(redirects)
            .timeout(Duration::from_secs(60))
            .build()
            .map_err(failed)?;
        let mut response = client.get(url).send().await.map_err(failed)?;
        let header = |name| {
            response
                .headers()
                .get(name)
                .and_then(|value| value.to_str().ok())
                .unwrap_or_default()
                .to_owned()
        };
        let (status, is_html) = (response.status(), header(CONTENT_TYPE).contains("html"));
        if status.is_redirection() {
            return Ok(format!(
                "It redirects to {}. Fetch that if you want it.",
                header(LOCATION)
            ));
        }
        if !status.is_success() {
            bail!(Code::Todo, "The server answered {status}.");
        }
        let mut body = Vec::new();
        while let (true, Some(chunk)) = (
            body.len() < MAX_BYTES,
            response.chunk().await.map_err(failed)?,
        ) {
            body.extend_from_slice(&chunk);
        }
        let text = is_html
            .then(|| html2text::from_read(&*body, 120).ok())
            .flatten()
            .unwrap_or_else(|| String::from_utf8_lossy(&body).into_owned());
        let text = redactor.redact(&text);
        let start = text.floor_char_boundary(self.offset);
        match text.floor_char_boundary(start + MAX_OUTPUT_BYTES - 100) {
            end if end < text.len() => Ok(format!(
                "{}\n[truncated: read on with offset {end}]",
                &text[start..end]
            )),
            _ => Ok(text[start..].to_owned()),
        }
    }
}
