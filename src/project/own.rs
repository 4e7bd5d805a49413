//! A scope's own definitions: those in its `agents/`, `skills/` and `commands/` that skillpm did not write.

use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use walkdir::WalkDir;

use crate::base::diagnostic::Result;
use crate::base::name::Scope;
use crate::base::path::RelPath;
use crate::bundle::definition::{Definition, Home, Kind, Space};
use crate::bundle::document::{self, Document};
use crate::bundle::layout::{is_boilerplate, nested_name};
use crate::record;

pub(crate) fn read(
    folder: &Path,
    scope: Scope,
    spaces: &[Space],
    show: &dyn Fn(&Path) -> String,
) -> Result<Vec<Arc<Definition>>> {
    let areas = [(Kind::Skill, "skills"), (Kind::Agent, "agents"), (Kind::Command, "commands")];
    let files =
        areas.into_iter().filter(|(kind, _)| spaces.contains(&kind.space())).flat_map(|(kind, area)| {
            let list = if kind == Kind::Skill { skill_files } else { files_below };
            list(&folder.join(area)).into_iter().map(move |path| (kind, area, path))
        });
    let mut definitions = Vec::new();
    for (kind, area, path) in files {
        let Ok(inside) = RelPath::between(&folder.join(area), &path) else { continue };
        // Editors and macOS leave hidden files beside the real ones.
        let Some(stem) = inside.markdown_stem().filter(|stem| !stem.starts_with('.')) else { continue };
        let mut bytes = Vec::with_capacity(16 << 10);
        fs_err::File::open(&path)?.take(document::MAX_BYTES as u64 + 1).read_to_end(&mut bytes)?;
        if record::is_marked(&bytes) {
            continue;
        }
        let shown = show(&path);
        let document = Document::parse(&bytes, &shown)?;
        let name = match kind {
            Kind::Skill => inside.parent().to_string(),
            Kind::Command => nested_name(&inside, stem),
            Kind::Agent if is_boilerplate(&inside) && !document.has_header() => continue,
            Kind::Agent => document.string("name").unwrap_or_else(|| stem.to_owned()),
        };
        definitions.push(Arc::new(Definition { kind, name, scope, home: Home::File(path), shown, document }));
    }
    Ok(definitions)
}

fn files_below(area: &Path) -> Vec<PathBuf> {
    let entries = WalkDir::new(area).follow_links(true).sort_by_file_name().into_iter().flatten();
    entries.filter(|entry| entry.file_type().is_file()).map(walkdir::DirEntry::into_path).collect()
}

fn skill_files(area: &Path) -> Vec<PathBuf> {
    let children =
        |folder: &Path| std::fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path());
    let is_skill_file = |path: &PathBuf| {
        path.file_name().is_some_and(|name| name.eq_ignore_ascii_case("SKILL.md")) && path.is_file()
    };
    let own = children(area).filter(|folder| !folder.join(record::FILE).exists());
    let mut files: Vec<_> = own.filter_map(|folder| children(&folder).find(is_skill_file)).collect();
    files.sort();
    files
}
