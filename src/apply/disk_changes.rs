//! All that must change on disk in one scope: finding it, and then doing it.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use jiff::Timestamp;

use super::change::{Cause, PathChange, PlannedFile, PlannedFolder};
use super::folder_links::LinkChanges;
use super::overwrite_guard::{Overwrite, OverwriteGuard};
use super::owner::{self, LocalSources, Owners};
use super::targets::Targets;
use super::vendoring::{self, Unvendored};
use super::{backup, block, copilot_settings, file, folder, formatters, ignored, stage};
use crate::base::diagnostic::{Diagnostic, Result};
use crate::base::name::Scope;
use crate::formats::manifest::ProjectTable;
use crate::host::{Area, HostOutput};
use crate::project::Project;
use crate::sys::fs::canonicalize_lenient;
use crate::sys::git::CheckIgnore;
use crate::sys::parallel;

/// What a survey compares the disk with.
pub(crate) struct WantedState<'a> {
    pub(crate) output: &'a HostOutput,
    /// The manifest's `[project]`, which says what git is to hold and which folders get links.
    pub(crate) table: &'a ProjectTable,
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
    links: LinkChanges,
    unvendored: Unvendored,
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
    pub(crate) hand_edits: Vec<Diagnostic>,
    pub(crate) warnings: Vec<Diagnostic>,
}

impl DiskChanges {
    /// Compares the disk with what is `wanted`. It writes nothing.
    ///
    /// `ignore_check` is what [`start_ignore_check`](super::start_ignore_check) returned.
    pub(crate) fn survey(
        project: &Project,
        wanted: &WantedState,
        overwrite: &Overwrite,
        ignore_check: Option<CheckIgnore>,
    ) -> Result<Self> {
        let mut guard = OverwriteGuard::new(project, overwrite);
        let mut targets = Targets::new(project, wanted.output, &mut guard)?;
        let owners = Owners::new(project, wanted.sources, &wanted.locked_before);

        let mut links = LinkChanges::default();
        let mut unvendored = Unvendored::default();
        let mut gitignore = None;
        if project.scope == Scope::Project {
            links = LinkChanges::survey(&wanted.table.folders, wanted.output, &mut guard)?;
            if wanted.table.vendor == Some(false) {
                unvendored.installed = targets.wanted_paths().cloned().collect();
                unvendored.links.clone_from(&links.paths);
            }
            gitignore = unvendored.survey(project)?;
        }
        if let Some(check) = ignore_check
            && unvendored.installed.is_empty()
        {
            ignored::add_gitignores(project, check, &mut targets.folders, gitignore.as_ref());
        }
        // A block that changes and is to have no rules is being removed.
        if gitignore.is_some()
            && unvendored.installed.is_empty()
            && targets.wanted_paths().next().is_some()
        {
            guard.notes.warnings.push(vendoring::no_longer_ignored());
        }
        guard
            .notes
            .warnings
            .extend(unvendored.still_tracked(project, &owners));

        let mut folders = survey_folders(&targets, &owners, &mut guard)?;
        let mut files = Vec::from_iter(gitignore);
        for (path, text) in &targets.files {
            files.extend(file::survey(path, text.as_deref(), &owners, &mut guard)?);
        }
        let override_map = wanted.output.block.as_deref();
        files.extend(block::survey(
            project,
            override_map,
            wanted.instructions,
            &mut guard,
        )?);

        let plugins = &wanted.output.copilot_plugins;
        files.extend(copilot_settings::survey(plugins, &mut guard)?);
        blame_earlier_release(&targets, &mut folders, &mut files);

        let installed = targets.folders.keys().chain(targets.wanted_paths());
        formatters::add_hints(project, installed, &mut guard.notes);

        let shared = targets.wanted_paths().filter(|path| owners.is_shared(path));
        Ok(Self {
            folders,
            files,
            links,
            unvendored,
            backups: guard.notes.backups,
            shared: shared.cloned().collect(),
            has_installed_folders: targets.has_installed_folders(),
            is_removal: false,
            conflicts: Diagnostic::distinct(guard.notes.conflicts),
            hand_edits: guard.notes.hand_edits,
            warnings: guard.notes.warnings,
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
        folders.chain(files).chain(self.links.summary()).collect()
    }

    /// Returns whether `path` is one that `vendor = false` keeps out of git.
    pub(crate) fn is_unvendored(&self, path: &Path) -> bool {
        self.unvendored.paths().any(|ignored| ignored == path)
    }

    /// Makes the changes. If it made backups, it returns their directory, which is dated `now`.
    pub(crate) fn commit(&self, project: &Project, now: Timestamp) -> Result<Option<PathBuf>> {
        let backup_dir = backup::save(&self.backups, project, now)?;
        stage::replace_folders(&self.folders)?;
        for change in &self.files {
            change.commit()?;
        }
        self.links.commit()?;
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

/// Surveys the directories at once, each with a guard of its own, whose notes `guard`
/// then takes over.
fn survey_folders(
    targets: &Targets,
    owners: &Owners,
    guard: &mut OverwriteGuard,
) -> Result<Vec<PlannedFolder>> {
    let folders: Vec<_> = targets.folders.iter().collect();
    let surveyed = parallel::map(&folders, |(dir, tree)| {
        let mut own_guard = guard.fork();
        let change = folder::survey(dir, tree.as_ref(), owners, &mut own_guard);
        (change, own_guard.notes)
    });

    let mut changes = Vec::new();
    for (change, notes) in surveyed {
        changes.extend(change?);
        guard.notes.append(notes);
    }
    Ok(changes)
}

/// Puts the absence of copies of the project's own definitions down to skillpm 0.1, which wrote
/// none, unless a later release has installed here.
fn blame_earlier_release(
    targets: &Targets,
    folders: &mut [PlannedFolder],
    files: &mut [PlannedFile],
) {
    if targets.absent_own_copies.is_empty() || targets.has_current_record() {
        return;
    }
    for folder in folders {
        if targets.absent_own_copies.contains(&folder.dir) {
            folder.cause = Cause::EarlierRelease;
        }
    }
    for file in files {
        if targets.absent_own_copies.contains(&file.path) {
            file.cause = Cause::EarlierRelease;
        }
    }
}
