//! Which notes about bindings a user has been shown, so that each comes only when it is new.
//!
//! The file holds a digest on each line. One that is missing or damaged only repeats the notes.

use std::path::PathBuf;

use crate::base::diagnostic::Diagnostic;
use crate::base::digest::Digest;
use crate::link::{Linked, report};
use crate::project::Project;
use crate::sys::atomic;

/// The notes about the bindings of one link.
pub(super) struct BindingNotes {
    /// Those that the last sync of the scope did not have.
    pub(super) new: Vec<Diagnostic>,
    /// What the file is to hold, unless it does already.
    record: Option<String>,
}

impl BindingNotes {
    /// Compares the notes about `linked` with those that were last recorded for `project`.
    pub(super) fn of(project: &Project, linked: &Linked) -> Self {
        let shown = std::fs::read_to_string(path(project)).unwrap_or_default();
        let mut new = Vec::new();
        let mut record = String::new();
        for note in report::replacements(linked) {
            let line = format!("{}\n", Digest::of(&note.message));
            if !shown.contains(&line) {
                new.push(note);
            }
            record += &line;
        }

        let record = if record == shown { None } else { Some(record) };
        Self { new, record }
    }

    /// Records the notes as shown. A failure only repeats them, and is ignored.
    pub(super) fn record(&self, project: &Project) {
        if let Some(record) = &self.record {
            drop(atomic::put(&path(project), record.as_bytes()));
        }
    }
}

fn path(project: &Project) -> PathBuf {
    project.state_path("notes-v1")
}
