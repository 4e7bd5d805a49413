//! The parts of a typed spec that only the machine or the server can settle.

use std::path::{Path, PathBuf};

use crate::base::diagnostic::Result;
use crate::base::name::Scope;
use crate::base::path::RelPath;
use crate::formats::address::Address;
use crate::formats::manifest::origin::{Place, Repo};
use crate::project::Project;
use crate::source::Sources;
use crate::sys::fs::canonicalize_lenient;

/// Returns `place`, which was typed in `cwd`, as the manifest must hold it.
///
/// A project's paths start from its root, so that a clone finds them too.
pub(super) fn for_manifest(place: &Place, project: &Project, cwd: &Path) -> Place {
    let typed = place.address();
    let is_file_url = matches!(Address::parse(typed), Address::FileUrl(_));
    if !place.is_local() || is_file_url || typed.starts_with("~/") {
        return place.clone();
    }

    let mut path = canonicalize_lenient(&cwd.join(typed));
    let is_meant_absolute = Path::new(typed).is_absolute() && !path.starts_with(&project.root);
    if project.scope != Scope::User
        && !is_meant_absolute
        && let Some(relative) = relative_to(&project.root, &path)
    {
        path = relative;
    }

    let text = path.display().to_string().replace('\\', "/");
    let text = text.trim_end_matches('/');
    let address = if text.is_empty() {
        ".".to_owned()
    } else if matches!(place, Place::Git { .. }) && !text.starts_with(['.', '/']) {
        // Git would take a bare word for the name of a remote.
        format!("./{text}")
    } else {
        text.to_owned()
    };
    place.at(address)
}

/// Returns the way from `base` to `path`. There is none between two drives.
fn relative_to(base: &Path, path: &Path) -> Option<PathBuf> {
    for (steps_up, ancestor) in base.ancestors().enumerate() {
        if let Ok(rest) = path.strip_prefix(ancestor) {
            return Some(PathBuf::from("../".repeat(steps_up)).join(rest));
        }
    }
    None
}

/// Returns the repository of a URL that was pasted from a browser.
///
/// A ref may hold slashes, so only the server knows where it ends in `ref_and_path`.
pub(super) fn pasted_repo(url: &str, ref_and_path: &str, sources: &Sources) -> Result<Repo> {
    let refs = sources.ref_names(url)?;
    let (reference, path) = split_ref(ref_and_path, &refs);
    Ok(Repo {
        place: Place::git(url, Some(reference))?,
        subdir: RelPath::new(path)?,
    })
}

/// Splits after the longest branch or tag among `refs`. With none, the first part is a commit.
fn split_ref<'a>(ref_and_path: &'a str, refs: &[String]) -> (&'a str, &'a str) {
    let mut length = ref_and_path.find('/').unwrap_or(ref_and_path.len());
    for full_name in refs {
        let branch = full_name.strip_prefix("refs/heads/");
        if let Some(name) = branch.or(full_name.strip_prefix("refs/tags/"))
            && let Some(rest) = ref_and_path.strip_prefix(name)
            && (rest.is_empty() || rest.starts_with('/'))
        {
            length = length.max(name.len());
        }
    }

    let (reference, path) = ref_and_path.split_at(length);
    (reference, path.trim_start_matches('/'))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_longest_ref_that_ends_at_a_slash_is_taken() {
        let refs = ["refs/heads/fix", "refs/tags/fix/v2", "refs/heads/team/a"].map(str::to_owned);
        for (pasted, expected) in [
            ("fix", ("fix", "")),
            ("fix/kits/a", ("fix", "kits/a")),
            ("fix/v2/kits", ("fix/v2", "kits")),
            ("team/ab/kits", ("team", "ab/kits")),
            ("3f2a9c1/kits", ("3f2a9c1", "kits")),
        ] {
            assert_eq!(split_ref(pasted, &refs), expected);
        }
    }
}
