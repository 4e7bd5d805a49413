//! The kinds of model server, and where the user's settings say that each is.
//!
//! Endpoints and keys come from the user, never from a repository.

use reqwest::header::HeaderMap;
use serde::{Deserialize, Serialize};
use url::Url;

use super::headers;
use crate::base::code::Code;
use crate::base::diagnostic::{Diagnostic, Result, bail};
use crate::formats::address::http_url;
use crate::sys::config;
use crate::sys::settings::Settings;

/// A kind of server.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub(crate) enum Provider {
    /// The Anthropic Messages API.
    Anthropic,
    /// Any server of OpenAI's chat completions or Responses API.
    Openai,
}

/// A key, and the way in which a server takes it.
pub(super) enum Credential {
    /// It goes in the `x-api-key` header.
    ApiKey(String),
    /// It goes in the `Authorization` header.
    Bearer(String),
}

/// Where a provider's requests go, and with what.
pub(super) struct ModelEndpoint<'a> {
    pub(super) provider: Provider,
    pub(super) base_url: Url,
    pub(super) credential: Option<Credential>,
    /// The user's own headers.
    pub(super) headers: HeaderMap,
    pub(super) config: &'a config::Endpoint,
}

impl ModelEndpoint<'_> {
    /// Returns the URL of `path` under the base. The base's query, such as Azure's, is kept.
    pub(super) fn url_of(&self, path: &str) -> Url {
        let mut url = self.base_url.clone();
        let base_path = self.base_url.path().trim_end_matches('/');
        url.set_path(&format!("{base_path}/{path}"));
        url
    }
}

/// Where a provider's base URL comes from.
struct UrlParts {
    /// The variable that replaces `default_base`.
    base_variable: &'static str,
    default_base: &'static str,
}

impl Provider {
    /// Returns its section of `config.toml`.
    pub(super) fn config(self, settings: &Settings) -> &config::Endpoint {
        match self {
            Self::Anthropic => &settings.config.anthropic,
            Self::Openai => &settings.config.openai,
        }
    }

    /// Returns whether the user has given what it needs at the least.
    pub(super) fn is_set_up(self, settings: &Settings) -> bool {
        let has_key = self.credential(settings).is_some();
        match self {
            Self::Anthropic => has_key,
            Self::Openai => has_key || self.base_url(settings).is_some(),
        }
    }

    /// Returns its endpoint, or says what the user must set.
    pub(super) fn endpoint(self, settings: &Settings) -> Result<ModelEndpoint<'_>> {
        if !self.is_set_up(settings) {
            return Err(self.not_set_up().into());
        }

        let UrlParts {
            base_variable,
            default_base,
        } = self.url_parts();
        let base = self.base_url(settings).unwrap_or(default_base);
        let Some(base_url) = http_url(base.trim()) else {
            bail!(Code::ModelSetup, "`{base_variable}` is not an HTTP URL"; "write it like `{default_base}`");
        };

        let headers = match self {
            Self::Anthropic => headers::for_anthropic(settings),
            Self::Openai => headers::for_openai(settings),
        };
        Ok(ModelEndpoint {
            provider: self,
            base_url,
            headers: headers::checked(headers)?,
            credential: self.credential(settings),
            config: self.config(settings),
        })
    }

    fn url_parts(self) -> UrlParts {
        match self {
            Self::Anthropic => UrlParts {
                base_variable: "ANTHROPIC_BASE_URL",
                default_base: "https://api.anthropic.com",
            },
            Self::Openai => UrlParts {
                base_variable: "OPENAI_BASE_URL",
                default_base: "https://api.openai.com/v1",
            },
        }
    }

    /// Returns the base URL that the user has set, if any.
    fn base_url(self, settings: &Settings) -> Option<&str> {
        let from_variable = settings.var(self.url_parts().base_variable);
        from_variable.or(self.config(settings).base_url.as_deref())
    }

    /// Returns the user's key. A variable comes before `config.toml`.
    fn credential(self, settings: &Settings) -> Option<Credential> {
        let configured = self.config(settings).api_key.as_deref();
        match self {
            Self::Anthropic => {
                let from_variable = settings.var("ANTHROPIC_API_KEY");
                if from_variable.is_none()
                    && let Some(token) = settings.var("ANTHROPIC_AUTH_TOKEN")
                {
                    return Some(Credential::Bearer(token.trim().to_owned()));
                }
                let key = from_variable.or(configured)?;
                Some(Credential::ApiKey(key.trim().to_owned()))
            }
            Self::Openai => {
                let key = settings.var("OPENAI_API_KEY").or(configured)?;
                Some(Credential::Bearer(key.trim().to_owned()))
            }
        }
    }

    fn not_set_up(self) -> Diagnostic {
        match self {
            Self::Anthropic => {
                Diagnostic::error(Code::ModelSetup, "there is no key for the Anthropic API")
                    .hint("set `ANTHROPIC_API_KEY`; for a local server, any value will do")
            }
            Self::Openai => {
                Diagnostic::error(Code::ModelSetup, "there is no OpenAI-compatible server")
                    .hint("set `OPENAI_BASE_URL`, as in `http://localhost:8080/v1`")
            }
        }
    }
}
