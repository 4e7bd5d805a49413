//! Reading a file of the scope's own that is to go into a package.

use super::Project;
use crate::base::code::Code;
use crate::base::diagnostic::{Result, bail};
use crate::base::name::Scope;
use crate::base::path::RelPath;
use crate::base::tree::Allowance;
use crate::formats::install_record;
use crate::sys::fs;

/// Returns the bytes of the file at `path` from the manifest, or `None` if there is none.
///
/// A repository must not get a file from elsewhere on this machine into a prompt, and some clones
/// have text in place of links. So in a project, no part of the path may be a link.
pub(crate) fn read(project: &Project, path: &RelPath) -> Result<Option<Vec<u8>>> {
    let file = project.files.file(&path.under(&project.root))?;
    for part in file.ancestors().take(path.parts().count()) {
        if project.scope == Scope::Project && part.is_symlink() {
            bail!(
                Code::UnsafeLink,
                "`{}` is a link", project.show(part);
                "name the file itself, or replace the link with a copy"
            );
        }
        if part.join(install_record::FILE).exists() {
            bail!(
                Code::InvalidPath,
                "`{path}` is among the files that skillpm installs";
                "keep it outside `{}`", project.show(part)
            );
        }
    }

    if let Ok(metadata) = fs_err::metadata(&file) {
        if !metadata.is_file() {
            bail!(Code::InvalidPath, "`{path}` is not a file"; "name a file, as in `docs/reviewer.md`");
        }
        Allowance::default().spend(path, metadata.len())?;
    }
    fs::read_bytes(&file)
}
