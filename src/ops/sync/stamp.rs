//! A note that a scope was in sync, with the state of every file that this rests on.
//!
//! While none of them changes, `install`, `list` and `run` need not plan. A stamp only saves time:
//! `check` never reads it, and one that is missing or unreadable is as good as none.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::inventory::Inventory;
use crate::apply::{self, DiskChanges};
use crate::base::diagnostic::Diagnostic;
use crate::base::digest::Digest;
use crate::formats::copilot_settings;
use crate::formats::lockfile::{Lockfile, Pin};
use crate::formats::manifest::folders::FolderPattern;
use crate::formats::manifest::policy;
use crate::link::{LanguageUse, Linked};
use crate::project::{Project, fingerprint};
use crate::store::Store;
use crate::sys::{atomic, parallel};

/// The project's files that decide where the override map goes, which files git drops, and whether
/// the client has a copy of its own.
const OTHER_INPUTS: [&str; 4] = [
    "AGENTS.md",
    ".gitignore",
    ".claude/AGENTS.md",
    ".claude/settings.json",
];

/// What the last sync of a scope found.
#[derive(Serialize, Deserialize)]
pub(crate) struct Stamp {
    pub(crate) inventory: Inventory,
    /// What another sync would say.
    pub(super) diagnostics: Vec<Diagnostic>,
    patch_files: Vec<PathBuf>,
    folders: Vec<FolderPattern>,
    signature: Digest,
}

/// The stamp that a plan leaves once it is committed.
pub(super) struct PendingStamp {
    diagnostics: Vec<Diagnostic>,
}

impl PendingStamp {
    /// Returns `None` if the next sync has to look again even though no file changes.
    pub(super) fn new(
        lock: &Lockfile,
        linked: &Linked,
        disk: &DiskChanges,
        diagnostics: Vec<Diagnostic>,
    ) -> Option<Self> {
        // Every run must warn of a hand edit.
        let has_warnings = !disk.hand_edits.is_empty() || !disk.warnings.is_empty();
        // The signature covers neither a live directory nor the sources that give the language.
        let mut pins = lock.packages.values().map(|locked| &locked.pin);
        let has_live_directory = pins.any(|pin| matches!(pin, Pin::Folder { .. }));
        let awaits_language =
            linked.facts().language.is_none() && linked.language_use() >= LanguageUse::Bindings;

        if has_warnings || has_live_directory || awaits_language {
            None
        } else {
            Some(Self { diagnostics })
        }
    }

    /// Stamps `project`, whose files now hold `linked`. A failure only costs time, and is ignored.
    pub(super) fn write(self, project: &Project, linked: &Linked) {
        let layer = linked.layer(project.scope);
        let mut own_files: Vec<_> = layer.patch_texts.keys().collect();
        for replaced in &layer.replaced_files {
            own_files.extend(&replaced.own_file);
        }
        let patch_files: Vec<_> = own_files
            .iter()
            .map(|file| file.under(&project.root))
            .collect();
        let folders = layer.manifest.project.folders.clone();
        let (signature, inventory) = parallel::join(
            || signature(project, &patch_files, &folders),
            || Inventory::of(linked, project.scope),
        );
        let stamp = Stamp {
            signature,
            inventory,
            diagnostics: self.diagnostics,
            patch_files,
            folders,
        };
        if let Ok(bytes) = serde_json::to_vec(&stamp) {
            drop(atomic::put(&path(project), &bytes));
        }
    }
}

/// Returns the stamp of `project`, if it still holds.
pub(crate) fn read_stamp(project: &Project) -> Option<Stamp> {
    let bytes = std::fs::read(path(project)).ok()?;
    let stamp: Stamp = serde_json::from_slice(&bytes).ok()?;
    if stamp.signature == signature(project, &stamp.patch_files, &stamp.folders) {
        Some(stamp)
    } else {
        None
    }
}

/// Removes the stamp, once something that it does not cover has been found to need a sync.
pub(crate) fn forget_stamp(project: &Project) {
    drop(std::fs::remove_file(path(project)));
}

fn path(project: &Project) -> PathBuf {
    project.state_path("stamps-v1")
}

/// Returns a digest of the state of all that a sync reads.
fn signature(project: &Project, patch_files: &[PathBuf], folders: &[FolderPattern]) -> Digest {
    let settings = &project.settings;
    let mut others = Vec::new();
    for directory in &settings.managed_dirs {
        others.push(directory.join(policy::FILE));
    }
    others.extend(OTHER_INPUTS.map(|path| project.root.join(path)));
    others.push(apply::rules_path(project));
    others.push(project.root.join(copilot_settings::FILE));
    others.extend_from_slice(patch_files);
    others.extend(apply::link_inputs(project, folders));
    // Another build of skillpm may write other files from the same inputs.
    others.extend(settings.executable.clone());
    let files = fingerprint::of(project, others);

    // With the store gone, an install has it to fill again.
    let store = if Store::new(settings).is_empty() {
        ""
    } else {
        "store"
    };
    Digest::of_parts([files.hex(), store])
}
