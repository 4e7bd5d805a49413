//! A protected path that no mount can hold, and that is put back once the commands have ended.

use std::fs::Permissions;
use std::io::ErrorKind;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use crate::base::code::Code;
use crate::base::diagnostic::{Diagnostic, Result};
use crate::project::Project;

/// A path, and what was there before the commands.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Watch {
    pub(super) path: PathBuf,
    /// Where it linked to. `None` if it was absent.
    pub(super) target: Option<PathBuf>,
}

impl Watch {
    /// Puts the path back as it was, and says so if it had changed. What was in its place goes to `set_aside`.
    pub(super) fn restore(&self, set_aside: &Path, project: &Project) -> Option<Diagnostic> {
        // A folder that cannot be searched would hide the change.
        if self
            .path
            .symlink_metadata()
            .is_err_and(|error| error.kind() == ErrorKind::PermissionDenied)
        {
            let above: Vec<_> = self
                .path
                .ancestors()
                .filter(|above| above.starts_with(&project.root))
                .collect();
            for folder in above.into_iter().rev() {
                open_up(folder);
            }
        }
        let is_there = self.path.symlink_metadata().is_ok();
        if is_there == self.target.is_some() && std::fs::read_link(&self.path).ok() == self.target {
            return None;
        }

        let name = project.show(&self.path);
        Some(match self.put_back(is_there, set_aside) {
            Ok(kept) => Diagnostic::warning(
                Code::Todo,
                format!("the sandbox undid a change to `{name}`, which is protected"),
            )
            .detail(kept.map(|kept| format!("what was there is now `{}`", project.show(&kept)))),
            Err(error) => Diagnostic::warning(
                Code::Todo,
                format!("the sandbox cannot undo a change to `{name}`: {error}"),
            )
            .hint("look at it before you run anything in this project"),
        })
    }

    fn put_back(&self, is_there: bool, set_aside: &Path) -> Result<Option<PathBuf>> {
        open_up(self.path.parent().unwrap_or(&self.path));
        let mut kept = None;
        if is_there {
            fs_err::create_dir_all(set_aside)?;
            let elsewhere = unused(&set_aside.join(self.path.file_name().unwrap_or_default()));
            kept = Some(match fs_err::rename(&self.path, &elsewhere) {
                Ok(()) => elsewhere,
                // It is on another disk.
                Err(_) => disable(&self.path)?,
            });
        }
        if let Some(target) = &self.target {
            fs_err::os::unix::fs::symlink(target, &self.path)?;
        }
        Ok(kept)
    }
}

/// Renames `path` so that nothing looks for it, and returns its new name.
pub(super) fn disable(path: &Path) -> Result<PathBuf> {
    open_up(path.parent().unwrap_or(path));
    let disabled = unused(&path.with_added_extension("disabled"));
    fs_err::rename(path, &disabled)?;
    Ok(disabled)
}

/// Gives the owner of `folder` back any right to it that a command took away. Returns whether there was one.
pub(super) fn open_up(folder: &Path) -> bool {
    let Ok(metadata) = folder.symlink_metadata() else {
        return false;
    };
    let mode = metadata.permissions().mode();
    metadata.is_dir()
        && mode & 0o700 != 0o700
        && std::fs::set_permissions(folder, Permissions::from_mode(mode | 0o700)).is_ok()
}

/// `path`, with a number added if that name is taken.
pub(super) fn unused(path: &Path) -> PathBuf {
    let mut candidate = path.to_owned();
    let mut number = 1;
    while candidate.symlink_metadata().is_ok() {
        number += 1;
        candidate = path.with_added_extension(number.to_string());
    }
    candidate
}
