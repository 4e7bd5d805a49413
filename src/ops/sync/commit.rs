//! A planned change, and making it.

use std::collections::BTreeMap;
use std::path::PathBuf;

use super::approval::Consent;
use super::edits::NewFile;
use super::notes::BindingNotes;
use super::render::ScopeFile;
use super::report::SyncReport;
use super::saved_edit_files::SavedEditFiles;
use super::stamp::PendingStamp;
use super::transaction::Transaction;
use crate::apply::DiskChanges;
use crate::base::code::Code;
use crate::base::diagnostic::{Diagnostic, Error, Result, bail};
use crate::link::Linked;
use crate::project::Project;
use crate::sys::atomic;

/// A change to a scope that is settled, and not yet made. The scope stays locked meanwhile.
pub(crate) struct SyncPlan<'a> {
    pub(crate) report: SyncReport,
    /// The scope alone, linked as it will be.
    pub(in crate::ops) linked: Linked,
    /// What changes among the installed files.
    pub(in crate::ops) disk: DiskChanges,
    /// What the reviews refuse. Only a dry run comes this far with any.
    pub(super) refusals: Vec<Diagnostic>,
    pub(super) new_files: BTreeMap<PathBuf, NewFile>,
    pub(super) saved_edit_files: SavedEditFiles,
    pub(super) scope_files: Vec<ScopeFile>,
    /// What is said of bindings only by the sync that changes them.
    pub(super) binding_changes: Vec<Diagnostic>,
    pub(super) notes: BindingNotes,
    pub(super) stamp: Option<PendingStamp>,
    pub(super) transaction: Transaction<'a>,
}

impl SyncPlan<'_> {
    /// Returns the scope that it changes.
    pub(crate) fn project(&self) -> &Project {
        self.transaction.project
    }

    /// Fails if a file that skillpm may not replace is in the way, or a saved edit conflicts.
    pub(crate) fn require_no_conflicts(&self) -> Result<()> {
        Error::all([&self.report.edit_conflicts[..], &self.disk.conflicts].concat())
    }

    /// Fails if the reviews would stop the change that this dry run shows.
    pub(crate) fn require_reviewed(&self) -> Result<()> {
        Error::all(self.refusals.clone())
    }

    /// Makes the change, and returns its report. It fails if it needs a yes and has none.
    ///
    /// The manifest is written after the installed files and the lock, so that after a kill the same
    /// command still has its work to do.
    pub(crate) fn commit(mut self, consent: Consent) -> Result<SyncReport> {
        let project = self.transaction.project;
        self.require_no_conflicts()?;
        if consent == Consent::NotGiven
            && let Some(change) = self.report.needing_consent().next()
        {
            bail!(
                Code::NeedsConsent,
                "the change to `{}` needs your approval", change.name;
                "run `skillpm install{}`", project.flag()
            );
        }
        // A fetch or a question may have taken long, and the plan knows of no edit made meanwhile.
        self.transaction.require_unchanged()?;

        for (path, file) in self.new_files {
            atomic::replace_with_mode(&path, &file.bytes, file.mode)?;
        }
        self.saved_edit_files.write()?;
        self.report.backups = self.disk.commit(project, jiff::Timestamp::now())?;
        for approval in &self.report.approvals {
            approval.record(consent, &project.settings)?;
        }
        for file in &self.scope_files {
            atomic::replace(&file.path, file.text.as_bytes())?;
        }
        self.saved_edit_files.delete(project)?;

        self.notes.record(project);
        if let Some(stamp) = self.stamp
            && project.lock_path().exists()
        {
            stamp.write(project, &self.linked);
        }
        Ok(self.report)
    }
}
