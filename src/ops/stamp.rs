//! A note that a scope was in sync, with the state of every file that this rests on.
//!
//! While none of them changes, `install` and `list` need not open a package. It only saves time: `check`
//! never reads it, and one that is missing or unreadable is as good as none.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use walkdir::WalkDir;

use super::inventory::Inventory;
use crate::base::atomic;
use crate::base::diagnostic::Diagnostic;
use crate::base::digest::Digest;
use crate::host::Area;
use crate::link::Linked;
use crate::manifest::policy;
use crate::project::Project;
use crate::store::Store;

#[derive(Serialize, Deserialize)]
pub(crate) struct Stamp {
    pub(crate) inventory: Inventory,
    /// What a sync would say.
    pub(crate) diagnostics: Vec<Diagnostic>,
    patch_files: Vec<PathBuf>,
    signature: Digest,
}

fn path(project: &Project) -> PathBuf {
    project
        .settings
        .state_dir
        .join("stamps-v1")
        .join(Digest::of(project.root.as_os_str().as_encoded_bytes()).short())
}

/// The stamp, if it still holds.
pub(crate) fn read(project: &Project) -> Option<Stamp> {
    let stamp: Stamp = serde_json::from_slice(&std::fs::read(path(project)).ok()?).ok()?;
    (stamp.signature == signature(project, &stamp.patch_files)).then_some(stamp)
}

pub(super) fn write(project: &Project, linked: &Linked, inventory: Inventory, diagnostics: Vec<Diagnostic>) {
    let patch_files: Vec<_> =
        linked.layer(project.scope).patch_texts.keys().map(|file| file.under(&project.root)).collect();
    let stamp = Stamp { signature: signature(project, &patch_files), inventory, diagnostics, patch_files };
    drop(serde_json::to_vec(&stamp).map(|bytes| atomic::put(&path(project), &bytes)));
}

fn signature(project: &Project, patch_files: &[PathBuf]) -> Digest {
    let own = [
        project.manifest_path(),
        project.lock_path(),
        project.instructions_path(),
        project.claude_dir().join("commands"),
    ];
    let policies = project.settings.managed_dirs().into_iter().map(|folder| folder.join(policy::FILE));
    let roots = own
        .into_iter()
        .chain(Area::all().map(|area| project.area(area)))
        .chain(policies)
        .chain(patch_files.iter().cloned());
    // Another build of skillpm may write other files from the same inputs.
    let entries =
        roots.chain(std::env::current_exe()).flat_map(|root| WalkDir::new(root).follow_links(true)).flatten();
    // With the store gone, an install has it to fill again.
    let mut state = vec![u8::from(Store(&project.settings).exists())];
    for entry in entries {
        state.extend(entry.path().as_os_str().as_encoded_bytes());
        let metadata = (!entry.file_type().is_dir()).then(|| entry.metadata().ok()).flatten();
        state.extend(metadata.iter().flat_map(identity).flat_map(u64::to_le_bytes));
    }
    Digest::of(state)
}

/// A file's size and time. Unix has a change time, which no program can set back.
fn identity(metadata: &std::fs::Metadata) -> [u64; 4] {
    #[cfg(unix)]
    {
        use std::os::unix::fs::MetadataExt;
        [
            metadata.len(),
            metadata.ino(),
            metadata.ctime().cast_unsigned(),
            metadata.ctime_nsec().cast_unsigned(),
        ]
    }
    #[cfg(not(unix))]
    {
        let time = metadata
            .modified()
            .ok()
            .and_then(|time| time.duration_since(std::time::UNIX_EPOCH).ok())
            .unwrap_or_default();
        [metadata.len(), 0, time.as_secs(), time.subsec_nanos().into()]
    }
}
