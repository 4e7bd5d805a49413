//! Asking git which files' contents a command would show.

use std::path::{Path, PathBuf};

use super::call::GitCall;
use super::commands::{Kind, PATCH, SUMMARY};
use super::repository::Repository;
use crate::runtime::permission::shell::options::{Arguments, Doubt, lists};

/// How many commits of a log are checked.
const MAX_COMMITS: usize = 1_000;
/// What stands for a commit among the names of files.
const COMMIT_MARK: &str = "\u{1}";

/// The options that would clash with a plain list of names.
const LAYOUT_OPTIONS: &str = "-s --check --exit-code --format --name-only --name-status --no-patch --oneline --pretty --quiet";

/// Returns the files whose contents `call` would show, now or as they once were.
pub(crate) fn shown_files(call: &GitCall, repository: &Repository) -> Result<Vec<PathBuf>, Doubt> {
    let arguments = &call.arguments;
    let has_patch = arguments.has(PATCH);
    let has_changes = has_patch || !arguments.has(SUMMARY);
    match call.command.kind {
        Kind::Query | Kind::NoOperands | Kind::Refs | Kind::Lookup => Ok(Vec::new()),
        Kind::Log if !has_patch => Ok(Vec::new()),
        Kind::Diff if !has_changes => Ok(Vec::new()),
        Kind::Log | Kind::Diff => {
            if !named_files(arguments, repository)?.is_empty() {
                return Err(cannot_tell());
            }
            changed_files(call, repository)
        }
        Kind::Show => {
            let named = named_files(arguments, repository)?;
            if !has_changes || (!named.is_empty() && named.len() == arguments.operands.len()) {
                Ok(named)
            } else if named.is_empty() {
                changed_files(call, repository)
            } else {
                Err(cannot_tell())
            }
        }
        Kind::Object => named_files(arguments, repository),
        Kind::Search => searched_files(arguments, repository),
    }
}

fn cannot_tell() -> Doubt {
    "what it would show cannot be checked against the rules on reading".to_owned()
}

/// Returns the files that operands name as `COMMIT:PATH`. Fails on any other name for a file or a
/// directory in the history, such as its id.
fn named_files(arguments: &Arguments, repository: &Repository) -> Result<Vec<PathBuf>, Doubt> {
    let mut files = Vec::new();
    let mut revisions = Vec::new();
    let count = arguments.before_dashes.unwrap_or(arguments.operands.len());
    for operand in &arguments.operands[..count] {
        let word = operand.as_one_word()?;
        match word.split_once(':') {
            Some((revision, _)) if revision.is_empty() || revision.contains('{') => {
                return Err(cannot_tell());
            }
            Some((revision, path)) => {
                let is_relative = path.starts_with("./") || path.starts_with("../");
                let base = if is_relative {
                    &repository.directory
                } else {
                    work_tree(repository)?
                };
                files.push(base.join(path));
                revisions.push(revision);
            }
            None => revisions.extend(word.split("..")),
        }
    }

    let mut query = String::new();
    for revision in revisions {
        query += &format!("{}^{{}}\n", revision.trim_start_matches(['.', '^']));
    }
    let types = repository.ask(&["cat-file", "--batch-check=%(objecttype)"], &query)?;
    let is_unclear = types
        .lines()
        .any(|line| line != "commit" && !line.ends_with(" missing"));
    if is_unclear {
        return Err(cannot_tell());
    }
    Ok(files)
}

/// Runs the command itself for the names of the files that it compares.
fn changed_files(call: &GitCall, repository: &Repository) -> Result<Vec<PathBuf>, Doubt> {
    let arguments = &call.arguments;
    let mut words = vec![call.command.name.to_owned()];
    if call.command.kind == Kind::Log {
        words.push(format!("--max-count={MAX_COMMITS}"));
    }
    for (name, value) in &arguments.options {
        match value {
            _ if lists(LAYOUT_OPTIONS, name) => {}
            _ if name == "--graph" => words.push("--topo-order".to_owned()),
            Some(value) if name.starts_with("--") => words.push(format!("{name}={value}")),
            Some(value) => words.push(format!("{name}{value}")),
            None => words.push(name.clone()),
        }
    }
    words.extend(["--name-status", "--no-relative", "-z", "--format=%x01"].map(String::from));
    for (index, operand) in arguments.operands.iter().enumerate() {
        if arguments.before_dashes == Some(index) {
            words.push("--".to_owned());
        }
        words.push(operand.as_one_word()?.to_owned());
    }

    let words: Vec<_> = words.iter().map(String::as_str).collect();
    let listed = repository.ask(&words, "")?;
    if listed.matches(COMMIT_MARK).count() >= MAX_COMMITS {
        return Err("it shows too many commits to check; limit it with `-n`".to_owned());
    }
    // The letters of each change are among the names, where they do no harm.
    Ok(paths_in(&listed, work_tree(repository)?))
}

/// Returns the tracked files that `git grep` would search. Fails if it may search a commit.
fn searched_files(arguments: &Arguments, repository: &Repository) -> Result<Vec<PathBuf>, Doubt> {
    let patterns = usize::from(!arguments.has("-e"));
    let mut words = vec!["ls-files", "-z", "--full-name", "--"];
    let mut revisions = String::new();
    for (index, operand) in arguments.operands.iter().enumerate() {
        let word = operand.as_one_word()?;
        if index >= patterns {
            words.push(word);
            revisions += &format!("{word}\n");
        }
    }

    let types = repository.ask(&["cat-file", "--batch-check=%(objecttype)"], &revisions)?;
    if types.lines().any(|line| !line.ends_with(" missing")) || words[4..].contains(&"--") {
        return Err(cannot_tell());
    }
    Ok(paths_in(
        &repository.ask(&words, "")?,
        work_tree(repository)?,
    ))
}

fn work_tree<'a>(repository: &'a Repository) -> Result<&'a PathBuf, Doubt> {
    repository.work_tree.as_ref().ok_or_else(cannot_tell)
}

fn paths_in(listed: &str, work_tree: &Path) -> Vec<PathBuf> {
    listed
        .split_terminator('\0')
        .map(|name| work_tree.join(name))
        .collect()
}
