//! The pattern of a `Bash` rule, held against one command.

use super::escape::escapes;
use super::word::{Word, has_unknown, program};
use crate::base::text::wildcard;

/// The text in the parentheses of a `Bash` rule, such as `git diff:*`.
#[derive(Clone, Copy)]
pub(crate) struct CommandPattern<'a>(pub(crate) &'a str);

impl<'a> CommandPattern<'a> {
    /// Returns whether `words`, exactly as written, are a command that it approves.
    pub(crate) fn approves(self, words: &[Word]) -> bool {
        let Some(texts) = words.iter().map(Word::text).collect::<Option<Vec<_>>>() else {
            return false;
        };
        !escapes(words, self.0) && self.matches(&texts.join(" "))
    }

    /// Returns whether `words` could be a command that it is about, however they disguise that.
    pub(crate) fn catches(self, words: &[Word]) -> bool {
        // The program counts both without its directory and as it is written.
        for name in [program(words), words.first().and_then(Word::text)] {
            let mut texts = Vec::from_iter(name);
            texts.extend(words.iter().skip(1).filter_map(Word::text));
            if self.matches(&texts.join(" ")) {
                return true;
            }
        }
        self.catches_loosely(words)
    }

    /// `git -C . push` and `git $X` are both `git push`, for all that can be told.
    fn catches_loosely(self, words: &[Word]) -> bool {
        let wanted: Vec<_> = self.prefix().unwrap_or(self.0).split_whitespace().collect();
        let Some((wanted_program, wanted_arguments)) = wanted.split_first() else {
            return false;
        };
        let Some((first, arguments)) = words.split_first() else {
            return false;
        };
        let is_glob_for_program = matches!(first, Word::Glob(glob) if glob.may_run(wanted_program));
        if program(words) != Some(wanted_program) && !is_glob_for_program {
            return false;
        }

        let may_have_more_words = self.prefix().is_some() || is_glob_for_program;
        has_unknown(words)
            || (may_have_more_words && has_in_order(arguments, wanted_arguments))
            || (!wanted_arguments.is_empty() && may_expand_to(arguments, wanted_arguments))
    }

    /// `git diff:*` and `git diff *` match `git diff` with any more words, and not `git difftool`.
    fn matches(self, command: &str) -> bool {
        let Some(prefix) = self.prefix() else {
            return wildcard(&unquoted(self.0), command);
        };
        let prefix = unquoted(prefix);
        ["", " *", ":*"]
            .iter()
            .any(|rest| wildcard(&format!("{prefix}{rest}"), command))
    }

    /// Returns the words that a command must begin with, if the pattern lets more follow them.
    fn prefix(self) -> Option<&'a str> {
        self.0.strip_suffix(":*").or(self.0.strip_suffix(" *"))
    }
}

fn unquoted(text: &str) -> String {
    match shlex::split(text) {
        Some(words) => words.join(" "),
        None => text.to_owned(),
    }
}

/// Returns whether `arguments` have each of `wanted` in that order, with any others between.
fn has_in_order(arguments: &[Word], wanted: &[&str]) -> bool {
    let mut rest = arguments.iter().filter_map(Word::text);
    wanted
        .iter()
        .all(|word| rest.any(|argument| wildcard(word, argument)))
}

/// Returns whether the names of files could make `arguments` begin with the words `wanted`, but for
/// options and their values.
fn may_expand_to(arguments: &[Word], mut wanted: &[&str]) -> bool {
    if !arguments.iter().any(Word::is_glob) {
        return false;
    }

    let mut follows_option = false;
    for argument in arguments {
        let text = argument.text().unwrap_or_default();
        let matched = if let Word::Glob(glob) = argument {
            // One wildcard may become several words.
            wanted
                .iter()
                .take_while(|word| glob.may_become(word))
                .count()
        } else if wanted.first().is_some_and(|word| wildcard(word, text)) {
            1
        } else {
            0
        };

        if matched == 0 && !follows_option && !text.starts_with('-') {
            break;
        }
        wanted = &wanted[matched..];
        follows_option = text.starts_with('-');
    }
    wanted.is_empty()
}
