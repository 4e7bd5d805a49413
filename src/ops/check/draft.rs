//! A package as it is in its author's directory.

use std::path::Path;
use std::sync::Arc;

use crate::base::diagnostic::{Diagnostic, Result};
use crate::base::name::{PackageName, Scope, slug};
use crate::formats::package::{Package, PackageMetadata, Placement};
use crate::source::flaws::Extracted;

/// A package that was read from its source, and not installed.
pub(crate) struct DraftPackage {
    pub(crate) package: Arc<Package>,
    /// A warning for each file of the directory that was left out of it.
    pub(super) omissions: Vec<Diagnostic>,
}

impl DraftPackage {
    /// Reads the `files` of the directory `root`, whose name it takes if it gives itself none.
    pub(crate) fn read(root: &Path, files: Extracted) -> Result<Self> {
        let metadata = PackageMetadata::read(&files.tree, None)?;
        let directory_name = slug(&root.file_name().unwrap_or_default().to_string_lossy());
        let placement = Placement {
            name: PackageName::new(metadata.name().unwrap_or(&directory_name))?,
            scope: Scope::Project,
            entry: None,
            plain_markdown_is_commands: true,
            shown: String::new(),
        };

        Ok(Self {
            package: Arc::new(Package::read(files.tree, placement, None)?),
            omissions: files.warnings,
        })
    }
}
