//! Keeping a copy of whatever `--force` replaces, outside the directories that clients read.

use std::path::{Component, Path, PathBuf};

use jiff::Timestamp;
use walkdir::{DirEntry, WalkDir};

use crate::base::diagnostic::Result;
use crate::project::Project;
use crate::sys::fs;

/// Copies `paths` into one new directory whose name starts with the date, and returns it.
pub(super) fn save(
    paths: &[PathBuf],
    project: &Project,
    now: Timestamp,
) -> Result<Option<PathBuf>> {
    if paths.is_empty() {
        return Ok(None);
    }
    let all_backups = project.settings.state_dir.join("backups");
    fs_err::create_dir_all(&all_backups)?;
    let backup_dir = tempfile::Builder::new()
        .prefix(&now.strftime("%Y-%m-%d-").to_string())
        .tempdir_in(all_backups)?
        .keep();

    for path in paths {
        for entry in WalkDir::new(path).follow_root_links(path.is_file()) {
            let entry = entry.map_err(fs::walk_error)?;
            let copy = backup_dir.join(path_in_backup(entry.path(), &project.root));
            save_entry(&entry, &copy)?;
        }
    }
    Ok(Some(backup_dir))
}

/// Returns `path` from the project's `root` or, if it is elsewhere, from the file system's.
fn path_in_backup(path: &Path, root: &Path) -> PathBuf {
    let relative = path.strip_prefix(root).unwrap_or(path);
    relative
        .components()
        .filter(|part| matches!(part, Component::Normal(_)))
        .collect()
}

fn save_entry(entry: &DirEntry, copy: &Path) -> Result<()> {
    let is_saved_already = copy.symlink_metadata().is_ok();
    if entry.file_type().is_dir() || is_saved_already {
        return Ok(());
    }

    fs_err::create_dir_all(copy.parent().unwrap_or(copy))?;
    if entry.path().is_file() {
        // A link to a file may be written through, so its content is what needs keeping.
        fs_err::copy(entry.path(), copy)?;
    } else if entry.path_is_symlink() {
        fs::copy_file_or_link(entry.path(), copy)?;
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::sys::settings::Settings;

    #[test]
    fn a_backup_is_named_after_the_day_and_keeps_the_files_path() {
        let home = tempfile::tempdir().unwrap();
        let project = Project::user(&Settings::new(home.path(), [("", ""); 0]).unwrap());
        let file = project.root.join("agents/a.md");
        fs_err::create_dir_all(file.parent().unwrap()).unwrap();
        fs_err::write(&file, "mine").unwrap();

        let now = "2026-03-04T05:06:07Z".parse().unwrap();
        let dir = save(&[file], &project, now).unwrap().unwrap();
        assert_eq!(&fs::file_name(&dir)[..11], "2026-03-04-");
        assert_eq!(fs_err::read(dir.join("agents/a.md")).unwrap(), b"mine");
    }
}
