//! What is known of Anthropic's own models: their short names, and what each accepts.
//!
//! The figures are those with which Claude Code 2.1.358 calls them.

use crate::formats::effort::Effort;
use crate::sys::settings::Settings;

/// A line of models, and the names that mean its newest.
struct Line {
    aliases: &'static [&'static str],
    /// The variable by which the user of a gateway says what the aliases mean.
    variable: &'static str,
    newest: &'static str,
}

const LINES: [Line; 4] = [
    Line {
        aliases: &["opus", "best"],
        variable: "ANTHROPIC_DEFAULT_OPUS_MODEL",
        newest: "claude-opus-5-6",
    },
    Line {
        // `opusplan` plans with Opus, and does the work with Sonnet.
        aliases: &["sonnet", "opusplan"],
        variable: "ANTHROPIC_DEFAULT_SONNET_MODEL",
        newest: "claude-sonnet-5-6",
    },
    Line {
        aliases: &["haiku"],
        variable: "ANTHROPIC_DEFAULT_HAIKU_MODEL",
        newest: "claude-haiku-5-5",
    },
    Line {
        aliases: &["fable"],
        variable: "ANTHROPIC_DEFAULT_FABLE_MODEL",
        newest: "claude-fable-5-2",
    },
];

/// The retired models for which Claude Code uses `opus`, without their dates.
const RETIRED_OPUS: [&str; 3] = ["claude-opus-4", "claude-opus-4-0", "claude-opus-4-1"];

/// The cap on a reply of a model that is not known to take more. The API requires one.
pub(super) const DEFAULT_MAX_TOKENS: u64 = 32_000;

/// Returns the id that `name` is short for, if it is an alias.
pub(super) fn expand_alias<'a>(name: &str, settings: &'a Settings) -> Option<&'a str> {
    let name = name.to_lowercase();
    let line = LINES.iter().find(|line| line.aliases.contains(&&*name))?;
    Some(settings.var(line.variable).unwrap_or(line.newest))
}

/// Returns the alias that takes the place of the model `id`, if that is retired and has one.
pub(super) fn successor(id: &str) -> Option<&'static str> {
    if RETIRED_OPUS.contains(&without_date(id)) {
        Some("opus")
    } else {
        None
    }
}

/// Returns `id` without the date that ends a pinned id.
pub(super) fn without_date(id: &str) -> &str {
    match id.rsplit_once('-') {
        Some((name, date)) if date.len() == "YYYYMMDD".len() && date.starts_with("20") => name,
        _ => id,
    }
}

/// What a model of the Messages API accepts.
#[derive(Clone, Copy)]
pub(super) struct ClaudeLimits {
    pub(super) max_tokens: u64,
    /// Its levels of effort, the lowest first.
    efforts: &'static [Effort],
    /// The level to send if none is asked for, where that is not the API's own default.
    default_effort: Option<Effort>,
}

impl ClaudeLimits {
    /// Returns the limits of the model `id`. An unknown model is given any level of effort.
    pub(super) fn of(id: &str) -> Self {
        use Effort::{High, Low, Max, Medium, Xhigh};
        const ALL: &[Effort] = &[Low, Medium, High, Xhigh, Max];

        let name = without_date(id).strip_prefix("claude-").unwrap_or_default();
        let (max_tokens, efforts, default_effort) = match name {
            "opus-5-6" | "opus-5-5" | "sonnet-5-6" | "sonnet-5-5" | "haiku-5-5" | "fable-5-2"
            | "mythos-5-2" => (128_000, ALL, Some(Medium)),
            "opus-5" | "sonnet-5" | "fable-5" | "fable-5-1" | "opus-4-8" => (64_000, ALL, None),
            "opus-4-7" => (64_000, ALL, Some(Xhigh)),
            "opus-4-6" => (64_000, &[Low, Medium, High, Max][..], None),
            "sonnet-4-6" => (DEFAULT_MAX_TOKENS, &[Low, Medium, High, Max][..], None),
            "opus-4-5" => (DEFAULT_MAX_TOKENS, &[Low, Medium, High][..], None),
            "sonnet-4-5" | "sonnet-4-0" | "haiku-4-5" => (DEFAULT_MAX_TOKENS, &[][..], None),
            _ => (DEFAULT_MAX_TOKENS, ALL, None),
        };
        Self {
            max_tokens,
            efforts,
            default_effort,
        }
    }

    /// Returns the level to send for `asked`: the highest that the model has, up to that one.
    pub(super) fn effort(self, asked: Option<Effort>) -> Option<Effort> {
        let asked = asked.or(self.default_effort)?;
        let nearest = self.efforts.iter().rfind(|level| **level <= asked);
        nearest.or(self.efforts.first()).copied()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::formats::effort::Effort::{High, Low, Max, Medium, Off, Xhigh};

    #[test]
    fn a_model_gets_the_nearest_effort_that_it_has() {
        for (id, asked, expected) in [
            ("claude-sonnet-5-6", None, Some(Medium)),
            ("claude-sonnet-5-6", Some(Off), Some(Low)),
            ("claude-sonnet-4-6", Some(Xhigh), Some(High)),
            ("claude-sonnet-4-6", Some(Max), Some(Max)),
            ("claude-opus-4-5-20251101", Some(Max), Some(High)),
            ("claude-haiku-4-5", Some(High), None),
            ("qwen", None, None),
            ("qwen", Some(Xhigh), Some(Xhigh)),
        ] {
            assert_eq!(ClaudeLimits::of(id).effort(asked), expected, "{id}");
        }
    }
}
