//! The stage that says what the scope's files should hold. It does not look at what is installed.

use std::path::PathBuf;

use super::edits::Edits;
use super::lock_change::LockChange;
use crate::base::diagnostic::Result;
use crate::base::text;
use crate::host::{self, HostOutput};
use crate::link::Linked;
use crate::project::Project;
use crate::sys::fs;

/// The files that a scope should have.
pub(super) struct RenderedScope {
    /// All that the hosts need.
    pub(super) output: HostOutput,
    /// The lock, the manifest and then a merged review file, each only if it changes.
    pub(super) scope_files: Vec<ScopeFile>,
}

/// The new text of the lock, the manifest, the reviews or a saved edit.
pub(super) struct ScopeFile {
    pub(super) path: PathBuf,
    pub(super) text: String,
}

/// Renders the hosts' files, the lock and the manifest.
pub(super) fn render(
    project: &Project,
    edits: &Edits,
    lock: &LockChange,
    linked: &Linked,
) -> Result<RenderedScope> {
    let mut scope_files = Vec::new();
    if lock.must_be_written {
        let path = project.lock_path();
        let old_text = fs::read_text(&path)?.unwrap_or_default();
        let text = text::ending_like(&old_text, &lock.new.render());
        scope_files.push(ScopeFile { path, text });
    }
    if let Some(text) = edits.editor.changed() {
        let path = project.manifest_path();
        scope_files.push(ScopeFile { path, text });
    }

    Ok(RenderedScope {
        output: host::render(linked, project.scope),
        scope_files,
    })
}
