//! The result of searching a package: its definitions, the files left out, and the warnings.

use std::collections::{BTreeMap, BTreeSet};

use super::files;
use crate::base::code::Code;
use crate::base::diagnostic::Diagnostic;
use crate::base::path::RelPath;
use crate::base::tree::Tree;
use crate::formats::definition::document::Document;
use crate::formats::definition::{Definition, Home, Kind};
use crate::formats::package::placement::Placement;

/// One definition, and where in its package it was found.
pub(crate) struct FoundDefinition {
    pub(crate) kind: Kind,
    pub(crate) name: String,
    pub(crate) path: RelPath,
    pub(crate) document: Document,
}

impl FoundDefinition {
    /// Makes it a definition of the package that is installed as `placement` says.
    pub(crate) fn into_definition(self, placement: &Placement) -> Definition {
        // A mapped command has no file in the package, so it is shown where it is installed.
        let shown = if files::is_mapped_command(&self.path) {
            format!("commands/{}.md", self.name.replace(':', "/"))
        } else {
            self.path.to_string()
        };
        Definition {
            kind: self.kind,
            name: self.name,
            scope: placement.scope,
            home: Home::Package {
                name: placement.name.clone(),
                path: self.path,
            },
            shown: format!("{}{shown}", placement.shown),
            document: self.document,
        }
    }
}

/// All that was found in one package.
#[derive(Default)]
pub(crate) struct PackageLayout {
    /// The name that the package is installed under.
    pub(super) package: String,
    pub(crate) found: Vec<FoundDefinition>,
    /// The files that a client would load by default, although the package does not select them.
    pub(crate) unselected: Vec<RelPath>,
    /// The files whose text is in a mapped command.
    pub(super) mapped_sources: BTreeSet<RelPath>,
    /// The names of the skills that were found beside a skill at the root.
    pub(crate) sibling_skills: BTreeSet<String>,
    pub(crate) warnings: Vec<Diagnostic>,
}

impl PackageLayout {
    /// Starts with nothing found.
    pub(super) fn new(package: &str) -> Self {
        Self {
            package: package.to_owned(),
            ..Self::default()
        }
    }

    /// Records one definition.
    pub(super) fn add(&mut self, kind: Kind, name: String, path: &RelPath, document: Document) {
        self.found.push(FoundDefinition {
            kind,
            name,
            path: path.clone(),
            document,
        });
    }

    /// Records a warning about the package.
    pub(super) fn warn(&mut self, code: Code, problem: String) {
        let message = format!("`{}`: {problem}", self.package);
        self.warnings.push(Diagnostic::warning(code, message));
    }

    /// Returns the file or directory that the manifest lists as `written` under `key`, or warns that
    /// it is missing.
    pub(super) fn listed_path(&mut self, tree: &Tree, written: &str, key: &str) -> Option<RelPath> {
        if let Ok(path) = RelPath::new(written.trim_start_matches("${CLAUDE_PLUGIN_ROOT}/"))
            && (tree.get(path.as_str()).is_some() || tree.within(&path).next().is_some())
        {
            return Some(path);
        }

        let problem =
            format!("its manifest lists `{written}` under `{key}`, which is not in the package");
        self.warn(Code::NotFound, problem);
        None
    }

    /// Keeps one definition for each kind and name, and sorts by those.
    ///
    /// The one whose file bears the name wins, and else the first by path.
    pub(super) fn drop_duplicates(&mut self) {
        let mut candidates = std::mem::take(&mut self.found);
        candidates.sort_by_key(|found| {
            let is_named_after_file = files::stem(&found.path) == found.name;
            (!is_named_after_file, found.path.clone())
        });

        let mut winners: BTreeMap<(Kind, String), FoundDefinition> = BTreeMap::new();
        for found in candidates {
            let key = (found.kind, found.name.clone());
            match winners.get(&key) {
                None => {
                    winners.insert(key, found);
                }
                // A manifest may list one file twice.
                Some(winner) if winner.path == found.path => {}
                Some(winner) => {
                    let problem = format!(
                        "the {} `{}` is defined twice; `{}` is used and `{}` is not",
                        found.kind, found.name, winner.path, found.path
                    );
                    self.warn(Code::DuplicateDefinition, problem);
                    self.unselected.push(found.path);
                }
            }
        }
        self.found = winners.into_values().collect();
    }
}
