//! A digest of the sizes and times of a scope's files, which tells cheaply whether any has changed.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde::de::IgnoredAny;
use walkdir::WalkDir;

use super::Project;
use crate::base::digest::Digest;
use crate::formats::install_record;
use crate::host::Area;

/// The part of an install record that says which files are skillpm's.
#[derive(Default, Deserialize)]
struct RecordedFiles {
    files: BTreeMap<PathBuf, IgnoredAny>,
}

/// Covers `others`, and all that a sync reads or replaces: the manifest, the lock, definitions and
/// installed files. Any other file, such as a skill's log, may change as it likes.
pub(crate) fn of(project: &Project, others: impl IntoIterator<Item = PathBuf>) -> Digest {
    let mut paths = vec![
        project.manifest_path(),
        project.lock_path(),
        project.instructions_path(),
    ];
    paths.extend(others);
    paths.extend(definitions_below(&project.claude_dir().join("commands")));
    for area in Area::all() {
        match area {
            Area::Agents(_) => paths.extend(definitions_below(&project.area(area))),
            Area::Plugins | Area::Skills => {
                paths.extend(children(&project.area(area)).flat_map(files_of_skill))
            }
        }
    }

    let mut state = Vec::new();
    for path in paths {
        state.extend(path.as_os_str().as_encoded_bytes());
        match path.metadata() {
            Ok(metadata) if metadata.is_file() => {
                state.extend(identity(&metadata).into_iter().flat_map(u64::to_le_bytes))
            }
            Ok(_) => state.push(b'/'),
            Err(_) => {}
        }
    }
    Digest::of(state)
}

fn children(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    std::fs::read_dir(folder)
        .into_iter()
        .flatten()
        .flatten()
        .map(|entry| entry.path())
}

fn definitions_below(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    let paths = WalkDir::new(folder)
        .follow_links(true)
        .into_iter()
        .flatten()
        .map(walkdir::DirEntry::into_path);
    paths.filter(|path| {
        path.extension()
            .is_some_and(|it| it.eq_ignore_ascii_case("md") || it == "toml")
    })
}

/// `folder`, with its recorded files if skillpm installed it, and else with its definition.
fn files_of_skill(folder: PathBuf) -> Vec<PathBuf> {
    let record = folder.join(install_record::FILE);
    let mut paths = Vec::new();
    if let Ok(bytes) = std::fs::read(&record) {
        let recorded: RecordedFiles = serde_json::from_slice(&bytes).unwrap_or_default();
        paths.extend(recorded.files.keys().map(|path| folder.join(path)));
        paths.push(record);
    } else {
        let is_definition = |path: &PathBuf| {
            path.file_name()
                .is_some_and(|it| it.eq_ignore_ascii_case("SKILL.md"))
        };
        paths.extend(children(&folder).filter(is_definition));
    }
    paths.push(folder);
    paths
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
        [
            metadata.len(),
            0,
            time.as_secs(),
            time.subsec_nanos().into(),
        ]
    }
}
