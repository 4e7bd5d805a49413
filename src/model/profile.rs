//! What the user has set for one model.

use super::provider::Provider;
use super::select::Model;
use crate::formats::effort::Effort;
use crate::sys::config::{ModelConfig, OpenaiApi};
use crate::sys::settings::Settings;

/// The settings of one model. A variable comes first, then the model's table, then its provider's.
#[derive(Clone, Copy)]
pub(super) struct ModelProfile {
    pub(super) api: Option<OpenaiApi>,
    pub(super) context_window: Option<u64>,
    pub(super) max_output_tokens: Option<u64>,
    /// The effort of a request that asks for none.
    default_effort: Option<Effort>,
    /// The effort of every request.
    forced_effort: Option<Effort>,
}

impl ModelProfile {
    /// Returns the profile of `model`.
    pub(super) fn of(model: &Model, settings: &Settings) -> Self {
        let own = own_table(model, settings);
        let shared = model.provider.config(settings);
        let mut profile = Self {
            api: own.api.or(shared.api),
            context_window: own.context_window.or(shared.context_window).map(u64::from),
            max_output_tokens: own.max_output_tokens.or(shared.max_output_tokens),
            default_effort: own.effort.or(shared.effort),
            forced_effort: None,
        };

        // These were set with Claude Code's models in mind, so no other provider gets them.
        if model.provider == Provider::Anthropic {
            let effort = settings.var("CLAUDE_CODE_EFFORT_LEVEL");
            profile.forced_effort = effort.and_then(Effort::named);
            if let Some(cap) = settings.var("CLAUDE_CODE_MAX_OUTPUT_TOKENS")
                && let Ok(cap @ 1..) = cap.trim().parse()
            {
                profile.max_output_tokens = Some(cap);
            }
        }
        profile
    }

    /// Returns the effort of a request for which a definition has `asked` this one.
    pub(super) fn effort(&self, asked: Option<Effort>) -> Option<Effort> {
        self.forced_effort.or(asked).or(self.default_effort)
    }
}

fn own_table(model: &Model, settings: &Settings) -> ModelConfig {
    let mut tables = settings.config.models.iter();
    let found = tables.find(|(name, _)| model.is_named(name, settings));
    found.map(|(_, table)| *table).unwrap_or_default()
}
