//! A scope's own definitions: those in its `agents`, `skills` and `commands` directories that
//! skillpm did not write.

use std::fs::File;
use std::io::Read;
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
use crate::sys::fs;

/// Each kind of definition, with the directory that holds it.
const DIRS: [(Kind, &str); 3] = [
    (Kind::Skill, "skills"),
    (Kind::Agent, "agents"),
    (Kind::Command, "commands"),
];

/// Reads the definitions of `namespaces` below `claude_dir`. `show` words a path for messages.
///
/// One whose file cannot be read is among them, so that no other takes its name in silence.
pub(super) fn read(
    claude_dir: &Path,
    scope: Scope,
    namespaces: &[Namespace],
    show: &dyn Fn(&Path) -> String,
) -> Vec<Arc<Definition>> {
    let mut definitions = Vec::new();
    for (kind, dir_name) in DIRS {
        if !namespaces.contains(&kind.namespace()) {
            continue;
        }
        let dir = claude_dir.join(dir_name);
        let paths = match kind {
            Kind::Skill => skill_files(&dir),
            Kind::Agent | Kind::Command => files_below(&dir),
        };

        for path in paths {
            if let Some(definition) = read_definition(kind, scope, &dir, path, show) {
                definitions.push(Arc::new(definition));
            }
        }
    }
    definitions
}

/// Reads the file at `path` below `dir`. `None` if it is not one of the scope's own definitions.
fn read_definition(
    kind: Kind,
    scope: Scope,
    dir: &Path,
    path: PathBuf,
    show: &dyn Fn(&Path) -> String,
) -> Option<Definition> {
    let relative = RelPath::between(dir, &path).ok()?;
    let stem = relative.markdown_stem()?;
    // Editors and macOS leave hidden files beside the real ones.
    if stem.starts_with('.') {
        return None;
    }

    let shown = show(&path);
    let document = read_document(&path, &shown)?;
    let name = match kind {
        Kind::Skill => relative.parent().to_string(),
        Kind::Command => nested_name(&relative, stem),
        Kind::Agent if is_boilerplate(&relative) && !document.has_frontmatter() => return None,
        Kind::Agent => document.name().unwrap_or(stem).to_owned(),
    };
    Some(Definition {
        kind,
        name,
        scope,
        home: Home::File(path),
        shown,
        document,
    })
}

/// Reads a document, which notes the error if there is one. `None` for a file that skillpm wrote.
fn read_document(path: &Path, shown: &str) -> Option<Document> {
    let mut bytes = Vec::with_capacity(16 << 10);
    // One byte more than the limit is enough for the parser to refuse the file.
    let limit = document::MAX_BYTES as u64 + 1;
    let read = File::open(path).and_then(|file| file.take(limit).read_to_end(&mut bytes));
    if install_record::is_marked(&bytes) {
        return None;
    }

    let parsed = match read {
        Ok(_) => Document::parse_any(&bytes, &shown),
        Err(error) => Err(Error::caused(
            Code::Io,
            format!("`{shown}` cannot be read"),
            &error,
        )),
    };
    Some(parsed.unwrap_or_else(|error| Document::unreadable(&bytes, &error)))
}

/// Returns the files anywhere below `dir`, and the paths there that cannot be looked at.
fn files_below(dir: &Path) -> Vec<PathBuf> {
    let mut files = Vec::new();
    for entry in WalkDir::new(dir).follow_links(true).sort_by_file_name() {
        match entry {
            Ok(entry) if entry.file_type().is_file() => files.push(entry.into_path()),
            Err(error) if error.io_error().is_some_and(|cause| !fs::is_absent(cause)) => {
                files.extend(error.path().map(Path::to_owned));
            }
            Ok(_) | Err(_) => {}
        }
    }
    files
}

/// Returns the `SKILL.md` of each directory in `skills_dir` that skillpm did not install.
fn skill_files(skills_dir: &Path) -> Vec<PathBuf> {
    let mut files = Vec::new();
    for dir in fs::children(skills_dir) {
        if !dir.join(install_record::FILE).exists() {
            files.extend(skill_file(&dir));
        }
    }
    files.sort();
    files
}

/// Returns the `SKILL.md` in `dir`, in any letter case. An unreadable directory may hide one.
fn skill_file(dir: &Path) -> Option<PathBuf> {
    let entries = match std::fs::read_dir(dir) {
        Ok(entries) => entries,
        Err(error) if fs::is_absent(&error) => return None,
        Err(_) => return Some(dir.join("SKILL.md")),
    };
    entries
        .flatten()
        .filter(|entry| entry.file_name().eq_ignore_ascii_case("SKILL.md"))
        .map(|entry| entry.path())
        .find(|path| may_be_file(path))
}

fn may_be_file(path: &Path) -> bool {
    match path.metadata() {
        Ok(metadata) => metadata.is_file(),
        Err(error) => !fs::is_absent(&error),
    }
}
