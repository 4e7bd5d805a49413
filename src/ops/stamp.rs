//! A note that a scope was in sync, with the state of every file that this rests on.
//!
//! While none of them changes, `install` and `list` need not open a package. It only saves time: `check`
//! never reads it, and one that is missing or unreadable is as good as none.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::inventory::Inventory;
use crate::apply;
use crate::base::diagnostic::{Diagnostic, Result};
use crate::base::digest::Digest;
use crate::formats::manifest::policy;
use crate::link::Linked;
use crate::project::{Project, fingerprint};
use crate::store::Store;
use crate::sys::atomic;

#[derive(Serialize, Deserialize)]
pub(crate) struct Stamp {
    pub(crate) inventory: Inventory,
    /// What a sync would say.
    pub(crate) diagnostics: Vec<Diagnostic>,
    patch_files: Vec<PathBuf>,
    signature: Digest,
}

fn path(project: &Project) -> PathBuf {
    project.state_path("stamps-v1")
}

/// The stamp, if it still holds.
pub(crate) fn read(project: &Project) -> Option<Stamp> {
    let stamp: Stamp = serde_json::from_slice(&std::fs::read(path(project)).ok()?).ok()?;
    (stamp.signature == signature(project, &stamp.patch_files)).then_some(stamp)
}

pub(super) fn write(
    project: &Project,
    linked: &Linked,
    inventory: Inventory,
    diagnostics: Vec<Diagnostic>,
) {
    let patch_files: Vec<_> = linked
        .layer(project.scope)
        .patch_texts
        .keys()
        .map(|file| file.under(&project.root))
        .collect();
    let stamp = Stamp {
        signature: signature(project, &patch_files),
        inventory,
        diagnostics,
        patch_files,
    };
    drop(serde_json::to_vec(&stamp).map(|bytes| atomic::put(&path(project), &bytes)));
}

/// Drops the stamp, once something that it does not cover has been found to need a sync.
pub(super) fn forget(project: &Project) {
    drop(std::fs::remove_file(path(project)));
}

/// What the scope has installed: from the stamp, if it holds.
pub(crate) fn inventory(project: &Project) -> Result<Inventory> {
    read(project).map_or_else(|| Inventory::read(project), |stamp| Ok(stamp.inventory))
}

fn signature(project: &Project, patch_files: &[PathBuf]) -> Digest {
    let policies = project
        .settings
        .managed_dirs
        .iter()
        .map(|folder| folder.join(policy::FILE));
    // These decide where the override map goes, which files git drops, and whether the client has a copy of its own.
    let beside = [
        "AGENTS.md",
        ".gitignore",
        ".claude/AGENTS.md",
        ".claude/settings.json",
    ]
    .map(|path| project.root.join(path));
    let others = policies
        .chain(beside)
        .chain([apply::rules_path(project)])
        .chain(patch_files.iter().cloned());
    // Another build of skillpm may write other files from the same inputs.
    let files = fingerprint::of(project, others.chain(project.settings.executable.clone()));
    // With the store gone, an install has it to fill again.
    Digest::of_parts([
        files.hex(),
        if Store::new(&project.settings).is_empty() {
            ""
        } else {
            "store"
        },
    ])
}
