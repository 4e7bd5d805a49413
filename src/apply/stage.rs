//! Replacing whole folders by renames, in an order that a kill at any point cannot spoil.
//!
//! Beside the folders is a stage, too deep for any client to load from. `new/` holds what is being
//! built. `old/` holds a folder for the instant between its leaving and its successor's arrival, and is
//! put back if that never came. `gone/` holds what is only waiting to be deleted.

use std::collections::BTreeSet;
use std::fs::Permissions;
use std::path::{Path, PathBuf};

use walkdir::{DirEntry, WalkDir};

use super::change::{Dropped, FolderChange};
use super::{backup, block, links};
use crate::base::code::Code;
use crate::base::diagnostic::{Error, Result, bail};
use crate::base::path::RelPath;
use crate::host::Area;
use crate::project::Project;
use crate::sys::atomic::{is_staged, make_writable, remove_dir};
use crate::sys::fs;
use crate::sys::parallel;

const STAGE: &str = ".skillpm-stage";

/// Builds every new folder, and only then puts each in its place.
pub(super) fn replace_folders(changes: &[FolderChange]) -> Result<()> {
    let stages: BTreeSet<_> = changes
        .iter()
        .map(|change| change.place.with_file_name(STAGE))
        .collect();
    let moved = parallel::map(changes, build)
        .into_iter()
        .collect::<Result<()>>()
        .and_then(|()| changes.iter().try_for_each(swap));
    let cleared = stages.iter().try_for_each(|stage| clear(stage));
    moved.and(cleared)
}

/// Where the folder at `place` is kept in one `part` of the stage.
fn staged(place: &Path, part: &str) -> PathBuf {
    place
        .with_file_name(STAGE)
        .join(part)
        .join(place.file_name().unwrap_or_default())
}

/// Makes the successor of a folder: skillpm's files, and all else that is in the old one now.
fn build(change: &FolderChange) -> Result<()> {
    let new = staged(&change.place, "new");
    fs::write_tree(&change.tree, &new)?;
    let Dropped::Only(dropped) = &change.dropped else {
        return Ok(());
    };

    // A folder comes after what is in it, so one that is read-only is filled before it gets its mode.
    for entry in WalkDir::new(&change.place)
        .min_depth(1)
        .contents_first(true)
    {
        let entry = entry.map_err(|error| Error::new(Code::Todo, error.to_string()))?;
        let inside = entry
            .path()
            .strip_prefix(&change.place)
            .unwrap_or(entry.path());
        let to = new.join(inside);
        if !dropped.contains(inside) {
            carry(&entry, &to)?;
        }
        let is_alike = if entry.file_type().is_dir() {
            to.is_dir()
        } else {
            entry.file_type().is_file() && to.is_file()
        };
        if is_alike && (entry.file_type().is_dir() || dropped.contains(inside)) {
            keep_mode(change, &entry, &to)?;
        }
    }
    Ok(())
}

fn carry(entry: &DirEntry, to: &Path) -> Result<()> {
    if entry.file_type().is_dir() {
        return Ok(fs_err::create_dir_all(to)?);
    }
    if to.exists() {
        bail!(Code::Todo, "`{}` appeared while the command was at work, so it changed nothing", entry.path().display(); "run it again");
    }
    fs_err::create_dir_all(to.parent().unwrap_or(to))?;
    // A second name for the same file, so that it is never absent and an open editor loses nothing.
    Ok(fs_err::hard_link(entry.path(), to).or_else(|_| backup::copy(entry.path(), to))?)
}

/// Gives `to` the mode of the entry that it succeeds, but for an executable bit that the package changes.
fn keep_mode(change: &FolderChange, old: &DirEntry, to: &Path) -> Result<()> {
    let mut permissions = fs_err::metadata(old.path())?.permissions();
    let path = RelPath::between(&change.place, old.path()).unwrap_or_default();
    if change.no_longer_executable.contains(&path) {
        permissions = with_executable_bit(permissions, false);
    } else if change
        .tree
        .get(path.as_str())
        .is_some_and(|file| file.executable)
    {
        permissions = with_executable_bit(permissions, true);
    }
    if fs_err::metadata(to)?.permissions() != permissions {
        fs_err::set_permissions(to, permissions)?;
    }
    Ok(())
}

/// Whoever may read the file may execute it, or nobody may.
#[cfg(unix)]
fn with_executable_bit(permissions: Permissions, executable: bool) -> Permissions {
    use std::os::unix::fs::PermissionsExt;

    let mode = permissions.mode();
    match (executable, mode & 0o100 != 0) {
        (true, true) => permissions,
        (true, false) => Permissions::from_mode(mode | ((mode & 0o444) >> 2)),
        (false, _) => Permissions::from_mode(mode & !0o111),
    }
}

#[cfg(not(unix))]
fn with_executable_bit(permissions: Permissions, _executable: bool) -> Permissions {
    permissions
}

fn swap(change: &FolderChange) -> Result<()> {
    let place = &change.place;
    let new = staged(place, "new");
    let is_carried_on = matches!(change.dropped, Dropped::Only(_)) && new.exists();
    let mode = if is_carried_on {
        Some(fs_err::metadata(place)?.permissions())
    } else {
        None
    };
    if let Some(mode) = &mode {
        fs_err::set_permissions(&new, mode.clone())?;
        make_writable(&new)?;
    }

    if place.exists() || place.is_symlink() {
        let aside = staged(place, if new.exists() { "old" } else { "gone" });
        fs_err::create_dir_all(aside.parent().unwrap_or(&aside))?;
        // UpgradePolicy a folder changes its `..`, which takes leave to write in it.
        make_writable(place)?;
        fs_err::rename(place, aside)?;
    }
    if new.exists() {
        fs_err::rename(new, place)?;
    }
    if let Some(mode) = mode.filter(Permissions::readonly) {
        fs_err::set_permissions(place, mode)?;
    }
    Ok(())
}

/// Puts back any folder whose successor never arrived, and deletes the rest of the stage.
fn clear(stage: &Path) -> Result<()> {
    // skillpm makes no links here, and following one would move what is not its own.
    if stage.is_symlink() {
        return Ok(fs_err::remove_file(stage)?);
    }
    let old = stage.join("old");
    if !old.is_symlink() {
        for entry in std::fs::read_dir(old).into_iter().flatten().flatten() {
            let place = stage.with_file_name(entry.file_name());
            if !place.exists() && !place.is_symlink() {
                fs_err::rename(entry.path(), place)?;
            }
        }
    }
    remove_dir(stage)
}

/// Repairs whatever a killed command left. The caller holds the scope's lock.
pub(crate) fn recover(project: &Project) -> Result<()> {
    for area in Area::all().filter(|area| links::require_own_area(project, *area).is_ok()) {
        let folder = project.area(area);
        for entry in std::fs::read_dir(&folder).into_iter().flatten().flatten() {
            if is_staged(&entry.path()) {
                fs_err::remove_file(entry.path())?;
            } else if entry.file_name() == STAGE {
                clear(&entry.path())?;
                remove_if_empty(&folder, project);
            }
        }
    }
    Ok(())
}

/// Removes `folder` if it is one that skillpm installs in and is empty, and then the client's folder
/// around it if that is.
pub(super) fn remove_if_empty(folder: &Path, project: &Project) {
    let is_area = Area::all().any(|area| project.area(area) == folder);
    if !is_area && block::rules_path(project).parent() != Some(folder) {
        return;
    }
    for folder in folder.ancestors().take(2) {
        if folder == project.root || folder == project.settings.home {
            break;
        }
        drop(std::fs::remove_dir(folder));
    }
}
