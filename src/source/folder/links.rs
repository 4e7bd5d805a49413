//! Where a package's links may lead on this machine, and the names that no package ever takes.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use crate::base::diagnostic::Result;
use crate::base::tree;
use crate::source::flaws::Omission;
use crate::sys::{fs, git};

/// The litter of tools, and the dependencies and state that a directory has as a project.
const NEVER_PACKED: [&str; 9] = [
    ".git",
    ".DS_Store",
    "node_modules",
    "__pycache__",
    "skillpm.lock",
    "skillpm-reviews.toml",
    "skillpm-edits",
    "settings.local.json",
    ".skillpm-lock",
];

/// The endings of `.env.*` files that hold no real values.
const ENV_TEMPLATES: [&str; 3] = [".example", ".sample", ".template"];

/// Returns whether a file or directory called `name` stays out of every package.
pub(super) fn is_never_packed(name: &str) -> bool {
    NEVER_PACKED.contains(&name) || tree::is_metadata(name) || holds_secrets(name)
}

fn holds_secrets(name: &str) -> bool {
    let is_template = ENV_TEMPLATES.iter().any(|ending| name.ends_with(ending));
    name == ".env" || (name.starts_with(".env.") && !is_template)
}

/// Returns the directory that the links of the package in `root` may lead into.
pub(super) fn boundary(root: &Path) -> &Path {
    match git::working_tree(root) {
        // A home directory that is kept in git is no reason to let a package read all of it.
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_env_file_is_packed_only_if_it_is_a_template() {
        for (name, expected) in [
            (".env", true),
            (".env.production", true),
            (".env.example", false),
            (".envrc", false),
        ] {
            assert_eq!(is_never_packed(name), expected, "{name}");
        }
    }
}
