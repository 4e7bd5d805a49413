//! What a command that changes a scope tells its user.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use semver::Version;
use serde::Serialize;

use super::approval::PendingApproval;
use super::difference::{ChangeAction, PackageChange};
use super::edits::{NewFile, ReportedEdit};
use super::render::ScopeFile;
use super::saved_edit_files::SavedEditFiles;
use crate::apply::{DiskChanges, Verb};
use crate::base::diagnostic::Diagnostic;
use crate::base::name::PackageName;
use crate::project::Project;

/// What a command did to a scope, or would do. It is the JSON of every such command.
#[derive(Default, Serialize)]
pub(crate) struct SyncReport {
    pub(crate) dry_run: bool,
    pub(crate) packages: Vec<PackageChange>,
    pub(crate) files: Vec<ReportedPath>,
    pub(crate) diagnostics: Vec<Diagnostic>,
    /// The conflicts of saved edits, each of which stops the change.
    #[serde(skip)]
    pub(crate) edit_conflicts: Vec<Diagnostic>,
    /// The edits to the scope other than of its dependencies.
    #[serde(skip)]
    pub(crate) edits: Vec<ReportedEdit>,
    /// What a yes approves.
    #[serde(skip)]
    pub(crate) approvals: Vec<PendingApproval>,
    /// How many packages the scope has afterwards.
    #[serde(skip)]
    pub(crate) total: usize,
    /// The versions that are higher than the manifest allows.
    #[serde(skip)]
    pub(crate) newer: BTreeMap<PackageName, Version>,
    /// The directory in which the commit kept what it replaced, if it had to.
    #[serde(skip)]
    pub(crate) backups: Option<PathBuf>,
}

impl SyncReport {
    /// Returns whether packages are removed, and none is added or updated.
    pub(crate) fn is_removal(&self) -> bool {
        let mut actions = self.packages.iter().map(|change| change.action);
        !self.packages.is_empty() && actions.all(|action| action == ChangeAction::Remove)
    }

    /// Returns the changes that cannot be made without a yes.
    pub(crate) fn needing_consent(&self) -> impl Iterator<Item = &PackageChange> {
        self.packages.iter().filter(|change| change.needs_consent)
    }
}

/// A file or a directory that changes.
#[derive(Serialize)]
pub(crate) struct ReportedPath {
    pub(crate) action: Verb,
    /// The path as messages show it.
    pub(crate) path: String,
}

impl ReportedPath {
    fn new(action: Verb, path: &Path, project: &Project) -> Self {
        Self {
            action,
            path: project.show(path),
        }
    }
}

/// Returns every path that a commit changes, in the order in which it does.
pub(super) fn changed_paths(
    project: &Project,
    new_files: &BTreeMap<PathBuf, NewFile>,
    saved_edit_files: &SavedEditFiles,
    disk: &DiskChanges,
    scope_files: &[ScopeFile],
) -> Vec<ReportedPath> {
    let mut paths = Vec::new();
    for path in new_files.keys() {
        paths.push(ReportedPath::new(Verb::Create, path, project));
    }
    for ScopeFile { path, .. } in &saved_edit_files.written {
        paths.push(ReportedPath::new(Verb::of_writing(path), path, project));
    }
    for change in disk.summary() {
        paths.push(ReportedPath::new(change.verb, change.path, project));
    }
    for ScopeFile { path, .. } in scope_files {
        paths.push(ReportedPath::new(Verb::of_writing(path), path, project));
    }
    for path in &saved_edit_files.deleted {
        paths.push(ReportedPath::new(Verb::Delete, path, project));
    }
    paths
}
