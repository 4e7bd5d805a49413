//! A digest of the sizes and times of a scope's files, which tells cheaply whether any has changed.

use std::collections::BTreeMap;
use std::fs::Metadata;
use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde::de::IgnoredAny;
use walkdir::{DirEntry, WalkDir};

use super::{Project, saved_edits};
use crate::base::digest::Digest;
use crate::formats::install_record;
use crate::host::Area;
use crate::sys::fs;

/// The part of an install record that says which files are skillpm's.
#[derive(Default, Deserialize)]
struct RecordedFiles {
    files: BTreeMap<PathBuf, IgnoredAny>,
}

/// Returns the fingerprint of `others`, and of all that a sync of the scope reads or replaces.
///
/// That is the manifest, the lock, reviews, saved edits, definitions and installed files. Any other
/// file, such as a skill's log, may change as it likes.
pub(crate) fn of(project: &Project, others: impl IntoIterator<Item = PathBuf>) -> Digest {
    let mut paths = vec![
        project.manifest_path(),
        project.lock_path(),
        project.reviews_path(),
        project.instructions_path(),
    ];
    paths.extend(others);
    // A sync fails on edits that cannot be listed, so it must not be skipped.
    paths.extend(saved_edits::paths(project).unwrap_or_else(|_| vec![project.root.clone()]));
    paths.extend(definitions_below(&project.claude_dir().join("commands")));
    for area in Area::all() {
        let dir = project.area(area);
        match area {
            Area::Agents(_) => paths.extend(definitions_below(&dir)),
            Area::Plugins | Area::Skills | Area::Rules => {
                paths.extend(fs::children(&dir).into_iter().flat_map(skill_paths));
            }
        }
    }

    let mut state = Vec::new();
    for path in paths {
        state.extend(path.as_os_str().as_encoded_bytes());
        match path.metadata() {
            Ok(metadata) if metadata.is_file() => {
                state.extend(
                    size_and_time(&metadata)
                        .into_iter()
                        .flat_map(u64::to_le_bytes),
                );
            }
            Ok(_) => state.push(b'/'),
            Err(_) => {}
        }
    }
    Digest::of(state)
}

fn definitions_below(dir: &Path) -> Vec<PathBuf> {
    // Most hosts' directories are absent, and a walk is a slow way to find that out.
    if !dir.is_dir() {
        return Vec::new();
    }
    WalkDir::new(dir)
        .follow_links(true)
        .into_iter()
        .flatten()
        .map(DirEntry::into_path)
        .filter(|path| may_be_definition(path))
        .collect()
}

/// Codex's agents are TOML, and every other definition is Markdown.
fn may_be_definition(path: &Path) -> bool {
    path.extension()
        .is_some_and(|extension| extension.eq_ignore_ascii_case("md") || extension == "toml")
}

/// Returns `dir`, with its recorded files if skillpm installed it, and else with its definition.
fn skill_paths(dir: PathBuf) -> Vec<PathBuf> {
    let record = dir.join(install_record::FILE);
    let mut paths = Vec::new();
    if let Ok(bytes) = std::fs::read(&record) {
        let recorded: RecordedFiles = serde_json::from_slice(&bytes).unwrap_or_default();
        paths.extend(recorded.files.keys().map(|path| dir.join(path)));
        paths.push(record);
    } else {
        paths = fs::children(&dir);
        paths.retain(|path| fs::file_name(path).eq_ignore_ascii_case("SKILL.md"));
    }
    paths.push(dir);
    paths
}

/// Returns a file's size, inode and change time. No program can set a change time back.
#[cfg(unix)]
fn size_and_time(metadata: &Metadata) -> [u64; 4] {
    use std::os::unix::fs::MetadataExt;

    [
        metadata.len(),
        metadata.ino(),
        metadata.ctime().cast_unsigned(),
        metadata.ctime_nsec().cast_unsigned(),
    ]
}

/// Returns a file's size and the time of its last modification.
#[cfg(not(unix))]
fn size_and_time(metadata: &Metadata) -> [u64; 3] {
    use std::time::UNIX_EPOCH;

    let modified = metadata.modified().unwrap_or(UNIX_EPOCH);
    let time = modified.duration_since(UNIX_EPOCH).unwrap_or_default();
    [metadata.len(), time.as_secs(), time.subsec_nanos().into()]
}
