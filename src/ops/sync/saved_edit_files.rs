//! What a change does to the files that hold the saved edits.

use std::path::PathBuf;

use super::edits::Edits;
use super::render::ScopeFile;
use super::transaction::Transaction;
use crate::apply;
use crate::base::diagnostic::Result;
use crate::formats::saved_edit;
use crate::project::Project;
use crate::sys::atomic;

/// The files of saved edits that a commit writes and deletes.
pub(super) struct SavedEditFiles {
    pub(super) written: Vec<ScopeFile>,
    pub(super) deleted: Vec<PathBuf>,
    used_drafts: Vec<PathBuf>,
}

impl SavedEditFiles {
    /// Compares the saved edits that `transaction` found with those that `edits` want.
    pub(super) fn new(
        transaction: &Transaction,
        edits: &Edits,
        used_drafts: Vec<PathBuf>,
    ) -> Result<Self> {
        let project = transaction.project;
        let mut written = Vec::new();
        for (file, edit) in &edits.saved_edits {
            if transaction.old_saved_edits.get(file) != Some(edit) {
                let path = file.diff_path().under(&project.root);
                apply::require_inside(project, &path)?;
                let text = edit.render(&file.path);
                written.push(ScopeFile { path, text });
            }
        }

        let mut deleted = Vec::new();
        for file in transaction.old_saved_edits.keys() {
            if !edits.saved_edits.contains_key(file) {
                deleted.push(file.diff_path().under(&project.root));
            }
        }
        Ok(Self {
            written,
            deleted,
            used_drafts,
        })
    }

    /// Writes the edits. That comes before the installed files, which may hold their only copy.
    pub(super) fn write(&self) -> Result<()> {
        for file in &self.written {
            atomic::replace(&file.path, file.text.as_bytes())?;
        }
        Ok(())
    }

    /// Deletes what the change has made needless, with the directories that this empties.
    pub(super) fn delete(&self, project: &Project) -> Result<()> {
        let top = project.root.join(saved_edit::DIRECTORY);
        for path in &self.deleted {
            fs_err::remove_file(path)?;
            let directories = path.ancestors().skip(1);
            for directory in directories.take_while(|directory| directory.starts_with(&top)) {
                drop(std::fs::remove_dir(directory));
            }
        }

        for draft in &self.used_drafts {
            drop(std::fs::remove_file(draft));
            drop(std::fs::remove_dir(draft.with_file_name("")));
        }
        Ok(())
    }
}
