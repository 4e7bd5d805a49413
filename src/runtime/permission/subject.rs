//! One tool call, held against one rule at a time.

use std::path::{Path, PathBuf};

use super::shell::{self, Line, program};
use super::{Action, Rule, Territory};
use crate::base::path::resolved;

/// Programs that change the files in their arguments.
const WRITERS: [&str; 13] =
    ["rm", "mv", "cp", "tee", "touch", "mkdir", "rmdir", "ln", "chmod", "truncate", "sed", "install", "dd"];

/// One call, ready to be held against rules.
pub(super) struct Subject<'a> {
    tool: &'a str,
    action: &'a Action,
    pub(super) line: Line,
    territory: &'a Territory,
}

impl<'a> Subject<'a> {
    pub(super) fn new(tool: &'a str, action: &'a Action, territory: &'a Territory) -> Self {
        let line = if let Action::Shell(source) = action { Line::parse(source) } else { Line::default() };
        Self { tool, action, line, territory }
    }

    pub(super) fn is_caught_by(&self, rule: &Rule) -> bool {
        let Territory { root, home, .. } = self.territory;
        // Both as written and as resolved, so that neither a link to it nor its being a link gets round a rule.
        let catches = |path: &Path| {
            [path.to_owned(), resolved(path)].iter().any(|path| rule.matches_path(path, root, home))
        };
        match self.action {
            Action::Shell(_) if rule.governs(self.tool) => {
                rule.pattern.is_none()
                    || self
                        .line
                        .commands
                        .iter()
                        .chain(&self.line.inner)
                        .any(|words| rule.catches_command(words))
            }
            // A path rule also holds for the files that a shell line plainly names.
            Action::Shell(_) if rule.pattern.is_some() => {
                let is_write_rule = rule.governs("Write");
                (is_write_rule || rule.governs("Read"))
                    && self.paths(is_write_rule).iter().any(|path| catches(path))
            }
            _ if !rule.governs(self.tool) => false,
            Action::Read(path) | Action::Write(path) => catches(path),
            Action::Fetch(host) => rule.matches_name(std::slice::from_ref(host)),
            Action::Call(names) => rule.matches_name(names),
            Action::Shell(_) | Action::Harmless | Action::Foreign => true,
        }
    }

    pub(super) fn is_approved_by(&self, rules: &[Rule]) -> bool {
        let Territory { root, home, .. } = self.territory;
        let mut rules = rules.iter().filter(|rule| rule.governs(self.tool));
        match self.action {
            _ if rules.clone().any(|rule| rule.pattern.is_none()) => true,
            Action::Shell(_) => {
                let Line { commands, is_fancy, .. } = &self.line;
                !is_fancy
                    && !commands.is_empty()
                    && commands.iter().all(|words| rules.clone().any(|rule| rule.approves_command(words)))
            }
            Action::Read(path) | Action::Write(path) => {
                rules.any(|rule| rule.matches_path(&resolved(path), root, home))
            }
            Action::Fetch(host) => rules.any(|rule| rule.matches_name(std::slice::from_ref(host))),
            Action::Call(names) => rules.any(|rule| rule.matches_name(names)),
            Action::Harmless | Action::Foreign => false,
        }
    }

    /// The words of a shell line that may be files: all of them, or just those that it may write.
    fn paths(&self, written: bool) -> Vec<PathBuf> {
        let commands = || self.line.commands.iter().chain(&self.line.inner);
        let arguments = commands()
            .flat_map(|words| if written { written_by(words) } else { words.get(1..).unwrap_or_default() });
        let redirects =
            self.line.redirects.iter().filter(|(_, writes)| *writes || !written).map(|(path, _)| path);
        // After a `cd`, a relative path may start from there as well.
        let entered = commands()
            .filter(|words| matches!(program(words), Some("cd" | "pushd")))
            .filter_map(|words| words.last()?.as_ref());
        let mut bases = vec![self.territory.root.clone()];
        for folder in entered.take(16) {
            bases.push(self.territory.place(&bases[bases.len() - 1], folder));
        }
        let words = arguments.flatten().chain(redirects).filter(|word| word.len() < 1024);
        words.flat_map(|word| bases.iter().map(|base| self.territory.place(base, word))).collect()
    }

    pub(super) fn changes_protected(&self) -> bool {
        let Territory { root, protected, hand_over, .. } = self.territory;
        let is_protected = |path: &PathBuf| {
            let real = resolved(path);
            let is_config = |part: &std::ffi::OsStr| {
                [".claude", ".git"].iter().any(|name| part.eq_ignore_ascii_case(name))
            };
            let in_config = [path, &real]
                .iter()
                .any(|path| path.strip_prefix(root).is_ok_and(|inside| inside.iter().any(is_config)));
            let lower = PathBuf::from(real.as_os_str().to_ascii_lowercase());
            !real.starts_with(hand_over)
                && (in_config
                    || protected
                        .iter()
                        .any(|folder| lower.starts_with(folder.as_os_str().to_ascii_lowercase())))
        };
        match self.action {
            Action::Write(path) => is_protected(path),
            _ => self.paths(true).iter().any(is_protected),
        }
    }
}

/// The arguments that a command may write to, as far as its words show.
fn written_by(words: &shell::Words) -> &[Option<String>] {
    let has_option = |short: char, long: &str| {
        words.iter().flatten().any(|word| {
            word.starts_with(long) || !word.starts_with("--") && word.starts_with('-') && word.contains(short)
        })
    };
    match program(words) {
        Some("sed") if !has_option('i', "--in") => &[],
        Some("cp" | "install") if !has_option('t', "--t") && !has_option('l', "--l") => {
            &words[words.len() - 1..]
        }
        Some(name) if WRITERS.contains(&name) => &words[1..],
        _ => &[],
    }
}
