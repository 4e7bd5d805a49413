//! The pattern of a `Bash` rule, held against one command.

use super::escape::escapes;
use super::word::{Word, program};
use super::wrapper::unwrapped;
use crate::base::text::wildcard;

/// The options before git's own command that take the next word.
const GIT_VALUED_OPTIONS: [&str; 7] = [
    "-C",
    "-c",
    "--attr-source",
    "--config-env",
    "--git-dir",
    "--namespace",
    "--work-tree",
];
/// Git's commands whose arguments may be another of its commands.
const GIT_WRAPPERS: [&str; 5] = ["bisect", "for-each-repo", "lfs", "submodule", "subtree"];

/// The text in the parentheses of a `Bash` rule, such as `git diff:*`.
#[derive(Clone, Copy)]
pub(crate) struct CommandPattern<'a>(pub(crate) &'a str);

impl<'a> CommandPattern<'a> {
    /// Returns whether `words` are a command that it approves, as written or under a wrapper such
    /// as `timeout`.
    pub(crate) fn approves(self, words: &[Word]) -> bool {
        self.approves_as_written(words) || self.approves_as_written(unwrapped(words))
    }

    /// Returns whether it says where its command may lead, by spelling out a path or every word.
    pub(crate) fn says_where(self) -> bool {
        self.0.contains('/') || !self.0.contains('*')
    }

    fn approves_as_written(self, words: &[Word]) -> bool {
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

        if *wanted_program == "git" && is_another_git_command(arguments, wanted_arguments) {
            return false;
        }

        let may_have_more_words = self.prefix().is_some() || is_glob_for_program;
        if wanted_arguments.is_empty() {
            return may_have_more_words || arguments.iter().any(|word| word.text().is_none());
        }
        (may_have_more_words && has_in_order(arguments, wanted_arguments))
            || may_expand_to(arguments, wanted_arguments)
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

/// Returns whether git's `arguments` plainly give it another command than `wanted` do, as
/// `stash push` is not `push`.
fn is_another_git_command(mut arguments: &[Word], wanted: &[&str]) -> bool {
    let Some(wanted) = wanted.first().filter(|word| !word.starts_with('-')) else {
        return false;
    };
    while let Some(word) = arguments.first().and_then(Word::literal) {
        if !word.starts_with('-') {
            return !wildcard(wanted, word) && !GIT_WRAPPERS.contains(&word);
        }
        let length = if GIT_VALUED_OPTIONS.contains(&word) {
            2
        } else {
            1
        };
        arguments = arguments.get(length..).unwrap_or_default();
    }
    false
}

/// Returns whether `arguments` have each of `wanted` in that order, with any others between.
fn has_in_order(arguments: &[Word], wanted: &[&str]) -> bool {
    let mut rest = arguments.iter().filter_map(Word::text);
    wanted
        .iter()
        .all(|word| rest.any(|argument| wildcard(word, argument)))
}

/// Returns whether variables or the names of files could make `arguments` begin with the words
/// `wanted`, but for options and their values. A wanted option may come anywhere.
fn may_expand_to(arguments: &[Word], mut wanted: &[&str]) -> bool {
    if arguments.iter().all(|word| word.literal().is_some()) {
        return false;
    }

    let mut follows_option = false;
    for argument in arguments {
        let Some(text) = argument.text() else {
            return true;
        };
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

        let wants_option = wanted
            .first()
            .is_some_and(|word| word.starts_with(['-', '*']));
        if matched == 0 && !follows_option && !wants_option && !text.starts_with('-') {
            break;
        }
        wanted = &wanted[matched..];
        follows_option = text.starts_with('-');
    }
    wanted.is_empty()
}
