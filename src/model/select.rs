//! Which provider and model a name means.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::claude;
use super::conversation::ResponseFormat;
use super::provider::Provider;
use crate::base::code::Code;
use crate::base::diagnostic::{Diagnostic, Result, bail};
use crate::sys::settings::Settings;

/// Claude Code's suffix for a model's long context. It is no part of the model's id.
const LONG_CONTEXT: &str = "[1m]";

/// One model of one provider. It is displayed as `PROVIDER/ID`.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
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

        let mut name = bare(name);
        if users_alias(name, settings).is_none() {
            name = claude::successor(name).unwrap_or(name);
        }

        let ModelName { provider, id } = ModelName::parse(name, settings);
        let provider = provider.unwrap_or(self.provider);
        let is_users_choice = users_alias(name, settings).is_some() && provider.is_set_up(settings);
        let is_same_provider = provider == self.provider && !id.contains(' ');

        if is_users_choice || is_same_provider {
            Some(Self { provider, id })
        } else {
            None
        }
    }

    /// Returns whether `name`, which may be an alias or have a provider's prefix, means this model.
    pub(super) fn is_named(&self, name: &str, settings: &Settings) -> bool {
        let parsed = ModelName::parse(name, settings);
        let is_own_provider = parsed.provider.is_none_or(|named| named == self.provider);
        name == self.id || (parsed.id == self.id && is_own_provider)
    }

    /// Returns whether its provider is told to hold a reply to `format`.
    pub(crate) fn honours(&self, format: ResponseFormat) -> bool {
        match (format, self.provider) {
            (ResponseFormat::Free, _) | (ResponseFormat::JsonSchema(_), Provider::Openai) => true,
            (ResponseFormat::JsonSchema(_), Provider::Anthropic) => false,
        }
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
        let name = bare(name);
        let name = users_alias(name, settings).unwrap_or(name);
        if let Some(id) = name.strip_prefix("openai/") {
            return Self::at(Provider::Openai, id, settings);
        }
        if let Some(id) = name.strip_prefix("anthropic/") {
            return Self::at(Provider::Anthropic, id, settings);
        }
        if name.starts_with("claude-") || claude::expand_alias(name, settings).is_some() {
            return Self::at(Provider::Anthropic, name, settings);
        }
        Self {
            provider: None,
            id: name.to_owned(),
        }
    }

    /// Returns what `provider` knows by `name`. A prefix stays, since a gateway's ids have them.
    fn at(provider: Provider, name: &str, settings: &Settings) -> Self {
        let id = match provider {
            Provider::Anthropic => claude::expand_alias(name, settings).map_or(name, bare),
            Provider::Openai => name,
        };
        Self {
            provider: Some(provider),
            id: id.to_owned(),
        }
    }
}

fn bare(name: &str) -> &str {
    name.trim().trim_end_matches(LONG_CONTEXT)
}

/// Returns what `name` means under `[aliases]`, if it is there.
fn users_alias<'a>(name: &str, settings: &'a Settings) -> Option<&'a str> {
    let aliases = &settings.config.aliases;
    let meaning = aliases.get(name).or(aliases.get(&name.to_lowercase()));
    meaning.map(String::as_str)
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

    // A provider's own variable names a model of that provider, whatever the name looks like.
    if users_alias(bare(name), settings).is_none() {
        return Ok(ModelName::at(provider, bare(name), settings));
    }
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
    fn an_id_in_a_providers_variable_goes_to_that_provider_as_it_is() {
        for (variables, expected) in [
            (
                &[OPENAI, ("OPENAI_MODEL", "openai/gpt-oss-120b")][..],
                "openai/openai/gpt-oss-120b",
            ),
            (
                &[OPENAI, ("OPENAI_MODEL", "claude-sonnet-5-6")],
                "openai/claude-sonnet-5-6",
            ),
            (
                &[ANTHROPIC, OPENAI, ("ANTHROPIC_MODEL", "openai/gpt-oss")],
                "anthropic/openai/gpt-oss",
            ),
            (
                &[ANTHROPIC, ("ANTHROPIC_DEFAULT_SONNET_MODEL", "openai/big")],
                "anthropic/openai/big",
            ),
        ] {
            let settings = settings(variables);
            let model = Model::for_run(None, &settings).unwrap();
            assert_eq!(model.to_string(), expected);
            // A resumed session names its model in this form.
            assert_eq!(Model::for_run(Some(expected), &settings).unwrap(), model);
        }
    }

    #[test]
    fn a_definition_cannot_move_a_local_run_to_a_hosted_model() {
        let settings = settings(&[ANTHROPIC, OPENAI]);
        let local = Model::for_run(Some("openai/qwen"), &settings).unwrap();
        assert_eq!(local.for_definition("haiku", &settings), None);
    }
}
