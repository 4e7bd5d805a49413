//! A shell word with wildcards, and the words that the shell may put in its place.

use std::path::Path;

use regex::bytes::Regex;

use crate::base::path::expand_user_path;

/// How many directory entries one expansion may look at.
const MAX_ENTRIES: usize = 100_000;
/// How many words the braces of one word may stand for.
const MAX_ALTERNATIVES: usize = 256;

/// One character of a word, once its quotes are gone.
#[derive(Clone, Copy, Debug, PartialEq)]
struct Letter {
    value: char,
    is_quoted: bool,
}

impl Letter {
    /// Whether it is `syntax`, and means that to the shell.
    fn is(self, syntax: char) -> bool {
        self.value == syntax && !self.is_quoted
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Token {
    Literal(char),
    /// `?`, or a bracket expression. Taking that for any character errs on the side of a denial.
    AnyCharacter,
    AnyText,
}

/// A word as a pattern for file names. It may have no wildcard at all.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Glob {
    /// The word that stays when no file matches.
    text: String,
    tokens: Vec<Token>,
}

impl Glob {
    /// The patterns that `source`, a word with no variable or substitution in it, stands for: one, unless it
    /// has braces. `None` if they are too many.
    pub(super) fn all_in(source: &str) -> Option<Vec<Self>> {
        let mut globs = Vec::new();
        let mut pending = vec![unquote(source)];
        while let Some(letters) = pending.pop() {
            match split_braces(&letters) {
                Some(alternatives) => pending.extend(alternatives.into_iter().rev()),
                None => globs.push(Self::new(&letters)),
            }
            if globs.len() + pending.len() > MAX_ALTERNATIVES {
                return None;
            }
        }
        Some(globs)
    }

    fn new(letters: &[Letter]) -> Self {
        let mut tokens = Vec::new();
        let mut at = 0;
        while let Some(letter) = letters.get(at) {
            let brackets = bracket_length(&letters[at..]);
            tokens.push(if letter.is('*') {
                Token::AnyText
            } else if letter.is('?') || brackets.is_some() {
                Token::AnyCharacter
            } else {
                Token::Literal(letter.value)
            });
            at += brackets.unwrap_or(1);
        }
        Self {
            text: letters.iter().map(|letter| letter.value).collect(),
            tokens,
        }
    }

    /// The word as it is written, less its quotes.
    pub(super) fn text(&self) -> &str {
        &self.text
    }

    /// Whether the shell would look for files that match it.
    pub(super) fn has_wildcard(&self) -> bool {
        literal(&self.tokens).is_none()
    }

    /// Whether some file could make it `word`.
    pub(super) fn may_become(&self, word: &str) -> bool {
        matcher(&self.tokens).is_none_or(|matcher| matcher.is_match(word.as_bytes()))
    }

    /// Whether some file could make it a path to the program `name`.
    pub(super) fn may_run(&self, name: &str) -> bool {
        let last = self.segments().last().unwrap_or_default();
        matcher(last).is_none_or(|matcher| matcher.is_match(name.as_bytes()))
    }

    /// Whether some file could make it a word that starts with `prefix`.
    pub(super) fn may_start_with(&self, prefix: &str) -> bool {
        let mut tokens = self.tokens.iter();
        for wanted in prefix.chars() {
            match tokens.next() {
                Some(Token::AnyText) => return true,
                Some(Token::AnyCharacter) => {}
                Some(Token::Literal(found)) if *found == wanted => {}
                Some(Token::Literal(_)) | None => return false,
            }
        }
        true
    }

    /// Whether a part of it could become `..`, as `.*` does before bash 5.2.
    pub(super) fn may_climb(&self) -> bool {
        self.segments().any(|segment| {
            starts_with_dot(segment)
                && matcher(segment).is_none_or(|matcher| matcher.is_match(b".."))
        })
    }

    /// The words that it becomes now, in the folder `base`. `None` if there are too many files to tell.
    pub(super) fn expand(&self, base: &Path, home: &Path) -> Option<Vec<String>> {
        let mut budget = MAX_ENTRIES;
        let mut words = vec![String::new()];
        for (index, segment) in self.segments().enumerate() {
            let separator = if index == 0 { "" } else { "/" };
            if let Some(name) = literal(segment) {
                words = words
                    .iter()
                    .map(|word| format!("{word}{separator}{name}"))
                    .collect();
                continue;
            }

            let matcher = matcher(segment)?;
            let mut longer = Vec::new();
            for word in words {
                let folder = format!("{word}{separator}");
                let entries = std::fs::read_dir(expand_user_path(&folder, base, home))
                    .into_iter()
                    .flatten()
                    .flatten();
                for name in entries
                    .map(|entry| entry.file_name())
                    .chain([".".into(), "..".into()])
                {
                    budget = budget.checked_sub(1)?;
                    let is_hidden =
                        name.as_encoded_bytes().starts_with(b".") && !starts_with_dot(segment);
                    if !is_hidden && matcher.is_match(name.as_encoded_bytes()) {
                        longer.push(format!("{folder}{}", name.to_string_lossy()));
                    }
                }
            }
            words = longer;
        }
        words.sort();
        Some(words)
    }

    fn segments(&self) -> impl Iterator<Item = &[Token]> {
        self.tokens.split(|token| *token == Token::Literal('/'))
    }
}

fn starts_with_dot(segment: &[Token]) -> bool {
    segment.first() == Some(&Token::Literal('.'))
}

/// The text of `tokens`, if none is a wildcard.
fn literal(tokens: &[Token]) -> Option<String> {
    let character = |token: &Token| match token {
        Token::Literal(character) => Some(*character),
        Token::AnyCharacter | Token::AnyText => None,
    };
    tokens.iter().map(character).collect()
}

/// `None` if the pattern is too long to compile.
fn matcher(tokens: &[Token]) -> Option<Regex> {
    let mut pattern = String::new();
    for token in tokens {
        match token {
            Token::Literal(character) => pattern += &regex::escape(&character.to_string()),
            // A character or a byte, as the locale has it.
            Token::AnyCharacter => pattern += "(?:[^/]|(?-u:[^/]))",
            Token::AnyText => pattern += "(?-u:[^/])*",
        }
    }
    Regex::new(&format!("^{pattern}$")).ok()
}

fn unquote(source: &str) -> Vec<Letter> {
    let mut letters = Vec::new();
    let mut open_quote = None;
    let mut characters = source.chars().peekable();
    while let Some(value) = characters.next() {
        let escapes_next = match open_quote {
            None => true,
            Some('"') => characters
                .peek()
                .is_some_and(|next| "$`\"\\".contains(*next)),
            Some(_) => false,
        };
        if value == '\\' && escapes_next {
            letters.extend(characters.next().map(|value| Letter {
                value,
                is_quoted: true,
            }));
        } else if open_quote == Some(value) {
            open_quote = None;
        } else if open_quote.is_none() && matches!(value, '\'' | '"') {
            open_quote = Some(value);
        } else {
            letters.push(Letter {
                value,
                is_quoted: open_quote.is_some(),
            });
        }
    }
    letters
}

/// The length of the bracket expression with which `letters` start, if they do.
fn bracket_length(letters: &[Letter]) -> Option<usize> {
    if !letters.first()?.is('[') {
        return None;
    }
    let first_member = if letters.get(1)?.is('!') || letters[1].is('^') {
        2
    } else {
        1
    };

    let mut at = first_member;
    loop {
        let letter = letters.get(at).filter(|letter| letter.value != '/')?;
        if letter.is(']') && at > first_member {
            return Some(at + 1);
        }
        at += class_length(&letters[at..]).unwrap_or(1);
    }
}

/// The same for a class inside brackets, such as `[:alpha:]`.
fn class_length(letters: &[Letter]) -> Option<usize> {
    let [open, mark, rest @ ..] = letters else {
        return None;
    };
    if !open.is('[') || !":.=".contains(mark.value) {
        return None;
    }
    let end = rest
        .windows(2)
        .position(|pair| pair[0].value == mark.value && pair[1].is(']'))?;
    Some(end + 4)
}

/// The words that one pair of braces in `letters` makes. A range such as `{a..z}` is taken for `*`.
fn split_braces(letters: &[Letter]) -> Option<Vec<Vec<Letter>>> {
    let mut opened = Vec::new();
    for (at, letter) in letters.iter().enumerate() {
        if letter.is('{') {
            opened.push(at);
        }
        if !letter.is('}') {
            continue;
        }
        let Some(start) = opened.pop() else { continue };

        let inside = &letters[start + 1..at];
        let with = |middle: &[Letter]| [&letters[..start], middle, &letters[at + 1..]].concat();
        if inside.iter().any(|letter| letter.is(',')) {
            return Some(inside.split(|letter| letter.is(',')).map(with).collect());
        }
        if inside
            .windows(2)
            .any(|pair| pair[0].is('.') && pair[1].is('.'))
        {
            return Some(vec![with(&[Letter {
                value: '*',
                is_quoted: false,
            }])]);
        }
    }
    None
}
