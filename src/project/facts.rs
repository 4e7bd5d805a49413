//! Measuring what conditions read: the project's language and the branch's changes.

use std::path::PathBuf;

use super::Project;
use crate::base::code::Code;
use crate::base::diagnostic::{Result, bail};
use crate::base::language::Language;
use crate::base::path::RelPath;
use crate::formats::install_record;
use crate::host::is_in_host_dir;
use crate::link::BranchChanges;
use crate::sys::git;

/// A pathspec that leaves out what `.gitattributes` marks as not the project's own work.
const OWN_WORK: [&str; 6] = [
    "--",
    ".",
    ":(exclude,attr:linguist-vendored)",
    ":(exclude,attr:linguist-vendored=true)",
    ":(exclude,attr:linguist-generated)",
    ":(exclude,attr:linguist-generated=true)",
];

/// The names that a default branch may have, in the order in which they are tried.
const DEFAULT_BRANCHES: [&str; 7] = [
    "origin/HEAD",
    "main",
    "origin/main",
    "master",
    "origin/master",
    "trunk",
    "develop",
];

/// A file that the branch changes.
#[derive(Debug, PartialEq)]
struct ChangedFile {
    path: String,
    /// The lines added and removed, together.
    lines: u64,
}

/// Returns the language with the most bytes of tracked source. With none tracked, all files count.
pub(crate) fn language(project: &Project) -> Option<Language> {
    if let Ok(tracked) = ls_files(project, &OWN_WORK)
        && let Some(language) = dominant_by_size(project, &tracked)
    {
        return Some(language);
    }
    dominant_by_size(project, &all_files(project))
}

fn dominant_by_size(project: &Project, paths: &[String]) -> Option<Language> {
    let mut sizes = Vec::new();
    for path in paths {
        if Language::of_file(path).is_some()
            && !is_in_host_dir(path)
            && let Ok(metadata) = std::fs::metadata(project.root.join(path))
        {
            sizes.push((path.as_str(), metadata.len()));
        }
    }
    Language::dominant(sizes)
}

/// Returns the branch's changes against its merge base, uncommitted ones included.
///
/// Their language is the one with the most changed lines. With no commit yet, every file is new.
pub(crate) fn changes(project: &Project) -> Result<BranchChanges> {
    let mut changed = if is_commit(project, "HEAD") {
        changed_since(project, &merge_base(project)?)?
    } else {
        new_files(project, all_files(project))
    };
    // What skillpm installed is no part of the change under review.
    changed.retain(|file| !is_installed(project, &file.path));

    let sources = changed.iter().filter(|file| !is_in_host_dir(&file.path));
    let language = Language::dominant(sources.map(|file| (file.path.as_str(), file.lines)));
    Ok(BranchChanges {
        files: changed.into_iter().map(|file| file.path).collect(),
        language,
    })
}

/// Returns the commit at which this branch left the default branch.
fn merge_base(project: &Project) -> Result<String> {
    if let Some(branch) = DEFAULT_BRANCHES
        .into_iter()
        .find(|name| is_commit(project, name))
        && let Ok(base) = ask_git(project, &["merge-base", "HEAD", branch])
    {
        return Ok(base.trim().to_owned());
    }

    if ask_git(project, &["rev-parse", "--is-shallow-repository"])?.trim() == "true" {
        bail!(
            Code::NotFound,
            "an override depends on the branch's changes, and this shallow clone lacks their base";
            "fetch the default branch and the history, as with \
             `git fetch --unshallow origin main:main`, or `fetch-depth: 0` in CI"
        );
    }
    bail!(
        Code::NotFound,
        "an override depends on the branch's changes, and there is no default branch to compare \
         it with";
        "name it with `git remote set-head origin --auto`, or create `main`"
    )
}

/// Returns the files that differ from the commit `base`, and then the untracked ones.
fn changed_since(project: &Project, base: &str) -> Result<Vec<ChangedFile>> {
    let diff = [
        "diff",
        "--numstat",
        "-z",
        "--no-renames",
        "--no-ext-diff",
        "--no-textconv",
        "--relative",
        base,
        "--",
    ];
    let mut changed = parse_numstat(&ask_git(project, &diff)?);

    let untracked = ls_files(project, &["--others", "--exclude-standard"])?;
    changed.extend(new_files(project, untracked));
    Ok(changed)
}

/// Reads what `git diff --numstat -z` printed. A binary file has `-` for each count.
fn parse_numstat(printed: &str) -> Vec<ChangedFile> {
    let mut changed = Vec::new();
    for record in printed.split_terminator('\0') {
        let fields: Vec<_> = record.splitn(3, '\t').collect();
        if let [added, removed, path] = fields[..] {
            changed.push(ChangedFile {
                path: path.to_owned(),
                lines: added.parse().unwrap_or(0) + removed.parse().unwrap_or(0),
            });
        }
    }
    changed
}

/// Counts each of `paths` as added whole.
fn new_files(project: &Project, paths: Vec<String>) -> Vec<ChangedFile> {
    let mut changed = Vec::new();
    for path in paths {
        let lines = source_lines(project, &path);
        changed.push(ChangedFile { path, lines });
    }
    changed
}

/// Returns how many lines a source file has. Any other file may be large, and is not read.
fn source_lines(project: &Project, path: &str) -> u64 {
    if Language::of_file(path).is_none() {
        return 0;
    }
    let bytes = std::fs::read(project.root.join(path)).unwrap_or_default();
    bytes.iter().filter(|byte| **byte == b'\n').count() as u64
}

/// Returns whether `path` is in a directory that skillpm installed, such as `.claude/skills/NAME`.
fn is_installed(project: &Project, path: &str) -> bool {
    let dir: PathBuf = path.split('/').take(3).collect();
    path.starts_with('.') && project.root.join(dir).join(install_record::FILE).exists()
}

/// Returns every file that the project's own ignore files leave, without asking git.
///
/// The lock may pin what is measured here, so no rule that a teammate lacks may count.
fn all_files(project: &Project) -> Vec<String> {
    let walk = ignore::WalkBuilder::new(&project.root)
        .require_git(false)
        .hidden(false)
        .git_global(false)
        .git_exclude(false)
        .parents(false)
        .filter_entry(|entry| entry.file_name() != ".git")
        .build();

    let mut paths = Vec::new();
    for entry in walk.flatten() {
        if entry.file_type().is_some_and(|kind| kind.is_file())
            && let Ok(path) = RelPath::between(&project.root, entry.path())
        {
            paths.push(path.to_string());
        }
    }
    paths
}

/// Returns what `git ls-files` lists, with the user's global attributes turned off.
fn ls_files(project: &Project, options: &[&str]) -> Result<Vec<String>> {
    let mut arguments = vec!["-c", "core.attributesFile=", "ls-files", "-z"];
    arguments.extend(options);
    let listing = ask_git(project, &arguments)?;
    Ok(listing.split_terminator('\0').map(str::to_owned).collect())
}

fn is_commit(project: &Project, name: &str) -> bool {
    let revision = format!("{name}^{{commit}}");
    ask_git(project, &["rev-parse", "--verify", "--quiet", &revision]).is_ok()
}

fn ask_git(project: &Project, arguments: &[&str]) -> Result<String> {
    git::query(&project.settings, &project.root, arguments)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn added_and_removed_lines_count_together() {
        for (record, path, lines) in [
            ("3\t4\tsrc/a.py\0", "src/a.py", 7),
            ("-\t-\tlogo.png\0", "logo.png", 0),
            ("1\t0\twith\ttab.py\0", "with\ttab.py", 1),
        ] {
            let path = path.to_owned();
            assert_eq!(parse_numstat(record), [ChangedFile { path, lines }]);
        }
    }
}
