//! Giving up a saved edit.

use std::path::Path;

use super::installed::{InstalledFile, typed_paths};
use crate::base::diagnostic::Result;
use crate::base::path::RelPath;
use crate::formats::saved_edit::{EditedFile, SavedEdits};
use crate::host::{self, Area};
use crate::ops::load::{self, LinkRequest};
use crate::ops::sync::Edits;
use crate::project::Project;
use crate::sys::fs::canonicalize_lenient;

/// Takes the saved edit that `typed` names out of `edits`, and returns its file's path from the
/// scope's root. It is `None` if there is no such edit.
///
/// `typed` is an installed file, the edit's own file, or `PACKAGE:PATH`.
pub(in crate::ops) fn remove(
    project: &Project,
    edits: &mut Edits,
    typed: &str,
    cwd: &Path,
) -> Result<Option<RelPath>> {
    let Some(file) = find(project, &edits.saved_edits, typed, cwd)? else {
        return Ok(None);
    };
    edits.remove_saved_edit(&file);
    Ok(Some(file.diff_path()))
}

fn find(
    project: &Project,
    saved: &SavedEdits,
    typed: &str,
    cwd: &Path,
) -> Result<Option<EditedFile>> {
    let paths = typed_paths(project, typed, cwd);
    // These need no link, which an edit that conflicts would prevent.
    for file in saved.keys() {
        let plugin = project.area(Area::Plugins).join(file.package.as_str());
        let own = [
            file.path.under(&plugin),
            file.diff_path().under(&project.root),
        ];
        if file.to_string() == typed
            || own
                .iter()
                .any(|own| paths.contains(&canonicalize_lenient(own)))
        {
            return Ok(Some(file.clone()));
        }
    }
    if saved.is_empty() {
        return Ok(None);
    }

    let layer = load::locked_layer(project)?;
    let linked = load::link_one_scope(project, layer, &LinkRequest::default())?;
    let output = host::render(&linked, project.scope);
    for path in &paths {
        if let Some(installed) = InstalledFile::at(project, &output, path) {
            let file = installed.origin(project, &linked)?;
            return Ok(Some(file).filter(|file| saved.contains_key(file)));
        }
    }
    Ok(None)
}
