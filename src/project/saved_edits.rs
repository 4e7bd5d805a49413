//! Reading the edits that a scope has saved. Each is a file, and nothing else lists them.

use std::path::{Path, PathBuf};

use walkdir::{DirEntry, WalkDir};

use super::Project;
use crate::base::code::Code;
use crate::base::diagnostic::{Result, bail};
use crate::base::name::{PackageName, Scope};
use crate::base::path::RelPath;
use crate::base::tree;
use crate::formats::saved_edit::{DIRECTORY, EXTENSION, EditedFile, SavedEdit, SavedEdits};
use crate::sys::fs::{self, canonicalize_lenient};

/// Returns the file of each saved edit, in order. It fails if any may be out of reach.
pub(super) fn paths(project: &Project) -> Result<Vec<PathBuf>> {
    let top = project.root.join(DIRECTORY);
    if top.symlink_metadata().is_err() {
        return Ok(Vec::new());
    }

    let mut paths = Vec::new();
    for entry in WalkDir::new(top).follow_links(true).sort_by_file_name() {
        let entry = entry.map_err(fs::walk_error)?;
        if is_diff(&entry) {
            paths.push(entry.into_path());
        }
    }
    Ok(paths)
}

fn is_diff(entry: &DirEntry) -> bool {
    let name = entry.file_name().to_string_lossy();
    entry.file_type().is_file() && name.ends_with(EXTENSION) && !tree::is_metadata(&name)
}

/// Reads every saved edit of the scope.
pub(crate) fn read(project: &Project) -> Result<SavedEdits> {
    let mut edits = SavedEdits::new();
    for path in paths(project)? {
        let shown = project.show(&path);
        // A repository must not get a file from elsewhere on this machine into a prompt.
        if project.scope == Scope::Project
            && !canonicalize_lenient(&path).starts_with(&project.root)
        {
            bail!(
                Code::UnsafeLink,
                "the saved edit `{shown}` is a link out of the project";
                "replace the link with a copy"
            );
        }
        let Some(file) = edited_file(project, &path) else {
            bail!(
                Code::InvalidPath,
                "`{shown}` does not say which package's file it edits";
                "move it to `{DIRECTORY}/PACKAGE/PATH{EXTENSION}`"
            );
        };
        edits.insert(file, SavedEdit::parse(&fs_err::read(&path)?, &shown)?);
    }
    Ok(edits)
}

/// Returns the file that an edit stored at `diff` is for, if an edit can be stored there.
fn edited_file(project: &Project, diff: &Path) -> Option<EditedFile> {
    let inside = RelPath::between(&project.root.join(DIRECTORY), diff).ok()?;
    let (package, path) = inside.as_str().strip_suffix(EXTENSION)?.split_once('/')?;
    Some(EditedFile {
        package: PackageName::new(package).ok()?,
        path: RelPath::new(path).ok().filter(|path| !path.is_root())?,
    })
}
