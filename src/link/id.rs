//! The identity of a definition.

use std::path::MAIN_SEPARATOR;

use crate::base::name::{PackageName, Scope};
use crate::formats::definition::{Definition, Home};

/// Which definition one is, whatever patches have made of its text and however its path is shown.
///
/// Two ids are equal when [`Definition::is`] holds. An id can also be ordered, and kept in a set.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct DefinitionId {
    scope: Scope,
    package: Option<PackageName>,
    /// Its path in its package or else on disk, with `/` on every system. A built-in has none.
    path: Option<String>,
    name: String,
}

impl DefinitionId {
    /// The id of `definition`.
    pub(crate) fn of(definition: &Definition) -> Self {
        let path = match &definition.home {
            Home::Package { path, .. } => Some(path.to_string()),
            Home::File(path) => Some(path.to_string_lossy().replace(MAIN_SEPARATOR, "/")),
            Home::Builtin => None,
        };
        Self {
            scope: definition.scope,
            package: definition.package().cloned(),
            path,
            name: definition.name.clone(),
        }
    }

    /// The path of its file, with `/` between the parts.
    pub(crate) fn path(&self) -> Option<&str> {
        self.path.as_deref()
    }

    /// Whether its file is called `NAME.md`.
    pub(super) fn matches_file_name(&self) -> bool {
        let file_name = self.path().and_then(|path| path.rsplit('/').next());
        file_name.and_then(|file| file.strip_suffix(".md")) == Some(&self.name)
    }
}
