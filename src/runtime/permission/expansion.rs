//! A shell line with its wildcards and braces replaced by the files that they name now.

use std::path::PathBuf;

use super::PathPolicy;
use super::shell::{Line, Word, Words, program};

/// How many folders that a line enters are followed.
const MAX_BASES: usize = 17;

/// The words of a line as its programs would get them. Rules that restrict are held against these too.
pub(super) struct Expansion {
    /// The line's commands, and those that they start.
    pub(super) commands: Vec<Words>,
    /// The files that it redirects from or to, and whether it writes them.
    pub(super) redirects: Vec<(Word, bool)>,
    /// The folders that a relative path may start from: the root, and each that the line enters.
    pub(super) bases: Vec<PathBuf>,
    /// Whether a wildcard may name files that are not listed here.
    pub(super) is_partial: bool,
    home: PathBuf,
}

impl Expansion {
    /// Expands `line` by looking at the disk.
    pub(super) fn of(line: &Line, path_policy: &PathPolicy) -> Self {
        let mut expansion = Self {
            commands: Vec::new(),
            redirects: Vec::new(),
            bases: vec![path_policy.root.clone()],
            is_partial: false,
            home: path_policy.home.clone(),
        };
        // The parser lists a line's commands from last to first.
        let commands = || line.commands.iter().rev().chain(line.inner.iter().rev());
        for words in commands().filter(|words| matches!(program(words), Some("cd" | "pushd"))) {
            expansion.enter(&words[words.len() - 1], path_policy);
        }

        for words in commands() {
            let expanded = words
                .iter()
                .flat_map(|word| expansion.expand(word))
                .collect();
            expansion.commands.push(expanded);
        }
        for (target, writes) in &line.redirects {
            for path in expansion.expand(target) {
                expansion.redirects.push((path, *writes));
            }
        }

        let mut words = commands()
            .flatten()
            .chain(line.redirects.iter().map(|(target, _)| target));
        if line.sets_glob_options
            && words.any(|word| matches!(word, Word::Glob(_) | Word::Braces(_)))
        {
            expansion.is_partial = true;
        }
        expansion
    }

    fn enter(&mut self, folder: &Word, path_policy: &PathPolicy) {
        let current = self.bases[self.bases.len() - 1].clone();
        for name in self.expand(folder).iter().filter_map(Word::text) {
            // A `cd` in a subshell does not last, so the next may start from the root again.
            for start in [&path_policy.root, &current] {
                let base = path_policy.place(start, name);
                if self.bases.len() < MAX_BASES && !self.bases.contains(&base) {
                    self.bases.push(base);
                }
            }
        }
    }

    fn expand(&mut self, word: &Word) -> Words {
        let globs = match word {
            Word::Glob(glob) => std::slice::from_ref(glob),
            Word::Braces(globs) => globs,
            Word::Literal(_) | Word::Unknown => return vec![word.clone()],
        };

        let mut words = Vec::new();
        for glob in globs {
            let mut names = Vec::new();
            for base in &self.bases {
                match glob.expand(base, &self.home) {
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
