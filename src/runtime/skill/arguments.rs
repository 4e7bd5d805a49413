//! What was typed after a skill's name, and its words.

/// The arguments of one use of a skill.
pub(super) struct SkillArguments<'a> {
    pub(super) typed: &'a str,
    pub(super) words: Vec<String>,
    /// The names that the skill's `arguments` field gives to the words.
    pub(super) names: Vec<&'a str>,
}

impl<'a> SkillArguments<'a> {
    /// Splits `typed` into words. A name that is a number counts for nothing, since `$1` is taken.
    pub(super) fn new(typed: &'a str, names: &'a [String]) -> Self {
        let mut names: Vec<_> = names.iter().map(String::as_str).collect();
        names.retain(|name| !name.bytes().all(|byte| byte.is_ascii_digit()));

        let mut words = Vec::new();
        let mut rest = typed.trim_ascii_start();
        while !rest.is_empty() {
            let (word, after) = split_word(rest);
            words.push(word);
            rest = after.trim_ascii_start();
        }
        Self {
            typed,
            words,
            names,
        }
    }
}

/// Returns the first word of `text`, and what follows it.
///
/// Quotes group as in a shell. But this is prose, so an apostrophe that nothing closes and the
/// backslashes of a Windows path are text.
fn split_word(text: &str) -> (String, &str) {
    let mut word = String::new();
    let mut rest = text;
    while let Some(c) = rest.chars().next().filter(|c| !c.is_ascii_whitespace()) {
        rest = &rest[c.len_utf8()..];
        if c == '\\' && rest.starts_with(|next: char| next == ' ' || next.is_ascii_punctuation()) {
            word += &rest[..1];
            rest = &rest[1..];
        } else if c != '"' && c != '\'' {
            word.push(c);
        } else if let Some(end) = closing_quote(rest, c) {
            word += &rest[..end];
            rest = &rest[end + 1..];
        } else if word.is_empty() {
            return (text.to_owned(), "");
        } else {
            word.push(c);
        }
    }
    (word, rest)
}

/// Returns where in `text` the open `quote` is closed.
fn closing_quote(text: &str, quote: char) -> Option<usize> {
    let mut chars = text.char_indices();
    while let Some((index, c)) = chars.next() {
        if c == quote {
            return Some(index);
        }
        if c == '\\' && quote == '"' {
            chars.next();
        }
    }
    None
}
