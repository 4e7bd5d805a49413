//! Where a package's links may lead on this machine.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use super::never_packed::is_never_packed;
use crate::base::diagnostic::Result;
use crate::source::flaws::Omission;
use crate::sys::{fs, git};

/// Returns the directory that the links of the package in `root` may lead into.
pub(super) fn boundary(root: &Path) -> &Path {
    match git::working_tree(root) {
        // A repository with a `.ssh` is someone's home directory, which a package must not reach.
        Some(top) if !top.join(".ssh").exists() => top,
        Some(_) | None => root,
    }
}

/// Returns where `link` leads, if a package may have what is there.
pub(super) fn follow(link: &Path, boundary: &Path) -> Result<PathBuf, Omission> {
    let real = dunce::canonicalize(link).map_err(|error| unresolvable(link, &error))?;
    let Ok(inside) = real.strip_prefix(boundary) else {
        return Err(Omission::Outside {
            target: target_of(link),
        });
    };

    let is_private = inside
        .iter()
        .any(|part| is_never_packed(&part.to_string_lossy()));
    if is_private && real != link {
        return Err(Omission::Private {
            target: target_of(link),
        });
    }
    Ok(real)
}

fn unresolvable(link: &Path, error: &std::io::Error) -> Omission {
    let target = target_of(link);
    if fs::is_absent(error) {
        Omission::Dangling { target }
    } else if error.kind() == ErrorKind::PermissionDenied {
        Omission::Private { target }
    } else {
        Omission::Loop
    }
}

/// Returns the target of `link` as it is written, for a message.
pub(super) fn target_of(link: &Path) -> String {
    let target = std::fs::read_link(link).unwrap_or_default();
    target.display().to_string()
}
