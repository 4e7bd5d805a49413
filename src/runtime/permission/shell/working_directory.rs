//! Where the commands of a line run, and where a word leads from there.

use std::path::{Component, Path, PathBuf};

use super::line::ShellLine;
use super::word::{Word, program};
use super::wrapper::unwrapped;
use crate::runtime::permission::path_policy::PathPolicy;
use crate::sys::fs::canonicalize_lenient;

/// How many directories of one line are followed.
const MAX_DIRECTORIES: usize = 8;
/// How many links one path may pass through, as on Linux.
const MAX_LINKS: usize = 40;

/// Stands for a directory that only the shell knows. It is in no project.
const ANYWHERE: &str = "/";

/// The directories in which the next command of a line may run.
///
/// A `cd` may fail, be skipped or end with its pipe, so each adds to them.
pub(super) struct WorkingDirectories<'a> {
    policy: &'a PathPolicy,
    possible: Vec<PathBuf>,
    /// Whether the next command is sure to run, and in the line's own shell.
    next_lasts: bool,
}

impl<'a> WorkingDirectories<'a> {
    /// Returns the directory in which `line` starts.
    pub(super) fn at_start(line: &ShellLine, policy: &'a PathPolicy) -> Self {
        Self {
            policy,
            possible: vec![policy.start_dir()],
            next_lasts: line.first_command_lasts,
        }
    }

    /// Returns each of the directories.
    pub(super) fn possible(&self) -> &[PathBuf] {
        &self.possible
    }

    /// Moves past the command `words`.
    pub(super) fn follow(&mut self, words: &[Word]) {
        let lasts = std::mem::take(&mut self.next_lasts);
        if !matches!(program(unwrapped(words)), Some("cd" | "pushd" | "popd")) {
            return;
        }

        for base in self.possible.clone() {
            let target = cd_target(words, &base, self.policy);
            // Only a directory that can be entered shows its own `.`.
            if lasts
                && target
                    .as_ref()
                    .is_some_and(|target| target.join(".").is_dir())
            {
                self.possible.clear();
            }
            let target = target.unwrap_or(ANYWHERE.into());
            if !self.possible.contains(&target) {
                self.possible.push(target);
            }
        }
        if self.possible.len() > MAX_DIRECTORIES {
            self.possible = vec![ANYWHERE.into()];
        }
    }
}

/// Returns the directory that `words` enter from `base`, if they are a plain `cd`.
///
/// It may not pass through a link, since bash would then take a later `..` back along the link.
pub(super) fn cd_target(words: &[Word], base: &Path, policy: &PathPolicy) -> Option<PathBuf> {
    let [Word::Literal(name), Word::Literal(directory)] = words else {
        return None;
    };
    let is_searched = policy.environment.has_cd_path && !directory.starts_with('/');
    if name != "cd" || directory.starts_with(['-', '~']) || is_searched {
        return None;
    }

    let target = without_dots(&base.join(directory));
    let places = destinations(directory, base, policy)?;
    if places.iter().any(|place| *place != target) {
        return None;
    }
    Some(target)
}

/// Returns each real path that `word` may name for a program in `base`, or `None` if only the
/// shell can know.
pub(super) fn destinations(word: &str, base: &Path, policy: &PathPolicy) -> Option<Vec<PathBuf>> {
    let is_other_tilde = word.starts_with('~') && !word.starts_with("~/");
    if is_other_tilde || word.contains("=~") || word.contains(":~") {
        return None;
    }

    let mut places = Vec::new();
    // Whether `~` was quoted is no longer known.
    for path in [base.join(word), policy.resolve_from(base, word)] {
        // An earlier command may put a directory in a link's place, which moves a `..` after it.
        for reading in [without_dots(&path), path] {
            if passes_through_proc(&reading) {
                return None;
            }
            places.push(canonicalize_lenient(&reading));
        }
    }
    places.dedup();
    Some(places)
}

/// Returns `path` with each `..` taken back along the path as it is written.
pub(super) fn without_dots(path: &Path) -> PathBuf {
    let mut plain = PathBuf::new();
    for component in path.components() {
        if component == Component::ParentDir {
            plain.pop();
        } else {
            plain.push(component);
        }
    }
    plain
}

/// Returns whether `path` may use a link such as `/proc/self/cwd`, which leads elsewhere for each
/// process.
fn passes_through_proc(path: &Path) -> bool {
    let mut pending = vec![path.to_owned()];
    for _ in 0..MAX_LINKS {
        let Some(path) = pending.pop() else {
            return false;
        };
        for part in path.ancestors() {
            if let Ok(target) = part.read_link() {
                let directory = canonicalize_lenient(part.parent().unwrap_or(part));
                if directory.starts_with("/proc") {
                    return true;
                }
                pending.push(directory.join(target));
            }
        }
    }
    true
}
