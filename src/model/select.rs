//! Which server and model a name means. Endpoints and keys come from the user, never from a repository.

use std::fmt;

use serde::{Deserialize, Serialize};
use url::Url;

use crate::base::code::Code;
use crate::base::diagnostic::{Diagnostic, Result, bail};
use crate::formats::address::http_url;
use crate::sys::config;
use crate::sys::settings::Settings;

const ALIASES: [(&str, &str); 4] = [
    ("opus", "claude-opus-5-6"),
    ("sonnet", "claude-sonnet-5-6"),
    ("haiku", "claude-haiku-5-5"),
    ("fable", "claude-fable-5-2"),
];

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Provider {
    Anthropic,
    Openai,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Model {
    pub(crate) provider: Provider,
    pub(crate) id: String,
}

impl fmt::Display for Model {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.provider.serialize(&mut *f)?;
        write!(f, "/{}", self.id)
    }
}

pub(super) struct Endpoint {
    pub(super) url: Url,
    /// A header's name, and the key that goes in it.
    pub(super) key: Option<(&'static str, String)>,
    pub(super) config: config::Endpoint,
}

impl Provider {
    /// `None` if the user has not set this provider up.
    pub(super) fn endpoint(self, settings: &Settings) -> Result<Option<Endpoint>> {
        let (config, variable, default, path) = match self {
            Self::Anthropic => (
                &settings.config.anthropic,
                "ANTHROPIC",
                "https://api.anthropic.com",
                "v1/messages",
            ),
            Self::Openai => (
                &settings.config.openai,
                "OPENAI",
                "https://api.openai.com/v1",
                "chat/completions",
            ),
        };
        let base = settings
            .var(&format!("{variable}_BASE_URL"))
            .or(config.base_url.as_deref());
        let header = if self == Self::Anthropic {
            "x-api-key"
        } else {
            "authorization"
        };
        let token = settings
            .var("ANTHROPIC_AUTH_TOKEN")
            .filter(|_| self == Self::Anthropic)
            .map(|token| ("authorization", token));
        let key = settings
            .var(&format!("{variable}_API_KEY"))
            .map(|key| (header, key))
            .or(token)
            .or(config.api_key.as_deref().map(|key| (header, key)));
        if key.is_none() && (self == Self::Anthropic || base.is_none()) {
            return Ok(None);
        }
        let Some(url) = http_url(&format!(
            "{}/{path}",
            base.unwrap_or(default).trim().trim_end_matches('/')
        )) else {
            bail!(Code::Todo, "`{variable}_BASE_URL` is not an HTTP URL"; "write it like `{default}`");
        };
        Ok(Some(Endpoint {
            url,
            key: key.map(|(header, key)| (header, key.trim().to_owned())),
            config: config.clone(),
        }))
    }

    fn is_set_up(self, settings: &Settings) -> bool {
        !matches!(self.endpoint(settings), Ok(None))
    }

    pub(super) fn not_set_up(self) -> Diagnostic {
        match self {
            Self::Anthropic => {
                Diagnostic::error(Code::Todo, "there is no key for the Anthropic API")
                    .hint("set `ANTHROPIC_API_KEY`; for a local server, any value will do")
            }
            Self::Openai => Diagnostic::error(Code::Todo, "there is no OpenAI-compatible server")
                .hint("set `OPENAI_BASE_URL`, as in `http://localhost:8080/v1`"),
        }
    }
}

/// A name with the user's aliases applied, and the provider that it implies, if any.
fn expand(name: &str, settings: &Settings) -> (Option<Provider>, String) {
    let name = name.trim().trim_end_matches("[1m]");
    let aliases = &settings.config.aliases;
    let name = aliases
        .get(name)
        .or_else(|| aliases.get(&name.to_lowercase()))
        .map_or(name, String::as_str);
    let (provider, id) = match name.split_once('/') {
        Some(("anthropic", id)) => (Some(Provider::Anthropic), id),
        Some(("openai", id)) => return (Some(Provider::Openai), id.to_owned()),
        _ => (None, name),
    };
    let id = ALIASES
        .iter()
        .find(|(alias, _)| alias.eq_ignore_ascii_case(id))
        .map_or(id, |(_, id)| id);
    (
        provider.or(id.starts_with("claude-").then_some(Provider::Anthropic)),
        id.to_owned(),
    )
}

impl Model {
    /// The model of a run: the one that was `asked` for, else the user's default.
    pub(crate) fn for_run(asked: Option<&str>, settings: &Settings) -> Result<Self> {
        let (anthropic, openai) = (
            Provider::Anthropic.is_set_up(settings),
            Provider::Openai.is_set_up(settings),
        );
        // A provider's own variable names a model of that provider, whichever other is set up.
        let by_provider = if anthropic {
            Some((
                settings.var("ANTHROPIC_MODEL").unwrap_or("sonnet"),
                Some(Provider::Anthropic),
            ))
        } else {
            settings
                .var("OPENAI_MODEL")
                .map(|name| (name, Some(Provider::Openai)))
        };
        let named = asked
            .or(settings.var("SKILLPM_MODEL"))
            .or(settings.config.model.as_deref());
        let Some((name, implied)) = named.map(|name| (name, None)).or(by_provider) else {
            if openai {
                bail!(Code::Todo,
                    "no model is named for the OpenAI-compatible server";
                    "pass `--model openai/<ID>`, or set `SKILLPM_MODEL`"
                );
            }
            return Err(Diagnostic::error(Code::Todo, "no model is set up")
                .hint("set `ANTHROPIC_API_KEY`, or set `OPENAI_BASE_URL` and pass `--model openai/<ID>`")
                .hint("with a Claude subscription, use `skillpm run --via claude`")
                .into());
        };
        let (provider, id) = expand(name, settings);
        let provider = match provider.or(implied) {
            Some(provider) => provider,
            None if anthropic && openai => {
                bail!(Code::Todo,
                    "two providers are set up, and `{id}` could be a model of either";
                    "write `anthropic/{id}` or `openai/{id}`"
                )
            }
            None if openai => Provider::Openai,
            None => Provider::Anthropic,
        };
        provider
            .endpoint(settings)?
            .map(|_| Self { provider, id })
            .ok_or_else(|| provider.not_set_up().into())
    }

    /// The model that a definition means by `name`, under this one. `None` if it cannot be had.
    ///
    /// Only the user's own alias moves work to another provider: a plugin must not send a local run's code away.
    pub(crate) fn for_definition(&self, name: &str, settings: &Settings) -> Option<Self> {
        if name.trim().is_empty() || name.eq_ignore_ascii_case("inherit") {
            return Some(self.clone());
        }
        let (provider, id) = expand(name, settings);
        let provider = provider.unwrap_or(self.provider);
        let is_users_choice = settings
            .config
            .aliases
            .contains_key(&name.trim_end_matches("[1m]").to_lowercase())
            && provider.is_set_up(settings);
        (is_users_choice || provider == self.provider && !id.contains(' '))
            .then_some(Self { provider, id })
    }
}
