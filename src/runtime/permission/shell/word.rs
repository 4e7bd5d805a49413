//! The words of a command.

use super::glob::ShellGlob;

/// One word of a command, as far as it can be known without running the line.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Word {
    Literal(String),
    /// It has wildcards, so the names of files may take its place.
    Glob(ShellGlob),
    /// It has braces, so it is several words.
    Braces(Vec<ShellGlob>),
    /// Only the shell can know it, as with `$X`.
    Unknown,
}

impl Word {
    /// Reads `source`, which is one word with no variable or substitution in it.
    pub(super) fn parse(source: &str) -> Self {
        let Some(mut globs) = ShellGlob::all_in(source) else {
            return Self::Unknown;
        };
        let split = shlex::split(source).unwrap_or_default();
        let [unquoted] = &split[..] else {
            return Self::Unknown;
        };

        match &globs[..] {
            [only] if only.text() == unquoted && only.has_wildcard() => Self::Glob(globs.remove(0)),
            [only] if only.text() == unquoted => Self::Literal(unquoted.clone()),
            _ => Self::Braces(globs),
        }
    }

    /// Returns the word as it is written, less its quotes, if a rule can be held against that.
    pub(crate) fn text(&self) -> Option<&str> {
        match self {
            Self::Literal(text) => Some(text),
            Self::Glob(glob) => Some(glob.text()),
            Self::Braces(_) | Self::Unknown => None,
        }
    }

    /// Returns what the program is given, if that depends on nothing but the line.
    pub(crate) fn literal(&self) -> Option<&str> {
        match self {
            Self::Literal(text) => Some(text),
            Self::Glob(_) | Self::Braces(_) | Self::Unknown => None,
        }
    }

    /// Returns whether the program could be given `word` in its place.
    pub(super) fn may_become(&self, word: &str) -> bool {
        match self {
            Self::Literal(text) => text == word,
            Self::Glob(glob) => glob.may_become(word),
            Self::Braces(_) | Self::Unknown => true,
        }
    }

    /// Returns whether it is one word with wildcards.
    pub(super) fn is_glob(&self) -> bool {
        matches!(self, Self::Glob(_))
    }
}

/// Returns whether a command has a word that cannot be held against a rule.
pub(super) fn has_unknown(words: &[Word]) -> bool {
    words.iter().any(|word| word.text().is_none())
}

/// Returns the name of a command's program, without its directory.
pub(super) fn program(words: &[Word]) -> Option<&str> {
    let first = words.first()?.text()?;
    // A word with a space may be a whole command that a wrapper will run, and must stay whole.
    if first.contains(' ') {
        Some(first)
    } else {
        first.rsplit('/').next()
    }
}
