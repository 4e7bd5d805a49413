//! A digest of the sizes and times of a scope's files, which tells cheaply whether any has changed.

use std::path::PathBuf;

use walkdir::WalkDir;

use super::Project;
use crate::base::digest::Digest;
use crate::host::Area;

impl Project {
    /// Covers the manifest, the lock, all that a sync reads or replaces, and `others`.
    pub(crate) fn state(&self, others: impl IntoIterator<Item = PathBuf>) -> Digest {
        let own = [
            self.manifest_path(),
            self.lock_path(),
            self.instructions_path(),
            self.claude_dir().join("commands"),
        ];
        let roots = own.into_iter().chain(Area::all().map(|area| self.area(area))).chain(others);
        let mut state = Vec::new();
        for entry in roots.flat_map(|root| WalkDir::new(root).follow_links(true)).flatten() {
            state.extend(entry.path().as_os_str().as_encoded_bytes());
            if !entry.file_type().is_dir()
                && let Ok(metadata) = entry.metadata()
            {
                state.extend(identity(&metadata).into_iter().flat_map(u64::to_le_bytes));
            }
        }
        Digest::of(state)
    }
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
