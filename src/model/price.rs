//! What a model's tokens cost: by the user's `[prices]`, or else by the list in `prices.json`.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use serde::Deserialize;
use serde::de::IgnoredAny;

use super::claude::without_date;
use super::conversation::Usage;
use super::provider::Provider;
use super::select::Model;
use crate::base::money::Usd;
use crate::sys::config::Rates;
use crate::sys::settings::Settings;

// Every run reads it, and TOML is many times slower to parse.
static LIST: LazyLock<PriceList> =
    LazyLock::new(|| serde_json::from_str(include_str!("prices.json")).expect("a valid list"));

/// The prices of Anthropic's models, by their ids without dates.
#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
struct PriceList {
    #[serde(rename = "about")]
    _about: IgnoredAny,
    rates: BTreeMap<String, Rates>,
    long_prompts: BTreeMap<String, LongPrompt>,
}

/// The rates of a request whose input is `above` a number of tokens.
#[derive(Clone, Copy, Deserialize)]
struct LongPrompt {
    above: u64,
    rates: Rates,
}

/// What one model charges.
#[derive(Clone, Copy)]
pub(crate) struct Price {
    rates: Rates,
    long_prompt: Option<LongPrompt>,
}

impl Price {
    /// Returns the price of `model`, if it has one.
    pub(crate) fn of(model: &Model, settings: &Settings) -> Option<Self> {
        let mut own = settings.config.prices.iter();
        if let Some((_, rates)) = own.find(|(name, _)| model.is_named(name, settings)) {
            return Some(Self {
                rates: *rates,
                long_prompt: None,
            });
        }

        // An OpenAI-compatible server charges what it likes, whatever the model is called.
        if model.provider != Provider::Anthropic {
            return None;
        }
        let id = without_date(&model.id);
        Some(Self {
            rates: *LIST.rates.get(id)?,
            long_prompt: LIST.long_prompts.get(id).copied(),
        })
    }

    /// Returns the cost of one request that took `usage`.
    pub(crate) fn cost(&self, usage: Usage) -> Usd {
        let rates = match self.long_prompt {
            Some(long) if usage.input() > long.above => long.rates,
            _ => self.rates,
        };
        let cache_read = rates.cache_read.unwrap_or(rates.input);
        let cache_write = rates.cache_write.unwrap_or(rates.input);

        rates.input.per_million(usage.input_tokens)
            + cache_read.per_million(usage.cache_read_input_tokens)
            + cache_write.per_million(usage.cache_creation_input_tokens)
            + rates.output.per_million(usage.output_tokens)
    }

    /// Returns the most that a request with this many tokens can cost, whatever the cache does.
    pub(crate) fn most(&self, input_tokens: u64, output_tokens: u64) -> Usd {
        let output = Usage {
            output_tokens,
            ..Usage::default()
        };
        let uncached = Usage {
            input_tokens,
            ..output
        };
        let written = Usage {
            cache_creation_input_tokens: input_tokens,
            ..output
        };
        self.cost(uncached).max(self.cost(written))
    }
}

/// Returns the cost of one request to `model`, unless it has no price or its server counted nothing.
pub(crate) fn cost_of(model: &Model, usage: Usage, settings: &Settings) -> Option<Usd> {
    if usage.total() == 0 {
        return None;
    }
    Some(Price::of(model, settings)?.cost(usage))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn dollars(provider: Provider, id: &str, input_tokens: u64) -> Option<f64> {
        let home = tempfile::tempdir().unwrap();
        let settings = Settings::new(home.path(), Vec::<(&str, &str)>::new()).unwrap();
        let model = Model {
            provider,
            id: id.to_owned(),
        };
        let usage = Usage {
            input_tokens,
            ..Usage::default()
        };
        cost_of(&model, usage, &settings).map(f64::from)
    }

    #[test]
    fn the_list_prices_anthropics_ids_with_or_without_a_date_and_no_others() {
        for (provider, id, expected) in [
            (Provider::Anthropic, "claude-haiku-4-5", Some(0.001)),
            (
                Provider::Anthropic,
                "claude-haiku-4-5-20251001",
                Some(0.001),
            ),
            (Provider::Anthropic, "claude-haiku-4-5-turbo", None),
            (Provider::Openai, "claude-haiku-4-5", None),
        ] {
            assert_eq!(dollars(provider, id, 1000), expected, "{provider} {id}");
        }
    }

    #[test]
    fn a_long_prompt_pays_the_higher_rate_for_all_its_tokens() {
        let id = "claude-haiku-5-5";
        assert_eq!(dollars(Provider::Anthropic, id, 100_000), Some(0.01));
        assert_eq!(dollars(Provider::Anthropic, id, 100_001), Some(0.0500005));
    }

    #[test]
    fn a_reply_whose_tokens_were_not_counted_is_not_free() {
        assert_eq!(dollars(Provider::Anthropic, "claude-haiku-4-5", 0), None);
    }
}
