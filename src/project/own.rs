//! A scope's own definitions: those in its `agents/`, `skills/` and `commands/` that skillpm did not write.

use std::io::{ErrorKind, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use walkdir::WalkDir;

use crate::base::code::Code;
use crate::base::diagnostic::Error;
use crate::base::name::Scope;
use crate::base::path::RelPath;
use crate::formats::definition::document::{self, Document};
use crate::formats::definition::{Definition, Home, Kind, Namespace};
use crate::formats::install_record;
use crate::formats::package::layout::{is_boilerplate, nested_name};

/// The definitions below `folder` in `spaces`. One whose file cannot be read is among them, to hold its name.
pub(crate) fn read(
    folder: &Path,
    scope: Scope,
    spaces: &[Namespace],
    show: &dyn Fn(&Path) -> String,
) -> Vec<Arc<Definition>> {
    let areas = [
        (Kind::Skill, "skills"),
        (Kind::Agent, "agents"),
        (Kind::Command, "commands"),
    ];
    let files = areas
        .into_iter()
        .filter(|(kind, _)| spaces.contains(&kind.namespace()))
        .flat_map(|(kind, area)| {
            let list = if kind == Kind::Skill {
                skill_files
            } else {
                files_below
            };
            list(&folder.join(area))
                .into_iter()
                .map(move |path| (kind, area, path))
        });

    let mut definitions = Vec::new();
    for (kind, area, path) in files {
        let Ok(inside) = RelPath::between(&folder.join(area), &path) else {
            continue;
        };
        // Editors and macOS leave hidden files beside the real ones.
        let Some(stem) = inside.markdown_stem().filter(|stem| !stem.starts_with('.')) else {
            continue;
        };
        let shown = show(&path);
        let Some(document) = read_document(&path, &shown) else {
            continue;
        };
        let name = match kind {
            Kind::Skill => inside.parent().to_string(),
            Kind::Command => nested_name(&inside, stem),
            Kind::Agent if is_boilerplate(&inside) && !document.has_frontmatter() => continue,
            Kind::Agent => document.name().unwrap_or(stem).to_owned(),
        };
        definitions.push(Arc::new(Definition {
            kind,
            name,
            scope,
            home: Home::File(path),
            shown,
            document,
        }));
    }
    definitions
}

/// `None` for a file that skillpm wrote.
fn read_document(path: &Path, shown: &str) -> Option<Document> {
    let mut bytes = Vec::with_capacity(16 << 10);
    let read = std::fs::File::open(path).and_then(|file| {
        file.take(document::MAX_BYTES as u64 + 1)
            .read_to_end(&mut bytes)
    });
    if install_record::is_marked(&bytes) {
        return None;
    }

    let parsed = match read {
        Ok(_) => Document::parse_any(&bytes, &shown),
        Err(error) => Err(Error::caused(
            Code::Todo,
            format!("`{shown}` cannot be read"),
            &error,
        )),
    };
    Some(parsed.unwrap_or_else(|error| Document::unreadable(&bytes, &error)))
}

/// Whether an error in looking at a path leaves open that a definition is there.
fn may_hide_a_file(error: &std::io::Error) -> bool {
    !matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory)
}

fn files_below(area: &Path) -> Vec<PathBuf> {
    let mut files = Vec::new();
    for entry in WalkDir::new(area).follow_links(true).sort_by_file_name() {
        match entry {
            Ok(entry) if entry.file_type().is_file() => files.push(entry.into_path()),
            Err(error) if error.io_error().is_some_and(may_hide_a_file) => {
                files.extend(error.path().map(Path::to_owned));
            }
            Ok(_) | Err(_) => {}
        }
    }
    files
}

fn skill_files(area: &Path) -> Vec<PathBuf> {
    let folders = std::fs::read_dir(area)
        .into_iter()
        .flatten()
        .flatten()
        .map(|entry| entry.path());
    let own = folders.filter(|folder| !folder.join(install_record::FILE).exists());
    let mut files: Vec<_> = own.filter_map(|folder| skill_file(&folder)).collect();
    files.sort();
    files
}

fn skill_file(folder: &Path) -> Option<PathBuf> {
    let entries = match std::fs::read_dir(folder) {
        Ok(entries) => entries,
        Err(error) if may_hide_a_file(&error) => return Some(folder.join("SKILL.md")),
        Err(_) => return None,
    };
    let named = entries
        .flatten()
        .filter(|entry| entry.file_name().eq_ignore_ascii_case("SKILL.md"));
    named
        .map(|entry| entry.path())
        .find(|path| match path.metadata() {
            Ok(metadata) => metadata.is_file(),
            Err(error) => may_hide_a_file(&error),
        })
}
