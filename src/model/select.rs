//! Which provider and model a name means.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::conversation::ResponseFormat;
use super::protocol;
use super::provider::Provider;
use crate::base::code::Code;
use crate::base::diagnostic::{Diagnostic, Result, bail};
use crate::sys::settings::Settings;

/// The short names that Claude Code knows, with the model that each means.
const ALIASES: [(&str, &str); 4] = [
    ("opus", "claude-opus-5-6"),
    ("sonnet", "claude-sonnet-5-6"),
    ("haiku", "claude-haiku-5-5"),
    ("fable", "claude-fable-5-2"),
];

/// Claude Code's suffix for a model's long context. It is no part of the model's id.
const LONG_CONTEXT: &str = "[1m]";

/// One model of one provider. It is displayed as `PROVIDER/ID`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Model {
    pub(super) provider: Provider,
    pub(crate) id: String,
}

impl Model {
    /// Returns the model of a run: the one that was `asked` for, else the user's default.
    pub(crate) fn for_run(asked: Option<&str>, settings: &Settings) -> Result<Self> {
        let named = asked
            .or(settings.var("SKILLPM_MODEL"))
            .or(settings.config.model.as_deref());
        let ModelName { provider, id } = match named {
            Some(name) => ModelName::parse(name, settings),
            None => default_name(settings)?,
        };

        let has_anthropic = Provider::Anthropic.is_set_up(settings);
        let has_openai = Provider::Openai.is_set_up(settings);
        let provider = match provider {
            Some(provider) => provider,
            None if has_anthropic && has_openai => bail!(
                Code::ModelSetup,
                "two providers are set up, and `{id}` could be a model of either";
                "write `anthropic/{id}` or `openai/{id}`"
            ),
            None if has_openai => Provider::Openai,
            None => Provider::Anthropic,
        };

        provider.endpoint(settings)?;
        Ok(Self { provider, id })
    }

    /// Returns the model that a definition means by `name` when its caller uses this one, or `None`
    /// if that model cannot be had.
    ///
    /// Only the user's own alias moves work to another provider. A plugin must not be able to send
    /// a local run's code to a hosted one.
    pub(crate) fn for_definition(&self, name: &str, settings: &Settings) -> Option<Self> {
        if name.trim().is_empty() || name.eq_ignore_ascii_case("inherit") {
            return Some(self.clone());
        }

        let ModelName { provider, id } = ModelName::parse(name, settings);
        let provider = provider.unwrap_or(self.provider);
        let alias = name.trim_end_matches(LONG_CONTEXT).to_lowercase();
        let is_users_choice =
            settings.config.aliases.contains_key(&alias) && provider.is_set_up(settings);
        let is_same_provider = provider == self.provider && !id.contains(' ');

        if is_users_choice || is_same_provider {
            Some(Self { provider, id })
        } else {
            None
        }
    }

    /// Returns whether its provider is told to hold a reply to `format`.
    pub(crate) fn honours(&self, format: ResponseFormat) -> bool {
        protocol::honours(self.provider, format)
    }

    /// Returns how many tools one request to it may offer.
    pub(crate) fn max_tools(&self) -> usize {
        match self.provider {
            Provider::Anthropic => usize::MAX,
            Provider::Openai => 128,
        }
    }
}

impl fmt::Display for Model {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.provider, self.id)
    }
}

/// A model's name with its aliases replaced.
struct ModelName {
    /// `None` if the name could be any provider's.
    provider: Option<Provider>,
    id: String,
}

impl ModelName {
    fn parse(name: &str, settings: &Settings) -> Self {
        let name = name.trim().trim_end_matches(LONG_CONTEXT);
        let user_aliases = &settings.config.aliases;
        let name = user_aliases
            .get(name)
            .or_else(|| user_aliases.get(&name.to_lowercase()))
            .map_or(name, String::as_str);

        if let Some(id) = name.strip_prefix("openai/") {
            return Self {
                provider: Some(Provider::Openai),
                id: id.to_owned(),
            };
        }

        let unprefixed = name.strip_prefix("anthropic/");
        let mut id = unprefixed.unwrap_or(name);
        for (alias, full_id) in ALIASES {
            if alias.eq_ignore_ascii_case(id) {
                id = full_id;
            }
        }

        let mut provider = None;
        if unprefixed.is_some() || id.starts_with("claude-") {
            provider = Some(Provider::Anthropic);
        }
        Self {
            provider,
            id: id.to_owned(),
        }
    }
}

/// Returns the model of a user who names none, from the first provider that has a default.
fn default_name(settings: &Settings) -> Result<ModelName> {
    let (provider, name) = if Provider::Anthropic.is_set_up(settings) {
        let name = settings.var("ANTHROPIC_MODEL").unwrap_or("sonnet");
        (Provider::Anthropic, name)
    } else if let Some(name) = settings.var("OPENAI_MODEL") {
        (Provider::Openai, name)
    } else if Provider::Openai.is_set_up(settings) {
        bail!(
            Code::ModelSetup,
            "no model is named for the OpenAI-compatible server";
            "pass `--model openai/<ID>`, or set `SKILLPM_MODEL`"
        );
    } else {
        return Err(Diagnostic::error(Code::ModelSetup, "no model is set up")
            .hint(
                "set `ANTHROPIC_API_KEY`, or set `OPENAI_BASE_URL` and pass `--model openai/<ID>`",
            )
            .hint("with a Claude subscription, use `skillpm run --via claude`")
            .into());
    };

    // A provider's own variable names a model of that provider, whichever other is set up.
    let mut parsed = ModelName::parse(name, settings);
    parsed.provider.get_or_insert(provider);
    Ok(parsed)
}

#[cfg(test)]
mod tests {
    use super::*;

    const ANTHROPIC: (&str, &str) = ("ANTHROPIC_API_KEY", "key");
    const OPENAI: (&str, &str) = ("OPENAI_BASE_URL", "http://127.0.0.1:1/v1");

    fn settings(variables: &[(&str, &str)]) -> Settings {
        let home = tempfile::tempdir().unwrap();
        Settings::new(home.path(), variables.to_vec()).unwrap()
    }

    #[test]
    fn a_run_takes_its_provider_from_the_name_or_else_from_what_is_set_up() {
        for (variables, asked, expected) in [
            (&[ANTHROPIC][..], None, "anthropic/claude-sonnet-5-6"),
            (&[ANTHROPIC], Some("Opus[1m]"), "anthropic/claude-opus-5-6"),
            (&[ANTHROPIC], Some("qwen"), "anthropic/qwen"),
            (&[OPENAI], Some("qwen"), "openai/qwen"),
            (&[OPENAI, ("OPENAI_MODEL", "qwen")], None, "openai/qwen"),
            (&[ANTHROPIC, OPENAI], Some("openai/opus"), "openai/opus"),
            (
                &[ANTHROPIC, OPENAI, ("ANTHROPIC_MODEL", "qwen")],
                None,
                "anthropic/qwen",
            ),
        ] {
            let model = Model::for_run(asked, &settings(variables)).unwrap();
            assert_eq!(model.to_string(), expected, "{variables:?} {asked:?}");
        }
    }

    #[test]
    fn a_definition_cannot_move_a_local_run_to_a_hosted_model() {
        let settings = settings(&[ANTHROPIC, OPENAI]);
        let local = Model::for_run(Some("openai/qwen"), &settings).unwrap();
        assert_eq!(local.for_definition("haiku", &settings), None);
    }
}
