//! Finding `@path` in a prompt or in an instruction file.

use std::collections::HashSet;
use std::ops::RangeInclusive;
use std::sync::LazyLock;

use pulldown_cmark::{Event, Parser, Tag, TagEnd, TextMergeStream};
use regex::Regex;

/// An `@` that starts a word, and then a path in quotes or one whose spaces are escaped.
static MENTION: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"(?:^|\s)@(?:"([^"\n]+)"|((?:\\ |\S)+))"#).expect("a valid pattern")
});

/// What ends the sentence around a path, and is no part of it.
const PUNCTUATION: &str = ".,;:!?)]'\"`*。、";

/// A word that may name a file. Many do not, such as `@octocat`.
#[derive(Debug, PartialEq)]
pub(crate) struct Mention {
    pub(crate) path: String,
    /// The lines that `#L2-5` after the path asks for.
    pub(crate) lines: Option<RangeInclusive<usize>>,
}

impl Mention {
    /// Returns those anywhere in `text`, in order and each once.
    pub(crate) fn all_in(text: &str) -> Vec<Self> {
        // Most texts have none, and then the pattern need not be compiled.
        if !text.contains('@') {
            return Vec::new();
        }

        let mut mentions = Vec::new();
        let mut seen = HashSet::new();
        for found in MENTION.captures_iter(text) {
            let (_, [word]) = found.extract();
            let word = word.trim_end_matches(|c| PUNCTUATION.contains(c));
            let (path, fragment) = word.split_once('#').unwrap_or((word, ""));
            if !path.is_empty() && seen.insert(word) {
                mentions.push(Self {
                    path: path.replace("\\ ", " "),
                    lines: line_range(fragment),
                });
            }
        }
        mentions
    }

    /// Returns those in the prose of `markdown`, and none in its code or comments.
    pub(super) fn in_prose(markdown: &str) -> Vec<Self> {
        let mut mentions = Vec::new();
        let mut is_in_code = false;
        for event in TextMergeStream::new(Parser::new(markdown)) {
            match event {
                Event::Start(Tag::CodeBlock(_)) => is_in_code = true,
                Event::End(TagEnd::CodeBlock) => is_in_code = false,
                Event::Text(text) if !is_in_code => mentions.extend(Self::all_in(&text)),
                _ => {}
            }
        }
        mentions
    }
}

fn line_range(fragment: &str) -> Option<RangeInclusive<usize>> {
    let numbers = fragment.strip_prefix('L')?;
    let (first, last) = numbers.split_once('-').unwrap_or((numbers, numbers));
    Some(first.parse().ok()?..=last.trim_start_matches('L').parse().ok()?)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_path_ends_before_punctuation_and_a_fragment() {
        for (text, path, lines) in [
            ("See @a.md.", "a.md", None),
            ("@a.md, and @a.md", "a.md", None),
            ("@\"a b.md\" now", "a b.md", None),
            ("@a\\ b.md", "a b.md", None),
            ("読む\u{3000}@規約.md。", "規約.md", None),
            ("@a.md#usage", "a.md", None),
            ("@a.rs#L7", "a.rs", Some(7..=7)),
            ("@a.rs#L2-L5", "a.rs", Some(2..=5)),
        ] {
            let path = path.to_owned();
            assert_eq!(Mention::all_in(text), [Mention { path, lines }], "{text}");
        }
    }

    #[test]
    fn an_at_sign_inside_a_word_or_alone_names_nothing() {
        assert_eq!(Mention::all_in("a@b.md `@c.md` @ @. @#L1"), []);
    }
}
