//! What each file of one package is: a definition, a skill's, a program, or the author's.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::authors;
use crate::base::path::RelPath;
use crate::formats::definition::{Definition, Kind};
use crate::formats::package::{Package, code, layout};

/// The endings of programs that need no `#!`.
const PROGRAM_EXTENSIONS: [&str; 10] = [
    "sh", "bash", "py", "js", "mjs", "cjs", "ts", "rb", "ps1", "cmd",
];

/// The roles of a package's files.
pub(super) struct FileRoles<'a> {
    package: &'a Package,
    /// The directory of each skill, loaded or not.
    skill_directories: BTreeSet<RelPath>,
}

impl<'a> FileRoles<'a> {
    /// Returns the roles in `package`.
    pub(super) fn new(package: &'a Package) -> Self {
        let skills = package
            .of_kind(Kind::Skill)
            .filter_map(|skill| skill.path());
        let skill_directories = skills
            .chain(&package.unselected)
            .filter(|path| layout::is_skill_file(path) && !path.parent().is_root())
            .map(RelPath::parent)
            .collect();
        Self {
            package,
            skill_directories,
        }
    }

    /// Returns the definition whose own file is at `path`.
    pub(super) fn definition_at(&self, path: &RelPath) -> Option<&'a Arc<Definition>> {
        let package = self.package;
        let mut definitions = package.definitions.iter().chain(&package.unreadable);
        definitions.find(|definition| definition.path() == Some(path))
    }

    /// Returns the directory of the innermost skill that holds `path`.
    pub(super) fn skill_of(&self, path: &RelPath) -> Option<&RelPath> {
        let path = path.as_str();
        let mut slashes = path.rmatch_indices('/');
        slashes.find_map(|(end, _)| self.skill_directories.get(&path[..end]))
    }

    /// Returns the path that the file at `path` has at the package's source.
    fn at_source(&self, path: &RelPath) -> RelPath {
        let nesting = self.package.nesting.as_ref();
        let moved = nesting.and_then(|nesting| path.below(&nesting.directory));
        moved.unwrap_or_else(|| path.clone())
    }

    /// Whether the file at `path` is in no directory, at the package's source.
    pub(super) fn is_at_top(&self, path: &RelPath) -> bool {
        self.at_source(path).parent().is_root()
    }

    /// Whether only the author needs the file at `path`, unless something names it.
    pub(super) fn is_authors(&self, path: &RelPath) -> bool {
        let at_source = self.at_source(path);
        match self.skill_of(path).and_then(|skill| path.below(skill)) {
            Some(inside) if inside != at_source => authors::is_test(&inside),
            Some(_) | None => authors::is_authors(&at_source) && self.definition_at(path).is_none(),
        }
    }

    /// Whether the file at `path` is neither a skill's nor known to be the author's.
    pub(super) fn is_in_doubt(&self, path: &RelPath) -> bool {
        self.skill_of(path).is_none() && !self.is_authors(path)
    }

    /// Whether the file at `path` gives the terms of the package's use.
    pub(super) fn is_licence(&self, path: &RelPath) -> bool {
        authors::is_licence(&self.at_source(path))
    }

    /// Whether the file at `path` is a script.
    pub(super) fn is_program(&self, path: &RelPath) -> bool {
        let extension = path.file_name().rsplit('.').next().unwrap_or_default();
        let file = self.package.tree.get(path.as_str());
        PROGRAM_EXTENSIONS.contains(&extension)
            || file.is_some_and(|file| file.bytes.starts_with(b"#!"))
    }
}

/// Whether `path` is that of a manifest, in any letter case.
pub(super) fn is_manifest(path: &RelPath) -> bool {
    code::is_manifest(&RelPath::trusted(path.as_str().to_lowercase()))
}
