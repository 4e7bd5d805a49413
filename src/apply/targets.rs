//! The paths that a survey must look at: those that are wanted, and those that may be left over.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::gate::Gate;
use super::links;
use crate::base::code::Code;
use crate::base::diagnostic::{Result, bail};
use crate::base::tree::Tree;
use crate::formats::install_record;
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
}

impl Targets {
    /// Places `output` in the scope's areas.
    ///
    /// An area that may not be written is noted as a conflict.
    pub(super) fn new(project: &Project, output: &HostOutput, gate: &mut Gate) -> Result<Self> {
        let area_dirs = writable_areas(project, output, gate);
        let mut targets = Self::default();
        for (area, dir) in &area_dirs {
            targets.add_present(*area, dir);
        }

        for ((area, name), tree) in &output.folders {
            let Some(area_dir) = area_dirs.get(area) else {
                continue;
            };
            let dir = area_dir.join(name);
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
            if let Some(area_dir) = area_dirs.get(area) {
                let marked = install_record::mark(name, text);
                targets.files.insert(area_dir.join(name), Some(marked));
            }
        }
        Ok(targets)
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
                Area::Plugins | Area::Skills => {
                    if path.join(install_record::FILE).exists() {
                        self.folders.insert(path, None);
                    }
                }
            }
        }
    }
}

/// Returns the real directory of each area that the scope may write to.
fn writable_areas(
    project: &Project,
    output: &HostOutput,
    gate: &mut Gate,
) -> BTreeMap<Area, PathBuf> {
    let mut dirs = BTreeMap::new();
    for area in Area::all() {
        match links::require_own_area(project, area) {
            Ok(()) => {
                dirs.insert(area, canonicalize_lenient(&project.area(area)));
            }
            Err(error) if uses_area(output, area) => gate.notes.add_conflicts(&error),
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
