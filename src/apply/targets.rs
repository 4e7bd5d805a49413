//! The paths that a survey must look at: those that are wanted, and those that may be left over.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use super::links;
use super::overwrite_guard::OverwriteGuard;
use crate::base::code::Code;
use crate::base::diagnostic::{Result, bail};
use crate::base::tree::Tree;
use crate::formats::install_record::{self, InstallRecord};
use crate::host::{Area, HostOutput};
use crate::project::Project;
use crate::sys::atomic;
use crate::sys::fs::{self, canonicalize_lenient};

/// Each path with what it should hold, or with `None` if it is there and is not wanted.
///
/// Two areas are one directory when a user has linked them, so the paths are real ones.
#[derive(Default)]
pub(super) struct Targets {
    pub(super) folders: BTreeMap<PathBuf, Option<Tree>>,
    pub(super) files: BTreeMap<PathBuf, Option<String>>,
    /// The wanted copies of the project's own definitions that are not on disk.
    pub(super) absent_own_copies: BTreeSet<PathBuf>,
}

impl Targets {
    /// Places `output` in the scope's areas.
    ///
    /// An area that may not be written is noted as a conflict.
    pub(super) fn new(
        project: &Project,
        output: &HostOutput,
        guard: &mut OverwriteGuard,
    ) -> Result<Self> {
        let area_dirs = writable_areas(project, output, guard);
        let mut targets = Self::default();
        for (area, dir) in &area_dirs {
            targets.add_present(*area, dir);
        }

        for ((area, name), tree) in &output.folders {
            let Some(area_dir) = area_dirs.get(area) else {
                continue;
            };
            let dir = area_dir.join(name);
            if output.own_copies.contains(&(*area, name.clone())) && !targets.admit_own_copy(&dir) {
                continue;
            }
            if let Some(Some(_)) = targets.folders.get(&dir) {
                bail!(
                    Code::InTheWay,
                    "two hosts need `{}`, since their skill folders are linked", project.show(&dir);
                    "install the package under another name with `--as`, or remove the link"
                );
            }
            targets.folders.insert(dir, Some(tree.clone()));
        }

        for ((area, name), text) in &output.files {
            let Some(area_dir) = area_dirs.get(area) else {
                continue;
            };
            let path = area_dir.join(name);
            if output.own_copies.contains(&(*area, name.clone())) && !targets.admit_own_copy(&path)
            {
                continue;
            }
            let marked = install_record::mark(name, text);
            targets.files.insert(path, Some(marked));
        }
        Ok(targets)
    }

    /// Returns whether a copy of one of the project's own definitions may be at `path`. It may not
    /// where the user keeps a version of their own.
    fn admit_own_copy(&mut self, path: &Path) -> bool {
        // Copilot reads an agent under either name.
        if path.is_symlink() || path.with_extension("agent.md").exists() {
            return false;
        }
        if !path.exists() {
            self.absent_own_copies.insert(path.to_owned());
            return true;
        }
        if path.is_file() {
            return std::fs::read(path).is_ok_and(|bytes| install_record::is_marked(&bytes));
        }
        path.join(install_record::FILE).exists()
    }

    /// Returns whether any of the directories was installed by a release that writes what this one does.
    pub(super) fn has_current_record(&self) -> bool {
        self.folders.keys().any(|dir| {
            let bytes = std::fs::read(dir.join(install_record::FILE)).unwrap_or_default();
            let record = InstallRecord::parse(&bytes, &install_record::FILE);
            record.is_ok_and(|record| !record.is_of_earlier_release())
        })
    }

    /// Returns the paths that should hold something.
    pub(super) fn wanted_paths(&self) -> impl Iterator<Item = &PathBuf> {
        wanted_keys(&self.folders).chain(wanted_keys(&self.files))
    }

    /// Returns whether any of the directories has an install record now.
    pub(super) fn has_installed_folders(&self) -> bool {
        let mut dirs = self.folders.keys();
        dirs.any(|dir| dir.join(install_record::FILE).exists())
    }

    /// Adds what is in `area_dir` now and could be skillpm's, as not wanted.
    fn add_present(&mut self, area: Area, area_dir: &Path) {
        for path in fs::children(area_dir) {
            match area {
                Area::Agents(_) => {
                    if path.is_file() && !atomic::is_staged(&path) {
                        self.files.insert(path, None);
                    }
                }
                Area::Plugins | Area::Skills | Area::Rules => {
                    if path.join(install_record::FILE).exists() {
                        self.folders.insert(path, None);
                    }
                }
            }
        }
    }
}

/// Returns the real directory of each area that exists or is needed, and that the scope may write to.
fn writable_areas(
    project: &Project,
    output: &HostOutput,
    guard: &mut OverwriteGuard,
) -> BTreeMap<Area, PathBuf> {
    let mut dirs = BTreeMap::new();
    for area in Area::all() {
        let dir = project.area(area);
        let is_needed = uses_area(output, area);
        if !is_needed && !dir.exists() {
            continue;
        }

        match links::require_own_area(project, area) {
            Ok(()) => {
                dirs.insert(area, canonicalize_lenient(&dir));
            }
            Err(error) if is_needed => guard.notes.add_conflicts(&error),
            Err(_) => {}
        }
    }
    dirs
}

fn uses_area(output: &HostOutput, area: Area) -> bool {
    let mut keys = output.folders.keys().chain(output.files.keys());
    keys.any(|(used, _name)| *used == area)
}

fn wanted_keys<T>(map: &BTreeMap<PathBuf, Option<T>>) -> impl Iterator<Item = &PathBuf> {
    map.iter()
        .filter(|(_, content)| content.is_some())
        .map(|(path, _)| path)
}
