//! Checking the hooks of a new work tree. A relative `core.hooksPath` gives each work tree its own.

use std::io::ErrorKind;
use std::os::unix::fs::MetadataExt;
use std::path::{Component, Path};

use walkdir::WalkDir;

use super::marker;
use crate::runtime::workspace::directory::WorkDir;
use crate::runtime::workspace::launcher::Launcher;
use crate::runtime::workspace::repository::{GitControls, LocalRepository};

/// Returns whether git takes no hook or setting from the linked work tree of `marker`, but for
/// copies of the project's.
pub(crate) fn adds_none(marker: &Path, work_dir: &WorkDir, launcher: &Launcher) -> bool {
    let Some(tree) = linked_repository(marker) else {
        return false;
    };
    let nowhere = LocalRepository {
        work_tree: "/dev/null".into(),
        git_dir: tree.git_dir.clone(),
        common_dir: tree.common_dir.clone(),
    };
    let shared = GitControls::of(Some(&nowhere), work_dir.settings(), launcher);
    let all = GitControls::of(Some(&tree), work_dir.settings(), launcher);
    let project = LocalRepository::find(work_dir.root(), launcher)
        .filter(|project| project.common_dir == tree.common_dir)
        .unwrap_or(nowhere);

    let own_hooks = all.hooks.difference(&shared.hooks);
    let mut own = own_hooks.chain(all.configs.difference(&shared.configs));
    own.all(|path| {
        path.strip_prefix(&tree.work_tree)
            .is_ok_and(|name| holds_only_copies(&tree.work_tree, name, &project.work_tree))
    })
}

fn linked_repository(marker: &Path) -> Option<LocalRepository> {
    let git_dir = marker::target(marker)?;
    Some(LocalRepository {
        work_tree: marker.parent()?.to_owned(),
        common_dir: git_dir.parent()?.parent()?.to_owned(),
        git_dir,
    })
}

/// Returns whether each file at or below `name` in `tree` is the same in `project`.
fn holds_only_copies(tree: &Path, name: &Path, project: &Path) -> bool {
    let path = tree.join(name);
    if name.components().any(|part| part == Component::ParentDir)
        || path.ancestors().any(Path::is_symlink)
    {
        return false;
    }
    if let Err(error) = path.symlink_metadata() {
        return matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory);
    }

    for entry in WalkDir::new(path) {
        let Ok(entry) = entry else { return false };
        let Ok(name) = entry.path().strip_prefix(tree) else {
            return false;
        };
        if !entry.file_type().is_dir() && !is_copy(entry.path(), &project.join(name)) {
            return false;
        }
    }
    true
}

fn is_copy(file: &Path, original: &Path) -> bool {
    let (Ok(new), Ok(old)) = (file.metadata(), original.metadata()) else {
        return false;
    };
    marker::is_lone_file(file)
        && new.len() == old.len()
        && (new.mode() & 0o111 == 0 || old.mode() & 0o100 != 0)
        && std::fs::read(file).is_ok_and(|new| std::fs::read(original).is_ok_and(|old| new == old))
}
