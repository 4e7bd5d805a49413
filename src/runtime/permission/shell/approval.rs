//! Approving a line command by command: each by a rule, as one that only reads, or as an edit.

use std::path::{Path, PathBuf};

use super::edits::edited_files;
use super::expansion::written_by;
use super::line::{Redirect, ShellLine};
use super::pattern::CommandPattern;
use super::read_only::{FileTest, Inspector, Objection};
use super::word::Word;
use super::working_directory::{WorkingDirectories, destinations};
use super::wrapper::unwrapped;
use crate::runtime::permission::path_policy::PathPolicy;

/// How many commands of one line are judged. Each may take a look at the disk, or a call of git.
const MAX_COMMANDS: usize = 200;

/// What keeps a line from running without approval.
pub(crate) enum Obstacle {
    /// It has syntax that hides what it would do.
    Syntax,
    /// Nothing approves the command `words`.
    Command { words: Vec<Word>, reason: String },
    /// It redirects its input from this file, which it may not read.
    Input(PathBuf),
    /// It redirects its output to this file, which it may not write.
    Output(PathBuf),
    /// It would show this file, which a deny or ask rule is about.
    Restricted(PathBuf),
}

/// What an agent's rules let a shell line do.
pub(crate) struct LineGrants<'a> {
    pub(crate) policy: &'a PathPolicy,
    /// The patterns of its allow rules for `Bash`.
    pub(crate) patterns: Vec<CommandPattern<'a>>,
    /// Whether a command that only reads needs no rule.
    pub(crate) allows_reading: bool,
    /// Whether a command such as `mkdir` needs no rule, where `may_write` its files.
    pub(crate) allows_edits: bool,
    pub(crate) may_write: FileTest<'a>,
    /// Whether a rule restricts reading a file. `None` if no rule is about reading.
    pub(crate) is_restricted: Option<FileTest<'a>>,
}

impl LineGrants<'_> {
    /// Returns all that keeps `line`, which is written as `source`, from running.
    pub(crate) fn obstacles(&self, line: &ShellLine, source: &str) -> Vec<Obstacle> {
        let is_spelled_out = self
            .patterns
            .iter()
            .any(|pattern| pattern.0 == source.trim());
        if is_spelled_out && line.redirects.is_empty() && !source.contains('*') {
            return Vec::new();
        }
        if line.has_complex_syntax || !(1..=MAX_COMMANDS).contains(&line.commands.len()) {
            return vec![Obstacle::Syntax];
        }

        let inspector = Inspector {
            policy: self.policy,
            is_restricted: self.is_restricted,
            line_edits_files: edits_files(line),
        };
        let mut obstacles = Vec::new();
        let mut directories = WorkingDirectories::at_start(line, self.policy);
        for words in line.commands.iter().rev() {
            let mut bases = directories.possible().iter();
            obstacles.extend(bases.find_map(|base| self.command_obstacle(words, base, &inspector)));
            directories.follow(words);
        }
        for redirect in &line.redirects {
            let mut bases = directories.possible().iter();
            obstacles
                .extend(bases.find_map(|base| self.redirect_obstacle(redirect, base, &inspector)));
        }
        obstacles
    }

    fn command_obstacle(
        &self,
        words: &[Word],
        base: &Path,
        inspector: &Inspector,
    ) -> Option<Obstacle> {
        let approving: Vec<_> = self
            .patterns
            .iter()
            .filter(|pattern| pattern.approves(words))
            .collect();
        let objection = if !approving.is_empty() {
            inspector.trespass(words, base)?
        } else if self.is_accepted_edit(words, base, inspector) {
            return None;
        } else if self.allows_reading {
            inspector.check(words, base).err()?
        } else {
            Objection::Doubt("a rule restricts all reading".to_owned())
        };

        let reason = match objection {
            Objection::Restricted(path) => return Some(Obstacle::Restricted(path)),
            Objection::Outside(_) if approving.iter().any(|pattern| pattern.says_where()) => {
                return None;
            }
            Objection::Outside(word) => format!("`{word}` leads outside the project"),
            Objection::Doubt(doubt) => doubt,
        };
        Some(Obstacle::Command {
            words: words.to_vec(),
            reason,
        })
    }

    fn is_accepted_edit(&self, words: &[Word], base: &Path, inspector: &Inspector) -> bool {
        if !self.allows_edits || inspector.check_program(words, base).is_err() {
            return false;
        }
        let Some(files) = edited_files(words, base, self.policy) else {
            return false;
        };
        files.iter().all(|file| (self.may_write)(file))
    }

    fn redirect_obstacle(
        &self,
        redirect: &Redirect,
        base: &Path,
        inspector: &Inspector,
    ) -> Option<Obstacle> {
        let Some(word) = redirect.target.literal() else {
            return Some(Obstacle::Syntax);
        };
        let path = self.policy.resolve_from(base, word);

        if redirect.is_output {
            let files = destinations(word, base, self.policy);
            if files.is_some_and(|files| files.iter().all(|file| (self.may_write)(file))) {
                return None;
            }
            return Some(Obstacle::Output(path));
        }
        match inspector.check_path(word, base) {
            Ok(()) if self.allows_reading => None,
            Err(Objection::Restricted(path)) => Some(Obstacle::Restricted(path)),
            Ok(()) | Err(Objection::Outside(_) | Objection::Doubt(_)) => {
                Some(Obstacle::Input(path))
            }
        }
    }
}

/// Returns whether `line` plainly makes or changes a file.
fn edits_files(line: &ShellLine) -> bool {
    let mut commands = line.commands.iter();
    line.redirects.iter().any(|redirect| redirect.is_output)
        || commands.any(|words| !written_by(unwrapped(words)).is_empty())
}
