//! Reading YAML within limits, and writing one key and its value so that any reader gets them back.

use serde_json::{Map, Value};

/// The words that some YAML readers take for a boolean or for null.
const KEYWORDS: [&str; 9] = ["true", "false", "null", "yes", "no", "on", "off", "y", "n"];

/// Reads a YAML mapping. Returns `None` if `source` is anything else.
pub(crate) fn parse_mapping(source: &str) -> Option<Map<String, Value>> {
    try_parse_mapping(source).ok()
}

/// Reads a YAML mapping, or says why `source` is none.
///
/// The budget stops alias bombs and deep nesting early.
pub(crate) fn try_parse_mapping(source: &str) -> Result<Map<String, Value>, String> {
    let options = serde_saphyr::options! {
        strict_booleans: true,
        with_snippet: false,
        budget: serde_saphyr::budget! { max_nodes: 10_000, max_aliases: 100, max_depth: 32 },
        alias_limits: serde_saphyr::alias_limits! { max_total_replayed_events: 10_000 },
    };
    serde_saphyr::from_str_with_options(source, options).map_err(|error| error.to_string())
}

/// Writes `key: value` as one line, with its newline.
pub(crate) fn line(key: &str, value: &Value) -> String {
    format!("{}: {}\n", inline(&key.into()), inline(value))
}

/// Writes a plain word as it is, and anything else as JSON, which is YAML and fits on one line.
fn inline(value: &Value) -> String {
    if let Value::String(word) = value
        && needs_no_quotes(word)
    {
        return word.clone();
    }

    let mut written = String::new();
    for c in value.to_string().chars() {
        if is_unsafe_in_yaml(c) {
            written.push_str(&format!("\\u{:04x}", u32::from(c)));
        } else {
            written.push(c);
        }
    }
    written
}

/// Whether YAML forbids `c` or takes it for a line break, although JSON does not escape it.
fn is_unsafe_in_yaml(c: char) -> bool {
    matches!(
        c,
        '\u{7f}'..='\u{9f}' | '\u{2028}' | '\u{2029}' | '\u{feff}' | '\u{fffe}' | '\u{ffff}'
    )
}

fn needs_no_quotes(word: &str) -> bool {
    word.starts_with(|c: char| c.is_ascii_alphabetic())
        && !word.ends_with(':')
        && word
            .chars()
            .all(|c| c.is_ascii_alphanumeric() || "-_:".contains(c))
        && !KEYWORDS.contains(&word.to_lowercase().as_str())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_line_is_read_back_as_the_same_value() {
        for text in ["word", "no", "a: b", "a #b", "one\ntwo", "\u{2028}", "1.10"] {
            let mapping = parse_mapping(&line("key", &text.into())).unwrap();
            assert_eq!(mapping["key"], text);
        }
    }
}
