//! A shell word with wildcards, and the words that the shell may put in its place.

use std::ffi::OsString;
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
    /// Returns whether it is `syntax`, and means that to the shell.
    fn is(self, syntax: char) -> bool {
        self.value == syntax && !self.is_quoted
    }
}

/// One part of a pattern.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Token {
    Literal(char),
    /// `?`, or a bracket expression. Taking that for any character errs on the side of a denial.
    AnyCharacter,
    AnyText,
}

/// A word as a pattern for file names. It may have no wildcard at all.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct ShellGlob {
    /// The word that stays when no file matches.
    text: String,
    tokens: Vec<Token>,
}

impl ShellGlob {
    /// Returns the patterns that the word `source` stands for, which is one unless it has braces.
    /// Returns `None` if they are too many. The word must hold no variable or substitution.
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

    /// Returns the word as it is written, less its quotes.
    pub(super) fn text(&self) -> &str {
        &self.text
    }

    /// Returns whether the shell would look for files that match it.
    pub(super) fn has_wildcard(&self) -> bool {
        literal(&self.tokens).is_none()
    }

    /// Returns whether some file could make it `word`.
    pub(super) fn may_become(&self, word: &str) -> bool {
        matcher(&self.tokens).is_none_or(|matcher| matcher.is_match(word.as_bytes()))
    }

    /// Returns whether some file could make it a path to the program `name`.
    pub(super) fn may_run(&self, name: &str) -> bool {
        let last = self.segments().last().unwrap_or_default();
        matcher(last).is_none_or(|matcher| matcher.is_match(name.as_bytes()))
    }

    /// Returns whether some file could make it a word that starts with `prefix`.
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

    /// Returns whether a part of it could become `..`, as `.*` does before bash 5.2.
    pub(super) fn may_climb(&self) -> bool {
        self.segments().any(|segment| {
            starts_with_dot(segment)
                && matcher(segment).is_none_or(|matcher| matcher.is_match(b".."))
        })
    }

    /// Returns the words that it becomes now in the directory `base`, or `None` if there are too
    /// many files to tell.
    pub(super) fn expand(&self, base: &Path, home: &Path) -> Option<Vec<String>> {
        let mut entries_left = MAX_ENTRIES;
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
                let directory = format!("{word}{separator}");
                for name in names_in(&expand_user_path(&directory, base, home)) {
                    entries_left = entries_left.checked_sub(1)?;
                    let is_hidden =
                        name.as_encoded_bytes().starts_with(b".") && !starts_with_dot(segment);
                    if !is_hidden && matcher.is_match(name.as_encoded_bytes()) {
                        longer.push(format!("{directory}{}", name.to_string_lossy()));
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

/// Returns the names in `directory`, with `.` and `..`.
fn names_in(directory: &Path) -> impl Iterator<Item = OsString> + use<> {
    let entries = std::fs::read_dir(directory).into_iter().flatten().flatten();
    let names = entries.map(|entry| entry.file_name());
    names.chain([".".into(), "..".into()])
}

fn starts_with_dot(segment: &[Token]) -> bool {
    segment.first() == Some(&Token::Literal('.'))
}

/// Returns the text of `tokens`, if none is a wildcard.
fn literal(tokens: &[Token]) -> Option<String> {
    let mut text = String::new();
    for token in tokens {
        match token {
            Token::Literal(character) => text.push(*character),
            Token::AnyCharacter | Token::AnyText => return None,
        }
    }
    Some(text)
}

/// Compiles `tokens`, or returns `None` if they are too many.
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

/// Returns the letters of `source`, without its quotes and backslashes.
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

/// Returns the length of the bracket expression with which `letters` start, if they do.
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

/// Returns the length of the class, such as `[:alpha:]`, with which `letters` start, if they do.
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

/// Returns the words that one pair of braces in `letters` makes, or `None` if it has no such pair.
/// A range such as `{a..z}` is taken for `*`.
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
        let before = &letters[..start];
        let after = &letters[at + 1..];
        if inside.iter().any(|letter| letter.is(',')) {
            let alternatives = inside.split(|letter| letter.is(','));
            return Some(
                alternatives
                    .map(|middle| [before, middle, after].concat())
                    .collect(),
            );
        }
        if inside
            .windows(2)
            .any(|pair| pair[0].is('.') && pair[1].is('.'))
        {
            let any_text = Letter {
                value: '*',
                is_quoted: false,
            };
            return Some(vec![[before, &[any_text], after].concat()]);
        }
    }
    None
}
