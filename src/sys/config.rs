//! The user's `config.toml`: what a repository must never choose for them.

use std::collections::{BTreeMap, BTreeSet};
use std::num::NonZeroU64;
use std::path::{Path, PathBuf};

use serde::Deserialize;

use super::fs;
use crate::base::diagnostic::Result;
use crate::base::format;
use crate::base::money::Usd;
use crate::base::path::expand_user_path;
use crate::formats::effort::Effort;

/// The content of `config.toml`: models, keys and limits.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub(crate) struct UserConfig {
    /// The model of a run that names none.
    pub(crate) model: Option<String>,
    /// What `sonnet`, `haiku` or any other short name means.
    pub(crate) aliases: BTreeMap<String, String>,
    pub(crate) anthropic: Endpoint,
    pub(crate) openai: Endpoint,
    /// The settings of single models, by an id or an alias.
    pub(crate) models: BTreeMap<String, ModelConfig>,
    /// What models cost, by an id or an alias.
    pub(crate) prices: BTreeMap<String, Rates>,
    pub(crate) sandbox: Sandboxing,
    /// The folders that sandboxed commands may write, besides the project.
    pub(crate) sandbox_writable: Vec<WritableFolder>,
    /// How many subagents may work at once.
    pub(crate) max_parallel: Option<std::num::NonZeroUsize>,
    /// The packages whose hooks inherit the variables that hold a model's key.
    pub(crate) hooks_with_key: BTreeSet<String>,
    /// The token of each registry, by its URL.
    pub(crate) tokens: BTreeMap<String, String>,
}

impl UserConfig {
    /// Reads the file in `config_dir`. Without one, every setting has its default.
    pub(super) fn read(config_dir: &Path) -> Result<Self> {
        let path = config_dir.join("config.toml");
        match fs::read_text(&path)? {
            Some(source) => format::toml(&source, &path.display()),
            None => Ok(Self::default()),
        }
    }
}

/// How to reach one model API: the table `[anthropic]` or `[openai]`.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub(crate) struct Endpoint {
    pub(crate) base_url: Option<String>,
    pub(crate) api_key: Option<String>,
    /// The most tokens that one reply may have.
    pub(crate) max_output_tokens: Option<u64>,
    /// The request field that carries that limit, for an OpenAI-compatible server.
    pub(crate) max_tokens_field: Option<String>,
    /// Seconds of silence after which a stream is given up.
    pub(crate) idle_timeout: Option<u64>,
    /// Fields added to every request.
    pub(crate) extra_body: serde_json::Map<String, serde_json::Value>,
    /// Headers added to every request.
    pub(crate) headers: BTreeMap<String, String>,
    // What holds for a model that has no setting of its own. See `ModelConfig`.
    pub(crate) api: Option<OpenaiApi>,
    pub(crate) context_window: Option<NonZeroU64>,
    pub(crate) effort: Option<Effort>,
}

/// The settings of one model: a table under `[models]`.
#[derive(Clone, Copy, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub(crate) struct ModelConfig {
    pub(crate) api: Option<OpenaiApi>,
    /// How many tokens its context holds.
    pub(crate) context_window: Option<NonZeroU64>,
    /// The effort of a request for which no definition names one.
    pub(crate) effort: Option<Effort>,
    /// The most tokens that one reply may have.
    pub(crate) max_output_tokens: Option<u64>,
}

/// What a million tokens of each kind cost: a table under `[prices]`.
#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub(crate) struct Rates {
    pub(crate) input: Usd,
    pub(crate) output: Usd,
    /// `None` means the rate of `input`.
    pub(crate) cache_read: Option<Usd>,
    /// `None` means the rate of `input`.
    pub(crate) cache_write: Option<Usd>,
}

/// Which of OpenAI's protocols a server is spoken to in.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum OpenaiApi {
    Chat,
    Responses,
}

/// An entry of `sandbox-writable`. It is never relative, so it means the same in every project.
#[derive(Clone, Debug, Deserialize)]
#[serde(try_from = "String")]
pub(crate) struct WritableFolder(String);

impl WritableFolder {
    /// Returns where it is for the user whose home is `home`.
    pub(crate) fn path(&self, home: &Path) -> PathBuf {
        expand_user_path(&self.0, home, home)
    }
}

impl TryFrom<String> for WritableFolder {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        if !text.starts_with("~/") && !Path::new(&text).has_root() {
            return Err(format!("the folder `{text}` must start with `/` or `~/`"));
        }
        Ok(Self(text))
    }
}

/// Whether `Bash` runs in bubblewrap.
#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    Deserialize,
    strum::EnumMessage,
    strum::EnumString,
    strum::IntoStaticStr,
    strum::VariantArray,
)]
#[strum(serialize_all = "lowercase")]
#[serde(rename_all = "lowercase")]
pub(crate) enum Sandboxing {
    /// Where bubblewrap works
    #[default]
    Auto,
    /// Always: fail where it does not work
    #[serde(alias = "require")]
    #[strum(to_string = "required", serialize = "require")]
    Required,
    /// Never
    Off,
}
