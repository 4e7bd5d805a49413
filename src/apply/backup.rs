//! Keeping a copy of whatever `--force` replaces, outside the folders that clients read.

use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use crate::base::code::Code;
use crate::base::diagnostic::{Error, Result};
use crate::project::Project;

/// Copies `paths` into one new folder, and returns it.
pub(super) fn keep(paths: &[PathBuf], project: &Project) -> Result<Option<PathBuf>> {
    if paths.is_empty() {
        return Ok(None);
    }
    let all = project.settings.state_dir.join("backups");
    fs_err::create_dir_all(&all)?;
    let folder = tempfile::Builder::new()
        .prefix(&jiff::Timestamp::now().strftime("%Y-%m-%d-").to_string())
        .tempdir_in(all)?
        .keep();
    for entry in paths
        .iter()
        .flat_map(|path| WalkDir::new(path).follow_root_links(path.is_file()))
    {
        let entry = entry.map_err(|error| Error::new(Code::Todo, error.to_string()))?;
        let inside = entry
            .path()
            .strip_prefix(&project.root)
            .unwrap_or(entry.path());
        let to: PathBuf = folder
            .iter()
            .chain(
                inside
                    .components()
                    .filter(|part| matches!(part, std::path::Component::Normal(_)))
                    .map(|part| part.as_os_str()),
            )
            .collect();
        if entry.file_type().is_dir() || to.symlink_metadata().is_ok() {
            continue;
        }
        fs_err::create_dir_all(to.parent().unwrap_or(&folder))?;
        if entry.path().is_file() {
            // A link to a file may be written through, so its content is what needs keeping.
            fs_err::copy(entry.path(), &to)?;
        } else if entry.path_is_symlink() {
            copy(entry.path(), &to)?;
        }
    }
    Ok(Some(folder))
}

/// Copies a file, or a link as a link.
pub(super) fn copy(from: &Path, to: &Path) -> std::io::Result<()> {
    #[cfg(unix)]
    if from.is_symlink() {
        return fs_err::os::unix::fs::symlink(fs_err::read_link(from)?, to);
    }
    fs_err::copy(from, to).map(drop)
}
