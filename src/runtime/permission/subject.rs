//! One tool call, held against one rule at a time.

use std::path::{Path, PathBuf};

use super::expansion::Expansion;
use super::paths::Purpose;
use super::shell::{Line, Word, Words, program};
use super::{Action, PathPolicy, Rule};
use crate::sys::fs::canonicalize_lenient;

/// Programs that change the files in their arguments.
const WRITERS: [&str; 13] = [
    "rm", "mv", "cp", "tee", "touch", "mkdir", "rmdir", "ln", "chmod", "truncate", "sed",
    "install", "dd",
];

/// One call, ready to be held against rules.
pub(super) struct Subject<'a> {
    tool: &'a str,
    action: &'a Action,
    line: Line,
    expansion: Expansion,
    path_policy: &'a PathPolicy,
}

impl<'a> Subject<'a> {
    pub(super) fn new(tool: &'a str, action: &'a Action, path_policy: &'a PathPolicy) -> Self {
        let line = if let Action::Shell(source) = action {
            Line::parse(source)
        } else {
            Line::default()
        };
        Self {
            tool,
            action,
            expansion: Expansion::of(&line, path_policy),
            line,
            path_policy,
        }
    }

    /// Whether a shell line may do what `rule` is about in a way that cannot be seen.
    pub(super) fn may_hide_from(&self, rule: &Rule) -> bool {
        let is_about_files =
            rule.pattern().is_some() && (rule.governs("Read") || rule.governs("Write"));
        (self.line.is_opaque && rule.governs(self.tool))
            || (self.expansion.is_partial && is_about_files)
    }

    pub(super) fn is_caught_by(&self, rule: &Rule) -> bool {
        let PathPolicy { root, home, .. } = self.path_policy;
        // Both as written and as resolved, so that neither a link to it nor its being a link gets round a rule.
        let catches = |path: &Path| {
            [path.to_owned(), canonicalize_lenient(path)]
                .iter()
                .any(|path| rule.matches_path(Purpose::Restrict, path, root, home))
        };
        match self.action {
            Action::Shell(_) if rule.governs(self.tool) => {
                rule.pattern().is_none()
                    || self
                        .line
                        .commands
                        .iter()
                        .chain(&self.line.inner)
                        .chain(&self.expansion.commands)
                        .any(|words| rule.catches_command(words))
            }
            // A path rule also holds for the files that a shell line plainly names.
            Action::Shell(_) if rule.pattern().is_some() => {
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

    /// Whether it changes a file that `rule` is about reading. An edit's errors would tell what the file holds.
    pub(super) fn edits_what_is_hidden_by(&self, rule: &Rule) -> bool {
        matches!(self.action, Action::Write(_))
            && rule.pattern().is_some()
            && Subject::new("Read", self.action, self.path_policy).is_caught_by(rule)
    }

    pub(super) fn is_approved_by(&self, rules: &[Rule]) -> bool {
        let PathPolicy { root, home, .. } = self.path_policy;
        let mut rules = rules.iter().filter(|rule| rule.governs(self.tool));
        match self.action {
            _ if rules.clone().any(|rule| rule.pattern().is_none()) => true,
            Action::Shell(_) => {
                let Line {
                    commands, is_fancy, ..
                } = &self.line;
                !is_fancy
                    && !commands.is_empty()
                    && commands
                        .iter()
                        .all(|words| rules.clone().any(|rule| rule.approves_command(words)))
            }
            Action::Read(path) | Action::Write(path) => rules.any(|rule| {
                rule.matches_path(Purpose::Approve, &canonicalize_lenient(path), root, home)
            }),
            Action::Fetch(host) => rules.any(|rule| rule.matches_name(std::slice::from_ref(host))),
            Action::Call(names) => rules.any(|rule| rule.matches_name(names)),
            Action::Harmless | Action::Foreign => false,
        }
    }

    /// The words of a shell line that may be files: all of them, or just those that it may write.
    fn paths(&self, written: bool) -> Vec<PathBuf> {
        let Expansion {
            commands,
            redirects,
            bases,
            ..
        } = &self.expansion;
        let arguments = commands.iter().flat_map(|words| {
            if written {
                written_by(words)
            } else {
                words.get(1..).unwrap_or_default()
            }
        });
        let redirects = redirects
            .iter()
            .filter(|(_, writes)| *writes || !written)
            .map(|(path, _)| path);
        let words = arguments
            .chain(redirects)
            .filter_map(Word::text)
            .filter(|word| word.len() < 1024);
        words
            .flat_map(|word| bases.iter().map(|base| self.path_policy.place(base, word)))
            .collect()
    }

    pub(super) fn changes_protected(&self) -> bool {
        let PathPolicy {
            root,
            protected,
            hand_over,
            ..
        } = self.path_policy;
        let is_protected = |path: &PathBuf| {
            let real = canonicalize_lenient(path);
            let is_config = |part: &std::ffi::OsStr| {
                [".claude", ".git"]
                    .iter()
                    .any(|name| part.eq_ignore_ascii_case(name))
            };
            let in_config = [path, &real].iter().any(|path| {
                path.strip_prefix(root)
                    .is_ok_and(|inside| inside.iter().any(is_config))
            });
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
fn written_by(words: &Words) -> &[Word] {
    let has_option = |short: char, long: &str| {
        words.iter().filter_map(Word::text).any(|word| {
            word.starts_with(long)
                || !word.starts_with("--") && word.starts_with('-') && word.contains(short)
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
