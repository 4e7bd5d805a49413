//! The stage that compares the disk with what the scope should hold. It only reads.

use std::path::PathBuf;

use super::copies::InstalledCopies;
use super::edits::Edits;
use super::lock_change::LockChange;
use super::render::RenderedScope;
use super::transaction::Transaction;
use crate::apply::{self, DiskChanges, LocalSources, Overwrite, WantedState};
use crate::base::diagnostic::Result;
use crate::formats::lockfile::{Lockfile, Pin};
use crate::link::Linked;
use crate::source::Sources;
use crate::sys::fs::canonicalize_lenient;
use crate::sys::git::CheckIgnore;

/// Returns what must change among the installed files, and what is in the way.
///
/// It fails if a link would lead any other write out of the project.
pub(super) fn survey(
    transaction: &Transaction,
    edits: &Edits,
    lock: &LockChange,
    linked: &Linked,
    rendered: &RenderedScope,
    ignore_check: Option<CheckIgnore>,
) -> Result<DiskChanges> {
    let project = transaction.project;
    let sources = LocalSources {
        before: local_sources(&lock.old, &transaction.sources),
        after: local_sources(&lock.new, &transaction.sources),
    };
    let manifest = edits.editor.manifest()?;
    let wanted = WantedState {
        output: &rendered.output,
        table: &manifest.project,
        instructions: edits.instructions.as_deref(),
        sources: &sources,
        locked_before: lock.old.packages.keys().map(ToString::to_string).collect(),
    };
    let copies = InstalledCopies {
        project,
        linked,
        output: &rendered.output,
    };
    let overwrite = Overwrite {
        force: transaction.options.force,
        released: edits.released.clone(),
        advisor: &copies,
    };

    let mut changes = DiskChanges::survey(project, &wanted, &overwrite, ignore_check)?;
    changes.is_removal = lock.removes_a_package();
    for path in edits.new_files.keys() {
        apply::require_inside(project, path)?;
        changes.spare(path);
    }
    for file in &rendered.scope_files {
        apply::require_inside(project, &file.path)?;
    }
    Ok(changes)
}

/// Returns the places on this machine that the packages of `lock` come from.
fn local_sources(lock: &Lockfile, sources: &Sources) -> Vec<PathBuf> {
    let mut paths = Vec::new();
    for locked in lock.packages.values() {
        let address = locked.pin.address().or(locked.registry());
        let Some(mut path) = address.and_then(|address| sources.local(address)) else {
            continue;
        };
        if let Pin::Folder { subdir, .. } = &locked.pin {
            path = subdir.under(&path);
        }
        paths.push(canonicalize_lenient(&path));
    }
    paths
}
