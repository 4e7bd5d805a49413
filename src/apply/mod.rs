//! Making the disk match what the hosts need, replacing only what skillpm wrote and nobody has changed.
//!
//! [`Changes::survey`] only reads. [`Changes::commit`] stages every folder before it moves any, so a
//! full disk changes nothing and a kill at any point is repaired by the same command.

mod backup;
mod block;
mod change;
mod file;
mod folder;
mod gate;
mod ignored;
mod links;
mod owner;
mod stage;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

pub(crate) use self::block::rules_path;
pub(crate) use self::change::{Cause, PathChange, Verb};
use self::change::{FileChange, FolderChange};
pub(crate) use self::gate::Permission;
use self::gate::{Gate, Obstacles};
pub(crate) use self::ignored::is_ignored;
pub(crate) use self::links::require_inside;
use self::owner::Owners;
pub(crate) use self::owner::{FileOwner, LocalSources, owner_of_file};
pub(crate) use self::stage::recover;
use crate::base::code::Code;
use crate::base::diagnostic::{Diagnostic, Result, bail};
use crate::base::tree::Tree;
use crate::formats::install_record;
use crate::host::{Area, HostOutput};
use crate::project::Project;
use crate::sys::atomic;
use crate::sys::fs::canonicalize_lenient;
use crate::sys::parallel;

/// All that must change on disk for a scope to hold what its hosts need.
pub(crate) struct Changes {
    folders: Vec<FolderChange>,
    files: Vec<FileChange>,
    backups: Vec<PathBuf>,
    /// What this scope will have in folders that it shares with others.
    shared: BTreeSet<PathBuf>,
    /// Whether any folder that skillpm installed is on disk now.
    pub(crate) has_installed_folders: bool,
    /// Whether a package leaves, whose folder a killed command may have removed already.
    pub(crate) is_removal: bool,
    /// What is in the way. Nothing may be committed while there is any.
    pub(crate) conflicts: Vec<Diagnostic>,
    /// Hand edits that nothing needs to replace, and which therefore stay.
    pub(crate) edits: Vec<Diagnostic>,
    pub(crate) warnings: Vec<Diagnostic>,
}

/// What a survey holds the disk against.
pub(crate) struct Wanted<'a> {
    pub(crate) output: &'a HostOutput,
    /// The text of CLAUDE.md, if the command has itself edited that.
    pub(crate) instructions: Option<&'a str>,
    pub(crate) sources: &'a LocalSources,
    /// The names of the packages in the lock before this change.
    pub(crate) locked_before: BTreeSet<String>,
}

/// Each path that is wanted or may be left over, with what it should hold. Two areas are one folder when
/// a user has linked them, so the paths are real ones.
#[derive(Default)]
struct Targets {
    folders: BTreeMap<PathBuf, Option<Tree>>,
    files: BTreeMap<PathBuf, Option<String>>,
}

impl Changes {
    /// Compares the disk with what is `wanted`.
    pub(crate) fn survey(
        project: &Project,
        wanted: &Wanted,
        permission: &Permission,
    ) -> Result<Self> {
        let mut gate = Gate::new(project, permission);
        let mut targets = Targets::of(project, wanted.output, &mut gate)?;
        ignored::keep_in_git(project, &mut targets.folders);
        let owners = Owners::new(project, wanted.sources, &wanted.locked_before);

        let surveyed = parallel::map(&Vec::from_iter(&targets.folders), |(place, tree)| {
            let mut gate = Gate::new(project, permission);
            let change = folder::survey(place, tree.as_ref(), &owners, &mut gate);
            (change, gate.obstacles)
        });
        let mut folders = Vec::new();
        for (change, obstacles) in surveyed {
            folders.extend(change?);
            gate.obstacles.append(obstacles);
        }

        let mut files = Vec::new();
        for (path, text) in &targets.files {
            files.extend(file::survey(path, text.as_deref(), &owners, &mut gate)?);
        }
        files.extend(block::survey(
            project,
            wanted.output.block.as_deref(),
            wanted.instructions,
            &mut gate,
        )?);

        let Obstacles {
            backups,
            conflicts,
            edits,
            warnings,
        } = gate.obstacles;
        Ok(Self {
            shared: targets
                .wanted()
                .filter(|path| owners.is_shared(path))
                .cloned()
                .collect(),
            has_installed_folders: targets
                .folders
                .keys()
                .any(|place| place.join(install_record::FILE).exists()),
            is_removal: false,
            conflicts: Diagnostic::distinct(conflicts),
            folders,
            files,
            backups,
            edits,
            warnings,
        })
    }

    /// Leaves alone a generated file that is about to become the user's.
    pub(crate) fn spare(&mut self, path: &Path) {
        let path = canonicalize_lenient(path);
        self.files.retain(|change| change.path != path);
    }

    /// Each path that would change.
    pub(crate) fn summary(&self) -> Vec<PathChange<'_>> {
        let folders = self.folders.iter().map(FolderChange::summary);
        folders
            .chain(self.files.iter().map(FileChange::summary))
            .collect()
    }

    /// Makes the changes. Returns the folder of backups, if any were made.
    pub(crate) fn commit(&self, project: &Project) -> Result<Option<PathBuf>> {
        let backups = backup::keep(&self.backups, project)?;
        stage::replace_folders(&self.folders)?;
        for change in &self.files {
            if change.replaces_link {
                fs_err::remove_file(&change.path)?;
            }
            match &change.text {
                Some(text) => atomic::replace(&change.path, text.as_bytes())?,
                None => fs_err::remove_file(&change.path)?,
            }
        }
        owner::remember_shared(project, &self.shared)?;

        // Folders go only if this very change emptied them: an empty one that the user made is theirs.
        for change in self.summary().iter().filter(|change| !change.path.exists()) {
            stage::remove_if_empty(change.path.parent().unwrap_or(change.path), project);
        }
        if self.is_removal {
            for area in [Area::Plugins, Area::Skills] {
                stage::remove_if_empty(&project.area(area), project);
            }
        }
        Ok(backups)
    }
}

impl Targets {
    fn of(project: &Project, output: &HostOutput, gate: &mut Gate) -> Result<Self> {
        let mut targets = Self::default();
        let mut usable = BTreeMap::new();
        for area in Area::all() {
            let is_wanted = output
                .folders
                .keys()
                .chain(output.files.keys())
                .any(|(wanted, _)| *wanted == area);
            match links::require_own_area(project, area) {
                Ok(()) => drop(usable.insert(area, canonicalize_lenient(&project.area(area)))),
                Err(error) if is_wanted => gate
                    .obstacles
                    .conflicts
                    .extend_from_slice(error.diagnostics()),
                Err(_) => {}
            }
        }
        for (area, folder) in &usable {
            targets.add_present(*area, folder);
        }

        for ((area, name), tree) in &output.folders {
            let Some(place) = usable.get(area).map(|folder| folder.join(name)) else {
                continue;
            };
            if let Some(Some(_)) = targets.folders.insert(place.clone(), Some(tree.clone())) {
                bail!(Code::Todo,
                    "two hosts need `{}`, since their skill folders are linked", project.show(&place);
                    "install the package under another name with `--as`, or remove the link"
                );
            }
        }
        for ((area, name), text) in &output.files {
            if let Some(folder) = usable.get(area) {
                targets
                    .files
                    .insert(folder.join(name), Some(install_record::mark(name, text)));
            }
        }
        Ok(targets)
    }

    /// Adds what is in `folder` now and could be skillpm's, as not wanted.
    fn add_present(&mut self, area: Area, folder: &Path) {
        for entry in std::fs::read_dir(folder).into_iter().flatten().flatten() {
            let path = entry.path();
            match area {
                Area::Agents(_) if path.is_file() && !atomic::is_staged(&path) => {
                    self.files.insert(path, None);
                }
                Area::Plugins | Area::Skills if path.join(install_record::FILE).exists() => {
                    self.folders.insert(path, None);
                }
                Area::Agents(_) | Area::Plugins | Area::Skills => {}
            }
        }
    }

    fn wanted(&self) -> impl Iterator<Item = &PathBuf> {
        let folders = self
            .folders
            .iter()
            .filter(|(_, tree)| tree.is_some())
            .map(|(place, _)| place);
        let files = self
            .files
            .iter()
            .filter(|(_, text)| text.is_some())
            .map(|(path, _)| path);
        folders.chain(files)
    }
}
