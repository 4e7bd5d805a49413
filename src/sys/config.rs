//! The user's `config.toml`: what a repository must never choose for them.

use std::collections::BTreeMap;

use serde::Deserialize;

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub(crate) struct Config {
    /// The model of a run that names none.
    pub(crate) model: Option<String>,
    /// What `sonnet`, `haiku` or any other short name means.
    pub(crate) aliases: BTreeMap<String, String>,
    pub(crate) anthropic: Endpoint,
    pub(crate) openai: Endpoint,
    pub(crate) sandbox: Sandboxing,
    /// Subagents at work at once.
    pub(crate) max_parallel: Option<std::num::NonZeroUsize>,
    /// The token of each registry, by its URL.
    pub(crate) tokens: BTreeMap<String, String>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub(crate) struct Endpoint {
    pub(crate) base_url: Option<String>,
    pub(crate) api_key: Option<String>,
    /// The cap on one reply.
    pub(crate) max_output_tokens: Option<u64>,
    /// The request field that carries that cap, for an OpenAI-compatible server.
    pub(crate) max_tokens_field: Option<String>,
    /// Seconds of silence after which a stream is given up.
    pub(crate) idle_timeout: Option<u64>,
    /// Fields added to every request.
    pub(crate) extra_body: serde_json::Map<String, serde_json::Value>,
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
