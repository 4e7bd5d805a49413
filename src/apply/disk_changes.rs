//! All that must change on disk in one scope: finding it, and then doing it.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use jiff::Timestamp;

use super::change::{PathChange, PlannedFile, PlannedFolder};
use super::gate::{Gate, Overwrite};
use super::owner::{self, LocalSources, Owners};
use super::targets::Targets;
use super::{backup, block, file, folder, ignored, stage};
use crate::base::diagnostic::{Diagnostic, Result};
use crate::host::{Area, HostOutput};
use crate::project::Project;
use crate::sys::fs::canonicalize_lenient;
use crate::sys::{atomic, parallel};

/// What a survey compares the disk with.
pub(crate) struct WantedState<'a> {
    pub(crate) output: &'a HostOutput,
    /// The text of CLAUDE.md, if the command has itself edited that.
    pub(crate) instructions: Option<&'a str>,
    pub(crate) sources: &'a LocalSources,
    /// The names of the packages in the lock before this change.
    pub(crate) locked_before: BTreeSet<String>,
}

/// All that must change on disk for a scope to hold what its hosts need.
pub(crate) struct DiskChanges {
    folders: Vec<PlannedFolder>,
    files: Vec<PlannedFile>,
    /// What is copied to the state directory before anything is replaced.
    backups: Vec<PathBuf>,
    /// What this scope will have in directories that it shares with others.
    shared: BTreeSet<PathBuf>,
    /// Whether any directory that skillpm installed is on disk now.
    pub(crate) has_installed_folders: bool,
    /// Whether a package is being removed. A killed command may have removed its directory already.
    pub(crate) is_removal: bool,
    /// What is in the way. Nothing may be committed while there is any.
    pub(crate) conflicts: Vec<Diagnostic>,
    /// Hand edits that nothing needs to replace, and which therefore stay.
    pub(crate) edits: Vec<Diagnostic>,
    pub(crate) warnings: Vec<Diagnostic>,
}

impl DiskChanges {
    /// Compares the disk with what is `wanted`. It writes nothing.
    pub(crate) fn survey(
        project: &Project,
        wanted: &WantedState,
        overwrite: &Overwrite,
    ) -> Result<Self> {
        let mut gate = Gate::new(project, overwrite);
        let mut targets = Targets::new(project, wanted.output, &mut gate)?;
        ignored::add_gitignores(project, &mut targets.folders);
        let owners = Owners::new(project, wanted.sources, &wanted.locked_before);

        let folders = survey_folders(&targets, &owners, &mut gate)?;
        let mut files = Vec::new();
        for (path, text) in &targets.files {
            files.extend(file::survey(path, text.as_deref(), &owners, &mut gate)?);
        }
        let override_map = wanted.output.block.as_deref();
        files.extend(block::survey(
            project,
            override_map,
            wanted.instructions,
            &mut gate,
        )?);

        let shared = targets.wanted_paths().filter(|path| owners.is_shared(path));
        Ok(Self {
            folders,
            files,
            backups: gate.notes.backups,
            shared: shared.cloned().collect(),
            has_installed_folders: targets.has_installed_folders(),
            is_removal: false,
            conflicts: Diagnostic::distinct(gate.notes.conflicts),
            edits: gate.notes.edits,
            warnings: gate.notes.warnings,
        })
    }

    /// Leaves alone a generated file that is about to become the user's.
    pub(crate) fn spare(&mut self, path: &Path) {
        let path = canonicalize_lenient(path);
        self.files.retain(|change| change.path != path);
    }

    /// Has the commit start by keeping a copy of `path`.
    pub(crate) fn back_up(&mut self, path: PathBuf) {
        self.backups.push(path);
    }

    /// Returns each path that would change.
    pub(crate) fn summary(&self) -> Vec<PathChange<'_>> {
        let folders = self.folders.iter().map(PlannedFolder::summary);
        let files = self.files.iter().map(PlannedFile::summary);
        folders.chain(files).collect()
    }

    /// Makes the changes. If it made backups, it returns their directory, which is dated `now`.
    pub(crate) fn commit(&self, project: &Project, now: Timestamp) -> Result<Option<PathBuf>> {
        let backup_dir = backup::save(&self.backups, project, now)?;
        stage::replace_folders(&self.folders)?;
        for change in &self.files {
            commit_file(change)?;
        }
        owner::remember_shared(project, &self.shared)?;
        self.remove_emptied_dirs(project);
        Ok(backup_dir)
    }

    /// A directory goes only if this very change emptied it: an empty one that the user made stays.
    fn remove_emptied_dirs(&self, project: &Project) {
        for change in self.summary() {
            if !change.path.exists() {
                stage::remove_if_empty(change.path.parent().unwrap_or(change.path), project);
            }
        }
        if self.is_removal {
            for area in [Area::Plugins, Area::Skills] {
                stage::remove_if_empty(&project.area(area), project);
            }
        }
    }
}

/// Surveys the directories at once, each with a gate of its own, whose notes `gate`
/// then takes over.
fn survey_folders(
    targets: &Targets,
    owners: &Owners,
    gate: &mut Gate,
) -> Result<Vec<PlannedFolder>> {
    let folders: Vec<_> = targets.folders.iter().collect();
    let surveyed = parallel::map(&folders, |(dir, tree)| {
        let mut own_gate = gate.fork();
        let change = folder::survey(dir, tree.as_ref(), owners, &mut own_gate);
        (change, own_gate.notes)
    });

    let mut changes = Vec::new();
    for (change, notes) in surveyed {
        changes.extend(change?);
        gate.notes.append(notes);
    }
    Ok(changes)
}

fn commit_file(change: &PlannedFile) -> Result<()> {
    if change.replaces_link {
        fs_err::remove_file(&change.path)?;
    }
    match &change.text {
        Some(text) => atomic::replace(&change.path, text.as_bytes()),
        None => Ok(fs_err::remove_file(&change.path)?),
    }
}
