//! Whether a failed request is tried again, and after how long.

use std::time::Duration;

use jiff::Timestamp;
use reqwest::header::{HeaderMap, RETRY_AFTER};

use crate::base::diagnostic::Error;

/// The longest that a server may ask us to wait.
const MAX_WAIT: Duration = Duration::from_secs(120);

/// A failed attempt, and whether another could go better.
pub(crate) struct Failure {
    pub(crate) error: Error,
    pub(crate) transient: bool,
    /// How long the server asked us to wait.
    pub(crate) wait: Option<Duration>,
}

impl Failure {
    /// Returns a failure that another attempt would only repeat.
    pub(crate) fn lasting(error: impl Into<Error>) -> Self {
        Self {
            error: error.into(),
            transient: false,
            wait: None,
        }
    }

    /// Returns a failure that is worth another attempt.
    pub(crate) fn passing(error: impl Into<Error>) -> Self {
        Self {
            error: error.into(),
            transient: true,
            wait: None,
        }
    }

    /// Returns the wait before the next attempt: the server's if it gave one, else `backoff`.
    ///
    /// `None` means to give up, because the attempts are used up or the wait is too long.
    pub(crate) fn delay(&self, backoff: Option<Duration>) -> Option<Duration> {
        let wait = self.wait.unwrap_or(backoff?);
        if wait > MAX_WAIT {
            return None;
        }
        Some(wait)
    }
}

/// Returns how long a response asks us to wait.
pub(crate) fn retry_after(headers: &HeaderMap) -> Option<Duration> {
    let seconds = seconds_to_wait(headers, Timestamp::now())?;
    Duration::try_from_secs_f64(seconds.max(0.0)).ok()
}

/// Reads `Retry-After-Ms`, which model APIs send, or else `Retry-After`, as seconds or as a date.
fn seconds_to_wait(headers: &HeaderMap, now: Timestamp) -> Option<f64> {
    if let Some(value) = headers.get("retry-after-ms")
        && let Ok(text) = value.to_str()
        && let Ok(milliseconds) = text.parse::<f64>()
    {
        return Some(milliseconds / 1000.0);
    }

    let text = headers.get(RETRY_AFTER)?.to_str().ok()?;
    if let Ok(seconds) = text.parse() {
        return Some(seconds);
    }
    let date = jiff::fmt::rfc2822::parse(text).ok()?;
    Some(date.timestamp().duration_since(now).as_secs_f64())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_wait_is_read_in_each_form_that_servers_send() {
        let now = "2026-01-01T00:00:00Z".parse().unwrap();
        for (name, value, expected) in [
            ("retry-after", "3", Some(3.0)),
            ("retry-after", "Thu, 01 Jan 2026 00:00:30 GMT", Some(30.0)),
            ("retry-after-ms", "250", Some(0.25)),
            ("retry-after", "soon", None),
        ] {
            let mut headers = HeaderMap::new();
            headers.insert(name, value.parse().unwrap());
            assert_eq!(seconds_to_wait(&headers, now), expected, "{value}");
        }
    }
}
