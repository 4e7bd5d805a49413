//! A shell line with its wildcards and braces replaced by the files that they name now.

use std::path::PathBuf;

use super::line::{Redirect, ShellLine};
use super::word::{Word, program};
use crate::runtime::permission::path_policy::PathPolicy;

/// How many of the directories that a line enters are followed, with the root.
const MAX_BASES: usize = 17;

/// A word of this length or more is not taken for a path.
const MAX_PATH_BYTES: usize = 1024;

/// Programs that change the files in their arguments.
pub(super) const WRITERS: [&str; 13] = [
    "rm", "mv", "cp", "tee", "touch", "mkdir", "rmdir", "ln", "chmod", "truncate", "sed",
    "install", "dd",
];

/// The words of a line as its programs would get them. Rules that restrict are held against these,
/// as well as against the words as written.
pub(crate) struct Expansion<'a> {
    policy: &'a PathPolicy,
    /// The line's commands, and those that they start.
    commands: Vec<Vec<Word>>,
    redirects: Vec<Redirect>,
    /// The directories that a relative path may start from: where the line begins, and each that
    /// it enters.
    bases: Vec<PathBuf>,
    is_partial: bool,
}

impl<'a> Expansion<'a> {
    /// Expands `line` by looking at the disk.
    pub(crate) fn of(line: &ShellLine, policy: &'a PathPolicy) -> Self {
        let mut expansion = Self {
            policy,
            commands: Vec::new(),
            redirects: Vec::new(),
            bases: vec![policy.start_dir()],
            is_partial: false,
        };
        let mut commands: Vec<_> = line.commands.iter().rev().collect();
        commands.extend(line.inner_commands.iter().rev());

        for words in &commands {
            if matches!(program(words), Some("cd" | "pushd")) {
                expansion.enter(&words[words.len() - 1]);
            }
        }
        for words in &commands {
            let expanded = words
                .iter()
                .flat_map(|word| expansion.expand(word))
                .collect();
            expansion.commands.push(expanded);
        }
        for redirect in &line.redirects {
            for target in expansion.expand(&redirect.target) {
                let is_output = redirect.is_output;
                expansion.redirects.push(Redirect { target, is_output });
            }
        }

        let targets = line.redirects.iter().map(|redirect| &redirect.target);
        let mut words = commands.into_iter().flatten().chain(targets);
        if line.sets_glob_options
            && words.any(|word| matches!(word, Word::Glob(_) | Word::Braces(_)))
        {
            expansion.is_partial = true;
        }
        expansion
    }

    /// Returns the expanded commands.
    pub(crate) fn commands(&self) -> &[Vec<Word>] {
        &self.commands
    }

    /// Returns whether a wildcard may name files that are not listed here.
    pub(crate) fn is_partial(&self) -> bool {
        self.is_partial
    }

    /// Returns every file that a word of the line may name.
    pub(crate) fn named_paths(&self) -> Vec<PathBuf> {
        let arguments = self.commands.iter().flat_map(|words| words.iter().skip(1));
        let targets = self.redirects.iter().map(|redirect| &redirect.target);
        let mut paths = self.as_paths(arguments.chain(targets));

        // To git, `HEAD:.env` is that file as it was committed.
        for words in &self.commands {
            if program(words) == Some("git") {
                let texts = words.iter().filter_map(Word::text);
                let committed: Vec<_> = texts
                    .filter_map(|text| text.rsplit_once(':'))
                    .filter(|(revision, _)| !revision.contains(' '))
                    .map(|(_, path)| Word::Literal(path.to_owned()))
                    .collect();
                paths.extend(self.as_paths(committed.iter()));
            }
        }
        paths
    }

    /// Returns the files that the line may write, as far as its words show.
    pub(crate) fn written_paths(&self) -> Vec<PathBuf> {
        let arguments = self.commands.iter().flat_map(|words| written_by(words));
        let outputs = self.redirects.iter().filter(|redirect| redirect.is_output);
        self.as_paths(arguments.chain(outputs.map(|redirect| &redirect.target)))
    }

    fn as_paths<'w>(&self, words: impl Iterator<Item = &'w Word>) -> Vec<PathBuf> {
        let mut paths = Vec::new();
        for text in words.filter_map(Word::text) {
            if text.len() < MAX_PATH_BYTES {
                for base in &self.bases {
                    paths.push(self.policy.resolve_from(base, text));
                }
            }
        }
        paths
    }

    fn enter(&mut self, directory: &Word) {
        let current = self.bases[self.bases.len() - 1].clone();
        for name in self.expand(directory).iter().filter_map(Word::text) {
            // A `cd` in a subshell does not last, so the next may start where the line did.
            for start in [&self.policy.start_dir(), &current] {
                let base = self.policy.resolve_from(start, name);
                if self.bases.len() < MAX_BASES && !self.bases.contains(&base) {
                    self.bases.push(base);
                }
            }
        }
    }

    fn expand(&mut self, word: &Word) -> Vec<Word> {
        let globs = match word {
            Word::Glob(glob) => std::slice::from_ref(glob),
            Word::Braces(globs) => globs,
            Word::Literal(_) | Word::Unknown => return vec![word.clone()],
        };

        let mut words = Vec::new();
        for glob in globs {
            let mut names = Vec::new();
            for base in &self.bases {
                match glob.expand(base, &self.policy.home) {
                    Some(found) => names.extend(found),
                    None => self.is_partial = true,
                }
            }
            if names.is_empty() {
                names.push(glob.text().to_owned());
            }
            names.dedup();
            words.extend(names.into_iter().map(Word::Literal));
        }
        words
    }
}

/// Returns the arguments that the command `words` may write to.
pub(super) fn written_by(words: &[Word]) -> &[Word] {
    match program(words) {
        Some("sed") if !has_option(words, 'i', "--in") => &[],
        // Without a target directory or links, these write only their last argument.
        Some("cp" | "install")
            if !has_option(words, 't', "--t") && !has_option(words, 'l', "--l") =>
        {
            &words[words.len() - 1..]
        }
        Some(name) if WRITERS.contains(&name) => &words[1..],
        _ => &[],
    }
}

/// Returns whether `words` have the option `short`, or a long one that starts with `long_prefix`.
fn has_option(words: &[Word], short: char, long_prefix: &str) -> bool {
    words.iter().filter_map(Word::text).any(|word| {
        let is_short_options = word.starts_with('-') && !word.starts_with("--");
        word.starts_with(long_prefix) || (is_short_options && word.contains(short))
    })
}
