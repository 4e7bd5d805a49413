//! Holding what a command would read against the disk and the rules.

use std::path::{Path, PathBuf};

use super::git::{self, GitCall};
use super::programs::{self, Operands};
use super::sweep::Sweep;
use super::usage::Usage;
use crate::runtime::permission::path_policy::PathPolicy;
use crate::runtime::permission::shell::expansion::{WRITERS, written_by};
use crate::runtime::permission::shell::options::{Argument, Doubt};
use crate::runtime::permission::shell::word::{Word, program};
use crate::runtime::permission::shell::working_directory::{cd_target, destinations, without_dots};
use crate::runtime::permission::shell::wrapper::unwrapped;
use crate::sys::fs::canonicalize_lenient;

/// A question about one file, which the rules answer.
pub(crate) type FileTest<'a> = &'a dyn Fn(&Path) -> bool;

/// Why a command is not one that only reads inside the project.
pub(crate) enum Objection {
    /// It may do more than read.
    Doubt(Doubt),
    /// This word of it leads outside.
    Outside(String),
    /// It would show this file, which a deny or ask rule is about.
    Restricted(PathBuf),
}

impl From<Doubt> for Objection {
    fn from(doubt: Doubt) -> Self {
        Self::Doubt(doubt)
    }
}

/// Judges the commands of one line.
pub(crate) struct Inspector<'a> {
    pub(crate) policy: &'a PathPolicy,
    /// Whether a rule restricts reading a file. `None` if no rule is about reading.
    pub(crate) is_restricted: Option<FileTest<'a>>,
    /// Whether the line makes files, so that a file's being absent now proves nothing.
    pub(crate) line_edits_files: bool,
}

impl Inspector<'_> {
    /// Fails unless the command `words`, run in `base`, only reads what needs no approval.
    pub(crate) fn check(&self, words: &[Word], base: &Path) -> Result<(), Objection> {
        if program(words) == Some("cd") {
            return self.check_cd(words, base);
        }
        let usage = usage(unwrapped(words), base)?;
        self.check_program(words, base)?;
        if !self.policy.is_readable(base) {
            return Err("it may run outside the project".to_owned().into());
        }
        self.check_usage(&usage, base)
    }

    /// Returns where a command that a rule approves would go that the rule does not open up:
    /// outside the project, into a restricted file, or into a repository that could run a program.
    /// Only git and the programs that work on files are seen.
    pub(crate) fn trespass(&self, words: &[Word], base: &Path) -> Option<Objection> {
        let words = unwrapped(words);
        if program(words) == Some("git")
            && base != self.policy.root
            && let Err(doubt) = self.check_other_repository(base)
        {
            return Some(doubt.into());
        }

        let checked = match usage(words, base) {
            Ok(Usage::Git(_)) if self.is_restricted.is_none() => Ok(()),
            Ok(usage) => self.check_usage(&usage, base),
            Err(_) => self.check_every_word(words, base),
        };
        match checked {
            Ok(()) | Err(Objection::Doubt(_)) => None,
            Err(objection @ (Objection::Outside(_) | Objection::Restricted(_))) => Some(objection),
        }
    }

    /// Fails if the shell could find the program of `words`, or a wrapper of it, in the project.
    pub(crate) fn check_program(&self, words: &[Word], base: &Path) -> Result<(), Doubt> {
        let names = words.iter().take(words.len() - unwrapped(words).len() + 1);
        for name in names.filter_map(Word::text) {
            for entry in &self.policy.environment.search_path {
                let directory = base.join(entry);
                let is_there = directory.join(name).is_file();
                if self.policy.is_in_project(&directory) && (is_there || self.line_edits_files) {
                    return Err("the `PATH` may lead to a program of the project's own".to_owned());
                }
                if is_there {
                    break;
                }
            }
        }
        Ok(())
    }

    /// Fails unless reading what `word` names from `base` needs no approval.
    pub(crate) fn check_path(&self, word: &str, base: &Path) -> Result<(), Objection> {
        if word == "/dev/null" {
            return Ok(());
        }
        let Some(places) = destinations(word, base, self.policy) else {
            return Err(Objection::Outside(word.to_owned()));
        };

        self.check_unrestricted(&base.join(word))?;
        for place in places {
            self.check_unrestricted(&place)?;
            if !self.policy.is_readable(&place) {
                return Err(Objection::Outside(word.to_owned()));
            }
        }
        Ok(())
    }

    fn check_unrestricted(&self, path: &Path) -> Result<(), Objection> {
        if self
            .is_restricted
            .is_some_and(|is_restricted| is_restricted(path))
        {
            return Err(Objection::Restricted(path.to_owned()));
        }
        Ok(())
    }

    fn check_usage(&self, usage: &Usage, base: &Path) -> Result<(), Objection> {
        match usage {
            Usage::Paths(words) => {
                for word in words {
                    self.check_path(word, base)?;
                }
            }
            Usage::Trees(words, sweep) => {
                for word in words {
                    self.check_path(word, base)?;
                    self.check_below(word, base, sweep)?;
                }
            }
            Usage::Git(call) => self.check_git(call, base)?,
        }
        Ok(())
    }

    fn check_below(&self, word: &str, base: &Path, sweep: &Sweep) -> Result<(), Objection> {
        if self.is_restricted.is_none() && !sweep.follows_links {
            return Ok(());
        }
        let places = destinations(word, base, self.policy).unwrap_or_default();
        for directory in places.iter().filter(|place| place.is_dir()) {
            if sweep.follows_links {
                sweep.check_below(directory, |file| match file.to_str() {
                    Some(path) => self.check_path(path, base),
                    None => Err(Objection::Outside(word.to_owned())),
                })?;
            } else {
                sweep.check_below(directory, |file| self.check_unrestricted(file))?;
            }
        }
        Ok(())
    }

    fn check_cd(&self, words: &[Word], base: &Path) -> Result<(), Objection> {
        let Some(target) = cd_target(words, base, self.policy) else {
            return Err("where it leads cannot be checked".to_owned().into());
        };
        if !self.policy.is_in_project(&target) {
            return Err(Objection::Outside(
                words[1].text().unwrap_or_default().to_owned(),
            ));
        }

        // Many programs run git, and a rule for one was written for the project's own repository.
        Ok(git::refuse_bare_repository(&target)?)
    }

    /// Fails if git in `base` could obey the config of another repository than the project's own.
    fn check_other_repository(&self, base: &Path) -> Result<(), Doubt> {
        let mut below_root = base
            .ancestors()
            .take_while(|above| *above != self.policy.root);
        if self.line_edits_files || below_root.any(git::has_git_directory) {
            self.repository_at(base)?;
        }
        git::refuse_bare_repository(base)
    }

    fn check_git(&self, call: &GitCall, base: &Path) -> Result<(), Objection> {
        let mut directory = base.to_owned();
        if let Some(word) = &call.directory {
            self.check_path(word, base)?;
            directory = canonicalize_lenient(&self.policy.resolve_from(base, word));
        }
        // Git compares files outside its repository too. A rule may still approve such a word.
        for word in call.arguments.paths(0) {
            match self.check_path(&word, &directory) {
                Err(Objection::Outside(_)) => {
                    return Err(format!("`{word}` leads outside the project").into());
                }
                checked => checked?,
            }
        }

        let repository = self.repository_at(&directory)?;
        if self.is_restricted.is_some() {
            for file in git::shown_files(call, &repository)? {
                self.check_unrestricted(&without_dots(&file))?;
            }
        }
        Ok(())
    }

    fn repository_at(&self, directory: &Path) -> Result<git::Repository<'_>, Doubt> {
        if self.line_edits_files && !git::has_git_directory(directory) {
            return Err("the line could make a repository where it then runs git".to_owned());
        }
        git::Repository::open_harmless(directory, self.policy)
    }

    /// Checks a command whose options are not known, if its program is one that works on files.
    fn check_every_word(&self, words: &[Word], base: &Path) -> Result<(), Objection> {
        let name = program(words).unwrap_or_default();
        let reads_files =
            programs::find(name).is_some_and(|found| found.operands != Operands::Text);
        if !reads_files && !WRITERS.contains(&name) && !matches!(name, "cd" | "find") {
            return Ok(());
        }

        let written = written_by(words);
        for word in &words[1..] {
            let mut texts = Vec::from_iter(word.text().map(str::to_owned));
            if let Ok(argument) = Argument::new(word, base) {
                texts.extend(argument.matches);
            }
            let is_written = name != "sed" && written.contains(word);

            for text in texts.iter().filter(|text| !text.starts_with('-')) {
                // A word that names nothing may be a pattern, such as `/api/`.
                let is_path = word.is_glob() || text.starts_with('~') || base.join(text).exists();
                if is_written || is_path {
                    self.check_path(text, base)?;
                }
            }
        }
        Ok(())
    }
}

fn usage(words: &[Word], base: &Path) -> Result<Usage, Doubt> {
    let name = words.first().and_then(Word::literal).unwrap_or_default();
    let mut arguments = Vec::new();
    for word in words.iter().skip(1) {
        arguments.push(Argument::new(word, base)?);
    }
    Usage::of(name, &arguments)
}
