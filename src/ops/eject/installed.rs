//! The file in which a package's name is installed for Claude Code.

use std::path::{Path, PathBuf};

use crate::base::digest::Digest;
use crate::base::path::RelPath;
use crate::formats::definition::Namespace;
use crate::formats::install_record::{self, InstallRecord};
use crate::host::{Area, claude};
use crate::link::Binding;
use crate::project::Project;
use crate::sys::fs::canonicalize_lenient;

/// Returns the real path of the file that holds `binding`, if it is on disk.
pub(super) fn file_of(binding: &Binding, project: &Project) -> Option<PathBuf> {
    let path = claude::path_in_plugin(binding, &binding.member.package.tree);
    let file = canonicalize_lenient(&path.under(&package_dir(binding, project)));
    if file.is_file() { Some(file) } else { None }
}

/// Returns whether `path` is the file of `binding` or, for a skill, is in that file's directory.
pub(super) fn belongs_to(path: &Path, binding: &Binding, project: &Project) -> bool {
    let Some(file) = file_of(binding, project) else {
        return false;
    };
    if binding.resolution.namespace == Namespace::Skills
        && file.ends_with("SKILL.md")
        && let Some(directory) = file.parent()
    {
        return path.starts_with(directory);
    }
    path == file
}

/// Returns whether `file`, which holds `binding`, is no longer as skillpm wrote it.
pub(super) fn is_edited(file: &Path, binding: &Binding, project: &Project) -> bool {
    let directory = canonicalize_lenient(&package_dir(binding, project));
    let bytes = fs_err::read(file).ok();
    bytes.as_deref().map(install_record::digest) != recorded_digest(file, &directory)
}

fn recorded_digest(file: &Path, package_dir: &Path) -> Option<Digest> {
    let bytes = fs_err::read(package_dir.join(install_record::FILE)).ok()?;
    let record = InstallRecord::parse(&bytes, &install_record::FILE).ok()?;
    let path = RelPath::between(package_dir, file).ok()?;
    record.files.get(&path).cloned()
}

fn package_dir(binding: &Binding, project: &Project) -> PathBuf {
    let name = binding.member.name();
    project.area(Area::Plugins).join(name.as_str())
}
