//! `vendor = false`: keeping what is installed out of git, and what a switch leaves to the user.
//!
//! skillpm changes its own block in the project's `.gitignore`, and never git's index.

use std::path::PathBuf;

use super::change::{Cause, PlannedFile};
use super::owner::{FolderOwner, Owners};
use crate::base::code::Code;
use crate::base::diagnostic::{Diagnostic, Result, bail};
use crate::base::path::RelPath;
use crate::base::text::{count, quoted, shell_word};
use crate::formats::gitignore::{self, Gitignore};
use crate::formats::install_record;
use crate::host;
use crate::project::Project;
use crate::sys::{fs, git};

/// The paths that are to stay out of git. Both lists are empty in a project that commits them.
#[derive(Default)]
pub(super) struct Unvendored {
    /// The installed directories and files, which follow from the manifest and the lock alone.
    pub(super) installed: Vec<PathBuf>,
    /// The links, which also depend on the folders that a checkout has.
    pub(super) links: Vec<PathBuf>,
}

impl Unvendored {
    /// Returns every path.
    pub(super) fn paths(&self) -> impl Iterator<Item = &PathBuf> {
        self.installed.iter().chain(&self.links)
    }

    /// Returns the change that makes the block ignore just these paths, if it needs one.
    pub(super) fn survey(&self, project: &Project) -> Result<Option<PlannedFile>> {
        let path = project.root.join(gitignore::FILE);
        let rules = rules_for(project, self.paths());
        let has_block =
            path.is_file() && std::fs::read(&path).is_ok_and(|bytes| Gitignore::has_block(&bytes));
        if rules.is_empty() && !has_block {
            return Ok(None);
        }

        let bytes = fs::read_bytes(&path)?.unwrap_or_default();
        let (Ok(source), false) = (String::from_utf8(bytes), path.is_symlink()) else {
            bail!(
                Code::NotText,
                "`.gitignore` is a link or is not UTF-8, so it cannot hold skillpm's rules";
                "make it a plain file in UTF-8"
            );
        };
        let file = Gitignore::parse(&source)?;
        let mut strays = file.block.clone();
        strays.retain(|line| !rules.contains(line) && !is_our_rule(line));
        let text = file.render(&rules, &strays);
        if text == source {
            return Ok(None);
        }

        let needed = rules_for(project, self.installed.iter());
        let has_needed = !needed.is_empty() && needed.iter().all(|rule| file.block.contains(rule));
        let cause = if has_needed {
            Cause::Form
        } else {
            Cause::Content
        };
        Ok(Some(PlannedFile {
            path,
            text: if text.is_empty() { None } else { Some(text) },
            replaces_link: false,
            cause,
        }))
    }

    /// Warns if git tracks any of the paths, since a rule has no effect on a tracked file.
    pub(super) fn still_tracked(&self, project: &Project, owners: &Owners) -> Option<Diagnostic> {
        let paths = in_project(project, self.paths());
        if paths.is_empty() {
            return None;
        }
        let mut arguments = vec!["--literal-pathspecs", "ls-files", "-z", "--"];
        arguments.extend(paths.iter().map(RelPath::as_str));
        // Outside a repository, nothing is tracked.
        let listing = git::query(&project.settings, &project.root, &arguments).ok()?;
        let files: Vec<_> = listing
            .split_terminator('\0')
            .map(RelPath::trusted)
            .collect();
        if files.is_empty() {
            return None;
        }

        let mut tracked = Vec::new();
        let mut users_files = Vec::new();
        for path in &paths {
            if files.iter().any(|file| is_within(file, path)) {
                tracked.push(shell_word(path.as_str()));
                users_files.extend(unrecorded(project, owners, path, &files));
            }
        }

        let message = format!(
            "`vendor` is false, but git still tracks {}",
            count(files.len(), "installed file")
        );
        let mut warning = Diagnostic::warning(Code::ClientSetup, message);
        if !users_files.is_empty() {
            warning = warning.hint(format!(
                "first move your own files out, or a clone will lack them: {}",
                quoted(users_files)
            ));
        }
        Some(warning.hint(format!(
            "at the project's root, run `git rm -rq --cached -- {}`, which leaves them on disk, and commit",
            tracked.join(" ")
        )))
    }
}

/// Returns what to tell a user whose installed files are no longer ignored.
pub(super) fn no_longer_ignored() -> Diagnostic {
    let message =
        "skillpm's rules are removed from `.gitignore`, so the installed files belong in git";
    Diagnostic::note(Code::ClientSetup, message)
        .hint("see them with `git status`, and commit them with the manifest")
}

/// Returns those of `files` that are in the installed directory `dir`, and are not skillpm's.
fn unrecorded<'a>(
    project: &Project,
    owners: &Owners,
    dir: &RelPath,
    files: &'a [RelPath],
) -> Vec<&'a RelPath> {
    let Ok(FolderOwner::Skillpm(record)) = owners.of_folder(&dir.under(&project.root)) else {
        return Vec::new();
    };
    let mut found = Vec::new();
    for file in files {
        if let Some(inside) = file.below(dir)
            && inside.as_str() != install_record::FILE
            && !record.files.contains_key(&inside)
            && file.under(&project.root).exists()
        {
            found.push(file);
        }
    }
    found
}

fn is_within(file: &RelPath, path: &RelPath) -> bool {
    file == path || file.below(path).is_some()
}

/// Returns whether skillpm could have written `line`. Any other in the block is moved out of it.
fn is_our_rule(line: &str) -> bool {
    line.starts_with('/') && host::is_in_host_dir(line)
}

fn rules_for<'a>(project: &Project, paths: impl Iterator<Item = &'a PathBuf>) -> Vec<String> {
    let paths = in_project(project, paths);
    paths.iter().map(gitignore::rule_for).collect()
}

/// Returns `paths` from the root, in order. What a link has taken elsewhere is in no commit anyway.
fn in_project<'a>(project: &Project, paths: impl Iterator<Item = &'a PathBuf>) -> Vec<RelPath> {
    let mut inside: Vec<_> = paths
        .filter_map(|path| RelPath::between(&project.root, path).ok())
        .collect();
    inside.sort();
    inside
}
