//! Replacing whole folders by renames, in an order that a kill at any point cannot spoil.
//!
//! Beside the folders is a stage, too deep for any client to load from. `new/` holds what is being
//! built. `old/` holds a folder for the instant between its leaving and its successor's arrival, and is
//! put back if that never came. `gone/` holds what is only waiting to be deleted.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use rayon::prelude::*;

use super::folder::FolderChange;
use crate::base::atomic::{is_staged, remove_folder};
use crate::base::diagnostic::Result;
use crate::base::path::resolved;
use crate::host::Area;
use crate::project::Project;
use crate::record;

const STAGE: &str = ".skillpm-stage";

struct Move<'a> {
    change: &'a FolderChange,
    /// Where the folder really is.
    place: PathBuf,
    stage: PathBuf,
}

impl<'a> Move<'a> {
    fn new(change: &'a FolderChange) -> Self {
        // The user's link to an installed folder is written through. One to anything else is replaced.
        let is_ours = change.place.join(record::FILE).exists();
        let place = if is_ours { resolved(&change.place) } else { change.place.clone() };
        Self { change, stage: place.with_file_name(STAGE), place }
    }

    fn staged(&self, part: &str) -> PathBuf {
        self.stage.join(part).join(self.place.file_name().unwrap_or_default())
    }

    fn has_successor(&self) -> bool {
        !self.change.tree.is_empty() || !self.change.carried.is_empty()
    }

    fn build(&self) -> Result<()> {
        let new = self.staged("new");
        self.change.tree.write(&new)?;
        for inside in &self.change.carried {
            let (from, to) = (self.place.join(inside), new.join(inside));
            if from.is_dir() && !from.is_symlink() {
                fs_err::create_dir_all(to)?;
                continue;
            }
            fs_err::create_dir_all(to.parent().unwrap_or(&new))?;
            // A second name for the same file, so that it is never absent and an open editor loses nothing.
            fs_err::hard_link(&from, &to).or_else(|_| super::backup::copy(&from, &to))?;
        }
        Ok(())
    }

    fn swap(&self) -> Result<()> {
        if self.place.exists() || self.place.is_symlink() {
            let aside = self.staged(if self.has_successor() { "old" } else { "gone" });
            fs_err::create_dir_all(aside.parent().unwrap_or(&self.stage))?;
            fs_err::rename(&self.place, aside)?;
        }
        if self.has_successor() {
            fs_err::rename(self.staged("new"), &self.place)?;
        } else if self.change.place.is_symlink() {
            fs_err::remove_file(&self.change.place)?;
        }
        Ok(())
    }
}

pub(super) fn replace_folders(changes: &[FolderChange]) -> Result<()> {
    let moves: Vec<_> = changes.iter().map(Move::new).collect();
    let moved =
        moves.par_iter().try_for_each(Move::build).and_then(|()| moves.iter().try_for_each(Move::swap));
    let cleared = moves
        .iter()
        .map(|it| &it.stage)
        .collect::<BTreeSet<_>>()
        .into_iter()
        .try_for_each(|stage| clear(stage));
    moved.and(cleared)
}

/// Puts back any folder whose successor never arrived, and deletes the rest of the stage.
fn clear(stage: &Path) -> Result<()> {
    for old in std::fs::read_dir(stage.join("old")).into_iter().flatten().flatten() {
        let place = stage.with_file_name(old.file_name());
        if !place.exists() && !place.is_symlink() {
            fs_err::rename(old.path(), place)?;
        }
    }
    remove_folder(stage)
}

/// Mends whatever a killed command left. The caller holds the scope's lock.
pub(crate) fn recover(project: &Project) -> Result<()> {
    let files = Area::all().flat_map(|area| std::fs::read_dir(project.area(area))).flatten().flatten();
    files.map(|file| file.path()).filter(|path| is_staged(path)).try_for_each(fs_err::remove_file)?;
    for area in [Area::Plugins, Area::Skills].map(|area| project.area(area)) {
        let links = std::fs::read_dir(&area)
            .into_iter()
            .flatten()
            .flatten()
            .filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_symlink()));
        let stages = links.map(|link| resolved(&link.path()).with_file_name(STAGE)).chain([area.join(STAGE)]);
        for stage in stages.filter(|stage| stage.is_dir() && !stage.is_symlink()).collect::<Vec<_>>() {
            clear(&stage)?;
            remove_if_empty(&area, project);
        }
    }
    Ok(())
}

/// Removes `area` if it is empty, and then the client's folder around it if that is.
pub(super) fn remove_if_empty(area: &Path, project: &Project) {
    let is_ours_to_remove = |folder: &&Path| *folder != project.root && *folder != project.settings.home;
    let is_plain = Area::all().any(|known| project.area(known) == area);
    for folder in area.ancestors().take(2).take_while(is_ours_to_remove).filter(|_| is_plain) {
        drop(std::fs::remove_dir(folder));
    }
}
