//! The user's keys, and taking them out of text.
//!
//! Text is redacted where it enters a run, and before anything cuts it: half a key no longer matches.

use std::cmp::Reverse;

use regex::bytes::Regex;
use serde_json::Value;

use crate::sys::settings::Settings;

const KEY_VARIABLES: [&str; 4] = [
    "ANTHROPIC_API_KEY",
    "ANTHROPIC_AUTH_TOKEN",
    "OPENAI_API_KEY",
    "CLAUDE_CODE_OAUTH_TOKEN",
];
const WITHHELD: &str = "[key withheld]";

/// Whether the environment variable `name` is one that holds a key.
pub(crate) fn is_key_variable(name: &str) -> bool {
    KEY_VARIABLES.contains(&name) || name.starts_with("SKILLPM_TOKEN_")
}

/// A local server takes any word for a key, and a word must not vanish from what tools return.
fn looks_like_a_word(key: &str) -> bool {
    let has_mark = key.starts_with("sk-") || key.contains(|c: char| c.is_ascii_digit());
    key.len() < 8 || (key.len() < 20 && !has_mark)
}

/// Replaces the user's keys and tokens in text. The default knows of none.
#[derive(Clone, Default)]
pub(crate) struct Redactor {
    /// Longest first, so that a key which holds another goes whole.
    keys: Vec<String>,
}

impl Redactor {
    /// A redactor for the keys in the user's variables and `config.toml`.
    pub(crate) fn new(settings: &Settings) -> Self {
        let config = &settings.config;
        let in_variables = settings
            .variables()
            .filter(|(name, _)| name.to_str().is_some_and(is_key_variable))
            .filter_map(|(_, value)| value.to_str());
        let in_config = config
            .anthropic
            .api_key
            .iter()
            .chain(&config.openai.api_key)
            .chain(config.tokens.values())
            .map(String::as_str);

        let mut keys: Vec<_> = in_variables
            .chain(in_config)
            .map(str::trim)
            .filter(|key| !looks_like_a_word(key))
            .map(str::to_owned)
            .collect();
        keys.sort_by_key(|key| Reverse(key.len()));
        Self { keys }
    }

    /// Whether `text` holds a key.
    pub(crate) fn finds_key_in(&self, text: &str) -> bool {
        self.keys.iter().any(|key| text.contains(key))
    }

    /// `text` without the keys.
    pub(crate) fn redact(&self, text: &str) -> String {
        self.keys
            .iter()
            .fold(text.to_owned(), |text, key| text.replace(key, WITHHELD))
    }

    /// Takes the keys out of every string in `value`.
    pub(crate) fn redact_json(&self, value: &mut Value) {
        match value {
            Value::String(text) => *text = self.redact(text),
            Value::Array(items) => {
                for item in items {
                    self.redact_json(item);
                }
            }
            Value::Object(fields) => {
                for (name, mut field) in std::mem::take(fields) {
                    self.redact_json(&mut field);
                    fields.insert(self.redact(&name), field);
                }
            }
            Value::Null | Value::Bool(_) | Value::Number(_) => {}
        }
    }

    /// A redactor for one text that arrives in pieces.
    pub(crate) fn stream(&self) -> StreamRedactor<'_> {
        let patterns = self
            .keys
            .iter()
            .flat_map(|key| Regex::new(&regex::escape(key)))
            .collect();
        StreamRedactor {
            keys: &self.keys,
            patterns,
            held: Vec::new(),
        }
    }
}

/// Redacts a stream, in which a key may be split between two pieces.
pub(crate) struct StreamRedactor<'a> {
    keys: &'a [String],
    patterns: Vec<Regex>,
    /// The end of the stream so far, if a key begins like that.
    held: Vec<u8>,
}

impl StreamRedactor<'_> {
    /// Takes the next piece, and returns as much as is now known to hold no key.
    pub(crate) fn push(&mut self, piece: &[u8]) -> Vec<u8> {
        let mut bytes = std::mem::take(&mut self.held);
        bytes.extend_from_slice(piece);
        for pattern in &self.patterns {
            bytes = pattern
                .replace_all(&bytes, WITHHELD.as_bytes())
                .into_owned();
        }

        let longest = self.keys.first().map_or(0, String::len);
        let begins_key = |at: &usize| {
            self.keys
                .iter()
                .any(|key| key.as_bytes().starts_with(&bytes[*at..]))
        };
        if let Some(at) = (bytes.len().saturating_sub(longest)..bytes.len()).find(begins_key) {
            self.held = bytes.split_off(at);
        }
        bytes
    }

    /// Ends the stream, and returns what was held back.
    pub(crate) fn finish(self) -> Vec<u8> {
        self.held
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_stream_gives_the_same_text_wherever_it_is_cut() {
        let redactor = Redactor {
            keys: vec!["sk-12345678".to_owned()],
        };
        let text = "é sk-sk-12345678 and sk-1234";
        for size in 1..text.len() {
            let mut stream = redactor.stream();
            let mut bytes: Vec<u8> = text
                .as_bytes()
                .chunks(size)
                .flat_map(|piece| stream.push(piece))
                .collect();
            bytes.extend(stream.finish());
            assert_eq!(
                String::from_utf8(bytes).unwrap(),
                "é sk-[key withheld] and sk-1234"
            );
        }
    }
}
