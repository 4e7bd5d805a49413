//! Measuring what conditions read: the project's language and the branch's changes.

use super::Project;
use crate::base::code::Code;
use crate::base::diagnostic::{Result, bail};
use crate::base::language::Language;
use crate::host::is_in_host_dir;
use crate::link::BranchChanges;
use crate::sys::git;

/// Leaves out what `.gitattributes` marks as not the project's own work.
const OWN_WORK: [&str; 6] = [
    "--",
    ".",
    ":(exclude,attr:linguist-vendored)",
    ":(exclude,attr:linguist-vendored=true)",
    ":(exclude,attr:linguist-generated)",
    ":(exclude,attr:linguist-generated=true)",
];

const BASES: [&str; 7] = [
    "origin/HEAD",
    "main",
    "origin/main",
    "master",
    "origin/master",
    "trunk",
    "develop",
];

fn git(project: &Project, arguments: &[&str]) -> Result<String> {
    git::run(
        git::command(&project.settings, &project.root)
            .args(["-c", "core.fsmonitor=false"])
            .args(arguments),
        "",
    )
}

/// What `git ls-files` lists, with none of the user's own attributes.
fn listed(project: &Project, arguments: &[&str]) -> Result<Vec<String>> {
    Ok(git(
        project,
        &[&["-c", "core.attributesFile=", "ls-files", "-z"], arguments].concat(),
    )?
    .split_terminator('\0')
    .map(str::to_owned)
    .collect())
}

/// Every file that the project's own ignore files leave, for a project with no commit or no git.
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
    let files = walk
        .flatten()
        .filter(|entry| entry.file_type().is_some_and(|kind| kind.is_file()));
    files
        .filter_map(|entry| crate::base::path::RelPath::between(&project.root, entry.path()).ok())
        .map(|path| path.to_string())
        .collect()
}

/// The largest share of tracked source, by bytes. With none tracked yet, all files count.
pub(crate) fn language(project: &Project) -> Option<Language> {
    let dominant = |files: Vec<String>| {
        let sources = files
            .iter()
            .filter(|path| Language::of_file(path).is_some() && !is_in_host_dir(path));
        Language::dominant(sources.filter_map(|path| {
            Some((
                path.as_str(),
                std::fs::metadata(project.root.join(path)).ok()?.len(),
            ))
        }))
    };
    listed(project, &OWN_WORK)
        .ok()
        .and_then(dominant)
        .or_else(|| dominant(all_files(project)))
}

/// The branch's changes against its merge base, uncommitted ones included. Their language goes by lines.
pub(crate) fn changes(project: &Project) -> Result<BranchChanges> {
    let whole = |path: String| {
        let text = Language::of_file(&path)
            .and_then(|_| std::fs::read(project.root.join(&path)).ok())
            .unwrap_or_default();
        (
            path,
            text.iter().filter(|byte| **byte == b'\n').count() as u64,
        )
    };
    let exists = |name: &str| {
        git(
            project,
            &[
                "rev-parse",
                "--verify",
                "--quiet",
                &format!("{name}^{{commit}}"),
            ],
        )
        .is_ok()
    };
    let changed: Vec<_> = if exists("HEAD") {
        let base = BASES
            .into_iter()
            .find(|base| exists(base))
            .and_then(|base| git(project, &["merge-base", "HEAD", base]).ok());
        if base.is_none()
            && git(project, &["rev-parse", "--is-shallow-repository"])?.trim() == "true"
        {
            bail!(Code::Todo,
                "an override depends on the branch's changes, and this shallow clone lacks their base";
                "fetch the default branch and the history, as with `git fetch --unshallow origin main:main`, or `fetch-depth: 0` in CI"
            );
        }
        let Some(base) = base.as_deref().map(str::trim) else {
            bail!(Code::Todo, "an override depends on the branch's changes, and there is no default branch to compare it with";
"name it with `git remote set-head origin --auto`, or create `main`");
        };
        let counts = git(
            project,
            &[
                "diff",
                "--numstat",
                "-z",
                "--no-renames",
                "--no-ext-diff",
                "--no-textconv",
                "--relative",
                base,
                "--",
            ],
        )?;
        let edited = counts.split_terminator('\0').filter_map(|line| {
            match line.splitn(3, '\t').collect::<Vec<_>>()[..] {
                [added, removed, path] => Some((
                    path.to_owned(),
                    [added, removed]
                        .iter()
                        .flat_map(|lines| lines.parse::<u64>())
                        .sum(),
                )),
                _ => None,
            }
        });
        edited
            .chain(
                listed(project, &["--others", "--exclude-standard"])?
                    .into_iter()
                    .map(whole),
            )
            .collect()
    } else {
        all_files(project).into_iter().map(whole).collect()
    };
    // What skillpm installed is no part of the change under review.
    let changed: Vec<_> = changed
        .into_iter()
        .filter(|(path, _)| !is_installed(project, path))
        .collect();
    let sources = changed.iter().filter(|(path, _)| !is_in_host_dir(path));
    let language = Language::dominant(sources.map(|(path, lines)| (path.as_str(), *lines)));
    Ok(BranchChanges {
        files: changed.into_iter().map(|(path, _)| path).collect(),
        language,
    })
}

fn is_installed(project: &Project, path: &str) -> bool {
    let folder: std::path::PathBuf = path.split('/').take(3).collect();
    path.starts_with('.')
        && project
            .root
            .join(folder)
            .join(crate::formats::install_record::FILE)
            .exists()
}
