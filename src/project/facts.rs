//! Measuring the project's language, which conditions read.

use super::Project;
use crate::base::diagnostic::Result;
use crate::base::language::Language;
use crate::base::path::RelPath;
use crate::host::is_in_host_dir;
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

/// Returns the language with the most bytes of tracked source. With none tracked, all files count.
pub(crate) fn language(project: &Project) -> Option<Language> {
    if let Some(copy) = project.files.copy() {
        let sizes = copy.sizes(&project.files.in_commit(&project.root)?).ok()?;
        let sources = sizes.iter().map(|(path, size)| (path.as_str(), *size));
        return Language::dominant(sources.filter(|(path, _)| !is_in_host_dir(path)));
    }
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

/// Returns every file that the project's own ignore files leave, without asking git.
///
/// The lock may pin what is measured here, so no rule that a teammate lacks may count.
pub(super) fn all_files(project: &Project) -> Vec<String> {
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
    let listing = git::query(&project.settings, &project.root, &arguments)?;
    Ok(listing.split_terminator('\0').map(str::to_owned).collect())
}
