//! Replacing whole directories by renames, in an order that a kill at any point cannot spoil.
//!
//! Beside the directories is a stage, too deep for any client to load from. See [`StagePart`].

use std::collections::BTreeSet;
use std::fs::Permissions;
use std::path::{Path, PathBuf};

use walkdir::{DirEntry, WalkDir};

use super::change::{Dropped, PlannedFolder};
use super::links;
use crate::base::code::Code;
use crate::base::diagnostic::{Result, bail};
use crate::base::path::RelPath;
use crate::formats::copilot_settings;
use crate::host::Area;
use crate::project::Project;
use crate::sys::{atomic, fs, parallel};

const STAGE: &str = ".skillpm-stage";

/// A subdirectory of the stage.
#[derive(Clone, Copy, strum::AsRefStr)]
#[strum(serialize_all = "lowercase")]
enum StagePart {
    /// Holds what is being built.
    New,
    /// Holds a directory for the instant between its leaving and its successor's arrival. It is put
    /// back if that never came.
    Old,
    /// Holds what is only waiting to be deleted.
    Gone,
}

impl StagePart {
    /// Returns where `dir` is kept in this part of its stage.
    fn path_of(self, dir: &Path) -> PathBuf {
        let name = dir.file_name().unwrap_or_default();
        dir.with_file_name(STAGE).join(self.as_ref()).join(name)
    }
}

/// Builds every new directory, and only then puts each in its place.
pub(super) fn replace_folders(changes: &[PlannedFolder]) -> Result<()> {
    let replaced = build_and_swap(changes);
    // After a failure too, since that is what puts an old directory back.
    let cleared = clear_stages(changes);
    replaced.and(cleared)
}

fn build_and_swap(changes: &[PlannedFolder]) -> Result<()> {
    for built in parallel::map(changes, build) {
        built?;
    }
    for change in changes {
        swap(change)?;
    }
    Ok(())
}

fn clear_stages(changes: &[PlannedFolder]) -> Result<()> {
    let stages: BTreeSet<_> = changes
        .iter()
        .map(|change| change.dir.with_file_name(STAGE))
        .collect();
    for stage in stages {
        clear(&stage)?;
    }
    Ok(())
}

/// Makes the successor of a directory: skillpm's files, and all else that is in the old one now.
fn build(change: &PlannedFolder) -> Result<()> {
    let new_dir = StagePart::New.path_of(&change.dir);
    fs::write_tree(&change.tree, &new_dir)?;
    let Dropped::Only(dropped) = &change.dropped else {
        return Ok(());
    };

    // A directory comes after what is in it, so a read-only one is filled before it gets its mode.
    for old in WalkDir::new(&change.dir).min_depth(1).contents_first(true) {
        let old = old.map_err(fs::walk_error)?;
        let relative = old.path().strip_prefix(&change.dir).unwrap_or(old.path());
        let new = new_dir.join(relative);
        let is_dropped = dropped.contains(relative);
        if !is_dropped {
            carry_over(&old, &new)?;
        }

        // A file that is carried over has its mode already.
        let is_remade_dir = old.file_type().is_dir() && new.is_dir();
        let is_rewritten_file = is_dropped && old.file_type().is_file() && new.is_file();
        if is_remade_dir || is_rewritten_file {
            keep_mode(change, &old, &new)?;
        }
    }
    Ok(())
}

fn carry_over(old: &DirEntry, new: &Path) -> Result<()> {
    if old.file_type().is_dir() {
        return Ok(fs_err::create_dir_all(new)?);
    }
    if new.exists() {
        bail!(
            Code::ConcurrentChange,
            "`{}` appeared while the command was running, so it changed nothing",
            old.path().display();
            "run it again"
        );
    }

    fs_err::create_dir_all(new.parent().unwrap_or(new))?;
    // With a second name for the same file, it is never absent, and an open editor loses nothing.
    if fs_err::hard_link(old.path(), new).is_err() {
        fs::copy_file_or_link(old.path(), new)?;
    }
    Ok(())
}

/// Gives `new` the mode of `old`, but for an executable bit that the package changes.
fn keep_mode(change: &PlannedFolder, old: &DirEntry, new: &Path) -> Result<()> {
    let mut permissions = fs_err::metadata(old.path())?.permissions();
    let path = RelPath::between(&change.dir, old.path()).unwrap_or_default();
    let wanted = change.tree.get(path.as_str());
    if change.no_longer_executable.contains(&path) {
        permissions = without_executable_bits(permissions);
    } else if wanted.is_some_and(|file| file.executable) {
        permissions = with_executable_bits(permissions);
    }

    if fs_err::metadata(new)?.permissions() != permissions {
        fs_err::set_permissions(new, permissions)?;
    }
    Ok(())
}

/// Lets whoever may read the file execute it, unless its owner already can.
#[cfg(unix)]
fn with_executable_bits(permissions: Permissions) -> Permissions {
    use std::os::unix::fs::PermissionsExt;

    let mode = permissions.mode();
    if mode & 0o100 != 0 {
        return permissions;
    }
    Permissions::from_mode(mode | ((mode & 0o444) >> 2))
}

#[cfg(unix)]
fn without_executable_bits(permissions: Permissions) -> Permissions {
    use std::os::unix::fs::PermissionsExt;

    Permissions::from_mode(permissions.mode() & !0o111)
}

#[cfg(not(unix))]
fn with_executable_bits(permissions: Permissions) -> Permissions {
    permissions
}

#[cfg(not(unix))]
fn without_executable_bits(permissions: Permissions) -> Permissions {
    permissions
}

/// Moves the old directory into the stage, and its successor, if it has one, out of it.
fn swap(change: &PlannedFolder) -> Result<()> {
    let dir = &change.dir;
    let new_dir = StagePart::New.path_of(dir);
    let has_successor = new_dir.exists();

    // Moving a directory changes its `..`, so both must be writable until they have moved.
    let mut kept_mode = None;
    if has_successor && matches!(change.dropped, Dropped::Only(_)) {
        let mode = fs_err::metadata(dir)?.permissions();
        fs_err::set_permissions(&new_dir, mode.clone())?;
        atomic::make_writable(&new_dir)?;
        kept_mode = Some(mode);
    }

    if dir.exists() || dir.is_symlink() {
        let part = if has_successor {
            StagePart::Old
        } else {
            StagePart::Gone
        };
        let aside = part.path_of(dir);
        fs_err::create_dir_all(aside.parent().unwrap_or(&aside))?;
        atomic::make_writable(dir)?;
        fs_err::rename(dir, aside)?;
    }
    if has_successor {
        fs_err::rename(new_dir, dir)?;
    }

    if let Some(mode) = kept_mode
        && mode.readonly()
    {
        fs_err::set_permissions(dir, mode)?;
    }
    Ok(())
}

/// Puts back any directory whose successor never arrived, and deletes the rest of the stage.
fn clear(stage: &Path) -> Result<()> {
    // skillpm makes no links here, and following one would move what is not its own.
    if stage.is_symlink() {
        return Ok(fs_err::remove_file(stage)?);
    }

    let old_part = stage.join(StagePart::Old.as_ref());
    if !old_part.is_symlink() {
        for old in fs::children(&old_part) {
            let dir = stage.with_file_name(old.file_name().unwrap_or_default());
            if !dir.exists() && !dir.is_symlink() {
                fs_err::rename(old, dir)?;
            }
        }
    }
    atomic::remove_dir(stage)
}

/// Repairs whatever a killed command left. The caller holds the scope's lock.
pub(crate) fn recover(project: &Project) -> Result<()> {
    for area in Area::all() {
        let area_dir = project.area(area);
        if !area_dir.exists() || links::require_own_area(project, area).is_err() {
            continue;
        }
        for path in fs::children(&area_dir) {
            if atomic::is_staged(&path) {
                fs_err::remove_file(path)?;
            } else if path.ends_with(STAGE) {
                clear(&path)?;
                remove_if_empty(&area_dir, project);
            }
        }
    }
    Ok(())
}

/// Removes `dir` if skillpm installs in it and it is empty, and then the client's directory
/// around it if that is empty too.
pub(super) fn remove_if_empty(dir: &Path, project: &Project) {
    let is_area = Area::all().any(|area| project.area(area) == dir);
    let is_settings_dir = project.root.join(copilot_settings::FILE).parent() == Some(dir);
    if !is_area && !is_settings_dir {
        return;
    }

    for dir in dir.ancestors().take(2) {
        if dir == project.root || dir == project.settings.home {
            break;
        }
        // This fails for a directory that is not empty.
        drop(std::fs::remove_dir(dir));
    }
}

#[cfg(all(test, unix))]
mod tests {
    use std::os::unix::fs::PermissionsExt;

    use super::*;

    #[test]
    fn a_file_becomes_executable_only_for_those_who_may_read_it() {
        for (before, after) in [
            (0o644, 0o755),
            (0o600, 0o700),
            (0o440, 0o550),
            (0o744, 0o744),
        ] {
            let found = with_executable_bits(Permissions::from_mode(before));
            assert_eq!(found.mode(), after, "{before:o}");
        }
    }
}
