//! Keeping the user's keys out of everything that a run stores, shows or passes on.
//!
//! Only a [`Redactor`] makes a [`Redacted`] value. A transcript's file, the stream of events and a
//! hook's input accept nothing else. Nor does any code that shortens text, since half a key would
//! no longer be recognised.

use std::cmp::Reverse;
use std::ops::Deref;
use std::sync::{Arc, OnceLock};

use regex::bytes::Regex;
use serde_json::{Map, Value};

use super::headers;
use crate::base::diagnostic::{Diagnostic, Error};
use crate::sys::settings::Settings;

/// The environment variables that hold a model's key.
pub(crate) const KEY_VARIABLES: [&str; 4] = [
    "ANTHROPIC_API_KEY",
    "ANTHROPIC_AUTH_TOKEN",
    "OPENAI_API_KEY",
    "CLAUDE_CODE_OAUTH_TOKEN",
];

/// What takes the place of a key.
const WITHHELD: &str = "[key withheld]";

/// Returns whether the environment variable `name` is one that holds a key.
pub(crate) fn is_key_variable(name: &str) -> bool {
    KEY_VARIABLES.contains(&name) || name.starts_with("SKILLPM_TOKEN_")
}

/// A local server takes any word for a key, and a word must not vanish from what tools return.
fn looks_like_a_word(key: &str) -> bool {
    let looks_random = key.starts_with("sk-") || key.contains(|c: char| c.is_ascii_digit());
    key.len() < 8 || (key.len() < 20 && !looks_random)
}

/// A value that holds none of the user's keys. It can be read, and not changed.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Redacted<T = String>(T);

impl<T> Redacted<T> {
    /// Returns the value itself.
    pub(crate) fn into_inner(self) -> T {
        self.0
    }
}

impl<T> Deref for Redacted<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.0
    }
}

/// A type that holds text in which a key could be.
pub(crate) trait Redact {
    /// Replaces each key in the value.
    fn redact_with(&mut self, redactor: &Redactor);
}

/// Finds and replaces the user's keys and tokens. The default knows of none.
#[derive(Clone, Default)]
pub(crate) struct Redactor {
    /// The longest comes first, so that a key which contains another is replaced whole.
    keys: Arc<[String]>,
    /// A pattern for each key, compiled for the first stream.
    patterns: Arc<OnceLock<Vec<Regex>>>,
}

impl Redactor {
    /// Returns a redactor for the keys in the user's variables and `config.toml`.
    pub(crate) fn new(settings: &Settings) -> Self {
        let mut keys = Vec::new();
        for (name, value) in settings.variables() {
            if name.to_str().is_some_and(is_key_variable) {
                keys.extend(value.to_str());
            }
        }

        let config = &settings.config;
        keys.extend(config.anthropic.api_key.as_deref());
        keys.extend(config.openai.api_key.as_deref());
        keys.extend(config.tokens.values().map(String::as_str));
        keys.extend(headers::keys(settings));
        Self::for_keys(keys)
    }

    /// Returns a redactor for those of `keys` that do not look like plain words.
    pub(crate) fn for_keys<'a>(keys: impl IntoIterator<Item = &'a str>) -> Self {
        let mut keys: Vec<_> = keys.into_iter().map(|key| key.trim().to_owned()).collect();
        keys.retain(|key| !looks_like_a_word(key));
        keys.sort_by_key(|key| Reverse(key.len()));
        Self {
            keys: keys.into(),
            patterns: Arc::default(),
        }
    }

    /// Returns whether `text` holds a key.
    pub(crate) fn finds_key_in(&self, text: &str) -> bool {
        self.keys.iter().any(|key| text.contains(key))
    }

    /// Returns `value` with each key replaced.
    pub(crate) fn redact<T: Redact>(&self, mut value: T) -> Redacted<T> {
        value.redact_with(self);
        Redacted(value)
    }

    /// Returns `text` with each key replaced.
    pub(crate) fn redact_text(&self, text: impl Into<String>) -> Redacted {
        self.redact(text.into())
    }

    /// Returns a redactor for one text that arrives in pieces.
    pub(crate) fn stream(&self) -> StreamRedactor<'_> {
        let patterns = self.patterns.get_or_init(|| {
            let keys = self.keys.iter();
            keys.flat_map(|key| Regex::new(&regex::escape(key)))
                .collect()
        });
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
    patterns: &'a [Regex],
    /// The end of the stream so far, if a key begins like that.
    held: Vec<u8>,
}

impl StreamRedactor<'_> {
    /// Takes the next piece, and returns as much as is now known to hold no key.
    pub(crate) fn push(&mut self, piece: &[u8]) -> Vec<u8> {
        let mut bytes = std::mem::take(&mut self.held);
        bytes.extend_from_slice(piece);
        for pattern in self.patterns {
            bytes = pattern
                .replace_all(&bytes, WITHHELD.as_bytes())
                .into_owned();
        }

        let longest_key = self.keys.first().map_or(0, String::len);
        for start in bytes.len().saturating_sub(longest_key)..bytes.len() {
            let end = &bytes[start..];
            if self.keys.iter().any(|key| key.as_bytes().starts_with(end)) {
                self.held = bytes.split_off(start);
                break;
            }
        }
        bytes
    }

    /// Ends the stream, and returns what was held back.
    pub(crate) fn finish(self) -> Vec<u8> {
        self.held
    }
}

impl Redact for String {
    fn redact_with(&mut self, redactor: &Redactor) {
        for key in redactor.keys.iter() {
            if self.contains(key) {
                *self = self.replace(key, WITHHELD);
            }
        }
    }
}

impl<T: Redact> Redact for Option<T> {
    fn redact_with(&mut self, redactor: &Redactor) {
        if let Some(value) = self {
            value.redact_with(redactor);
        }
    }
}

impl<T: Redact> Redact for Vec<T> {
    fn redact_with(&mut self, redactor: &Redactor) {
        for item in self {
            item.redact_with(redactor);
        }
    }
}

impl Redact for Value {
    fn redact_with(&mut self, redactor: &Redactor) {
        match self {
            Self::String(text) => text.redact_with(redactor),
            Self::Array(items) => items.redact_with(redactor),
            Self::Object(fields) => fields.redact_with(redactor),
            Self::Null | Self::Bool(_) | Self::Number(_) => {}
        }
    }
}

impl Redact for Map<String, Value> {
    fn redact_with(&mut self, redactor: &Redactor) {
        for value in self.values_mut() {
            value.redact_with(redactor);
        }

        // A name cannot be changed in place, and building the object again is slow.
        if self.keys().any(|name| redactor.finds_key_in(name)) {
            for (mut name, value) in std::mem::take(self) {
                name.redact_with(redactor);
                self.insert(name, value);
            }
        }
    }
}

impl Redact for Diagnostic {
    fn redact_with(&mut self, redactor: &Redactor) {
        self.message.redact_with(redactor);
        self.notes.redact_with(redactor);
        self.hints.redact_with(redactor);
        // A quoted line is left out and not changed, since its span would no longer fit it.
        self.location
            .take_if(|location| redactor.finds_key_in(&location.text));
    }
}

impl Redact for Error {
    fn redact_with(&mut self, redactor: &Redactor) {
        let diagnostics = redactor.redact(self.diagnostics().to_vec());
        if let Err(redacted) = Self::all(diagnostics.into_inner()) {
            *self = redacted;
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_key_that_looks_like_a_word_stays() {
        let redactor = Redactor::for_keys(["local", "placeholder", "sk-abcdefg"]);
        let text = redactor.redact_text("local placeholder sk-abcdefg");
        assert_eq!(*text, "local placeholder [key withheld]");
    }

    #[test]
    fn a_key_that_contains_another_is_replaced_whole() {
        let redactor = Redactor::for_keys(["sk-12345678", "sk-12345678-more"]);
        assert_eq!(*redactor.redact_text("sk-12345678-more"), WITHHELD);
    }

    #[test]
    fn json_is_redacted_in_its_names_and_at_any_depth() {
        let redactor = Redactor::for_keys(["sk-12345678"]);
        let value = redactor.redact(json!({"sk-12345678": [{"a": "x sk-12345678"}, 1]}));
        assert_eq!(*value, json!({WITHHELD: [{"a": "x [key withheld]"}, 1]}));
    }

    #[test]
    fn a_stream_gives_the_same_text_wherever_it_is_cut() {
        let redactor = Redactor::for_keys(["sk-12345678"]);
        let text = "é sk-sk-12345678 and sk-1234";
        for size in 1..text.len() {
            let mut stream = redactor.stream();
            let mut bytes = Vec::new();
            for piece in text.as_bytes().chunks(size) {
                bytes.extend(stream.push(piece));
            }
            bytes.extend(stream.finish());
            assert_eq!(
                String::from_utf8(bytes).unwrap(),
                "é sk-[key withheld] and sk-1234"
            );
        }
    }
}
