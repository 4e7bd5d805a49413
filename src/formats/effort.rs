//! How hard a model is asked to think.

use serde::{Deserialize, Serialize};

/// A level of effort, as frontmatter, `config.toml` and the providers' APIs all spell it.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, strum::EnumString,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase", ascii_case_insensitive)]
pub(crate) enum Effort {
    /// No reasoning at all. Only OpenAI's protocols have this level and the next.
    #[serde(rename = "none")]
    #[strum(serialize = "none")]
    Off,
    Minimal,
    Low,
    Medium,
    High,
    Xhigh,
    Max,
}

impl Effort {
    /// Returns the level that `word` names, in any letter case.
    pub(crate) fn named(word: &str) -> Option<Self> {
        word.trim().parse().ok()
    }
}
