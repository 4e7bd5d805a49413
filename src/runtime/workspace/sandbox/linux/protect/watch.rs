//! A protected path that no mount can hold, and that is put back once the commands have ended.

use std::fs::Permissions;
use std::io::ErrorKind;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use crate::base::code::Code;
use crate::base::diagnostic::{Diagnostic, Result};
use crate::runtime::workspace::directory::WorkDir;

/// A path, and what was there before the commands.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Watch {
    pub(crate) path: PathBuf,
    /// Where it linked to. `None` if it was absent.
    pub(crate) target: Option<PathBuf>,
}

impl Watch {
    /// Puts the path back as it was, and says so if it had changed. What was in its place goes to
    /// `set_aside`.
    pub(crate) fn restore(&self, set_aside: &Path, work_dir: &WorkDir) -> Option<Diagnostic> {
        self.make_reachable(work_dir);
        let is_there = self.path.symlink_metadata().is_ok();
        if is_there == self.target.is_some() && std::fs::read_link(&self.path).ok() == self.target {
            return None;
        }

        let name = work_dir.show(&self.path);
        let warning = match self.put_back(set_aside) {
            Ok(kept) => {
                let message = format!("the sandbox undid a change to `{name}`, which is protected");
                let kept = kept.map(|kept| work_dir.show(&kept));
                Diagnostic::warning(Code::Sandbox, message)
                    .detail(kept.map(|kept| format!("what was there is now `{kept}`")))
            }
            Err(error) => {
                let message = format!("the sandbox cannot undo a change to `{name}`: {error}");
                Diagnostic::warning(Code::Sandbox, message)
                    .hint("look at it before you run anything in this project")
            }
        };
        Some(warning)
    }

    /// Opens any directory above the path that a command has closed, since that would hide a
    /// change.
    fn make_reachable(&self, work_dir: &WorkDir) {
        let metadata = self.path.symlink_metadata();
        if !metadata.is_err_and(|error| error.kind() == ErrorKind::PermissionDenied) {
            return;
        }
        let ancestors: Vec<_> = self.path.ancestors().collect();
        for directory in ancestors.into_iter().rev() {
            if directory.starts_with(work_dir.root()) {
                restore_owner_access(directory);
            }
        }
    }

    /// Returns where it has moved what was at the path, if anything was.
    fn put_back(&self, set_aside: &Path) -> Result<Option<PathBuf>> {
        restore_owner_access(self.path.parent().unwrap_or(&self.path));
        let mut kept = None;
        if self.path.symlink_metadata().is_ok() {
            fs_err::create_dir_all(set_aside)?;
            let elsewhere = unused_name(&set_aside.join(self.path.file_name().unwrap_or_default()));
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
pub(crate) fn disable(path: &Path) -> Result<PathBuf> {
    restore_owner_access(path.parent().unwrap_or(path));
    let disabled = unused_name(&path.with_added_extension("disabled"));
    fs_err::rename(path, &disabled)?;
    Ok(disabled)
}

/// Gives the owner of `directory` back any right to it that a command took away. Returns whether
/// there was one.
pub(crate) fn restore_owner_access(directory: &Path) -> bool {
    let Ok(metadata) = directory.symlink_metadata() else {
        return false;
    };
    let mode = metadata.permissions().mode();
    metadata.is_dir()
        && mode & 0o700 != 0o700
        && std::fs::set_permissions(directory, Permissions::from_mode(mode | 0o700)).is_ok()
}

/// Returns `path`, with a number added if that name is taken.
pub(crate) fn unused_name(path: &Path) -> PathBuf {
    let mut candidate = path.to_owned();
    let mut number = 1;
    while candidate.symlink_metadata().is_ok() {
        number += 1;
        candidate = path.with_added_extension(number.to_string());
    }
    candidate
}
