//! The headers that the user adds to a provider's requests, as a gateway may need.

use reqwest::header::{HeaderMap, HeaderName, HeaderValue};

use crate::base::code::Code;
use crate::base::diagnostic::{Diagnostic, Result};
use crate::sys::config::Endpoint;
use crate::sys::settings::Settings;

/// It holds one `Name: value` to a line.
const ANTHROPIC_VARIABLE: &str = "ANTHROPIC_CUSTOM_HEADERS";

/// A header with one of these in its name is taken to carry a key.
const SECRET_WORDS: [&str; 5] = ["auth", "key", "token", "secret", "cookie"];

/// A header's name and value, as the user wrote them.
type Header<'a> = (&'a str, &'a str);

/// Returns the user's headers for the Anthropic API. Of two with one name, the later counts.
pub(super) fn for_anthropic(settings: &Settings) -> Vec<Header<'_>> {
    let mut headers = configured(&settings.config.anthropic);
    let lines = settings.var(ANTHROPIC_VARIABLE).unwrap_or_default().lines();
    headers.extend(lines.filter_map(|line| line.split_once(':')));
    headers
}

/// Returns the user's headers for an OpenAI-compatible server.
pub(super) fn for_openai(settings: &Settings) -> Vec<Header<'_>> {
    configured(&settings.config.openai)
}

fn configured(endpoint: &Endpoint) -> Vec<Header<'_>> {
    let headers = endpoint.headers.iter();
    headers
        .map(|(name, value)| (name.as_str(), value.as_str()))
        .collect()
}

/// Returns `headers` ready to send, or names the one that HTTP does not allow.
pub(super) fn checked(headers: Vec<Header>) -> Result<HeaderMap> {
    let mut map = HeaderMap::new();
    for (name, value) in headers {
        let name = name.trim();
        let key = HeaderName::try_from(name).map_err(|_| not_allowed(name))?;
        let value = HeaderValue::try_from(value.trim()).map_err(|_| not_allowed(name))?;
        map.insert(key, value);
    }
    Ok(map)
}

fn not_allowed(name: &str) -> Diagnostic {
    let message = format!("the header `{name}` has a character that HTTP does not allow");
    let hint = format!("correct it in `{ANTHROPIC_VARIABLE}`, or under `headers` in `config.toml`");
    Diagnostic::error(Code::ModelSetup, message).hint(hint)
}

/// Returns the keys in the user's headers, each without a scheme such as `Bearer`.
pub(super) fn keys(settings: &Settings) -> Vec<&str> {
    let mut keys = Vec::new();
    for (name, value) in [for_anthropic(settings), for_openai(settings)].concat() {
        let name = name.to_lowercase();
        if SECRET_WORDS.iter().any(|word| name.contains(word)) {
            keys.extend(value.split_whitespace().next_back());
        }
    }
    keys
}
