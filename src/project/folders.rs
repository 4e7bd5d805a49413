//! Finding the folders that `[project] folders` names.

use std::path::Path;

use ignore::{DirEntry, WalkBuilder};

use super::Project;
use crate::base::path::RelPath;
use crate::formats::manifest::{self, folders::FolderPattern};

/// Returns the project's folders that match any of `patterns`, in order.
///
/// None is hidden, a link, ignored by a `.gitignore`, or in another project or repository.
pub(crate) fn matching(project: &Project, patterns: &[FolderPattern]) -> Vec<RelPath> {
    let Some(depth) = patterns.iter().map(FolderPattern::max_depth).max() else {
        return Vec::new();
    };
    // Only committed rules count, so that every clone has the same folders.
    let walk = WalkBuilder::new(&project.root)
        .standard_filters(false)
        .hidden(true)
        .git_ignore(true)
        .require_git(false)
        .max_depth(Some(depth))
        .filter_entry(is_own_folder)
        .sort_by_file_path(Path::cmp)
        .build();

    let mut folders = Vec::new();
    for entry in walk.flatten() {
        if let Ok(folder) = RelPath::between(&project.root, entry.path())
            && !folder.is_root()
            && patterns.iter().any(|pattern| pattern.matches(&folder))
        {
            folders.push(folder);
        }
    }
    folders
}

fn is_own_folder(entry: &DirEntry) -> bool {
    entry.file_type().is_some_and(|kind| kind.is_dir())
        && !entry.path().join(manifest::FILE).exists()
        && !entry.path().join(".git").exists()
}
