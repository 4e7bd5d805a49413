//! The paths that a package names in its own manifest. They start from that package.

use crate::base::code::Code;
use crate::base::diagnostic::{Result, bail};
use crate::base::path::RelPath;
use crate::formats::address::Address;
use crate::formats::lockfile::Pin;
use crate::formats::manifest::origin::{Origin, Place, Repo};

/// Returns `named`, which a package's manifest gives, as the project must spell it.
///
/// The package came from `parent`, and its files are at `pin`. It fails if a package from elsewhere
/// reaches for this machine's files.
pub(super) fn rebase(named: Origin, parent: &Origin, pin: &Pin) -> Result<Origin> {
    let git_registry = match &named {
        Origin::Registry(address) => Repo::of_registry(address)?,
        Origin::Builtin | Origin::Repo(_) => None,
    };
    let address = match &git_registry {
        Some(repo) => Address::parse(repo.place.address()),
        None => Address::parse(named.address()),
    };
    if named == Origin::Builtin || !address.is_local() {
        return Ok(named);
    }

    let is_relative = address
        .as_path()
        .is_some_and(|path| !path.starts_with(['/', '~']));
    let parent_address = pin.address().unwrap_or(parent.address());
    if is_relative {
        if git_registry.is_none()
            && let Some(rebased) = follow(&named, parent, pin)?
        {
            return Ok(rebased);
        }
    } else if Address::parse(parent_address).is_local() {
        // What is on this machine may name what else is. But the directories that a commit or an
        // archive names are always its own.
        let is_snapshot = matches!(pin, Pin::Git { .. } | Pin::Archive { .. });
        if !is_snapshot || !is_directory(&named) {
            return Ok(named);
        }
    }

    bail!(
        Code::InvalidSource,
        "it names `{}`, which is on this machine and outside its repository", named.address();
        "ask its author to name a registry or a git URL"
    )
}

/// Returns whether `origin` is a plain directory, and not a repository, an archive or a registry.
pub(super) fn is_directory(origin: &Origin) -> bool {
    matches!(origin, Origin::Repo(repo) if matches!(repo.place, Place::Folder(_)))
}

/// Follows the relative path in `named` from `pin`. Returns `None` if it leaves a repository.
fn follow(named: &Origin, parent: &Origin, pin: &Pin) -> Result<Option<Origin>> {
    match (pin, parent) {
        (Pin::Folder { path, subdir }, _) => {
            let joined = normalize(&format!("{path}/{subdir}/{}", named.address()));
            Ok(Some(with_address(named, joined)))
        }
        (
            Pin::Git {
                git,
                commit,
                subdir,
            },
            Origin::Repo(_),
        ) => {
            let same_commit = Place::git(git, Some(&commit.to_string()))?;
            Ok(follow_inside(named, same_commit, subdir))
        }
        (Pin::Archive { subdir, .. }, Origin::Repo(archive)) => {
            Ok(follow_inside(named, archive.place.clone(), subdir))
        }
        (Pin::Git { .. } | Pin::Archive { .. }, Origin::Builtin | Origin::Registry(_))
        | (Pin::Registry {}, _) => Ok(None),
    }
}

/// Follows the directory that `named` is from `subdir` of `place`, if it stays in `place`.
fn follow_inside(named: &Origin, place: Place, subdir: &RelPath) -> Option<Origin> {
    let Origin::Repo(repo) = named else {
        return None;
    };
    let Place::Folder(path) = &repo.place else {
        return None;
    };
    let subdir = subdir.follow(path)?.join(&repo.subdir);
    Some(Origin::Repo(Repo { place, subdir }))
}

fn with_address(origin: &Origin, address: String) -> Origin {
    match origin {
        Origin::Builtin => Origin::Builtin,
        Origin::Registry(_) => Origin::Registry(address),
        Origin::Repo(repo) => Origin::Repo(Repo {
            place: repo.place.at(address),
            subdir: repo.subdir.clone(),
        }),
    }
}

/// Returns `path` without `.`, and with each `..` taken out that follows a directory's name.
fn normalize(path: &str) -> String {
    let mut parts: Vec<&str> = Vec::new();
    for part in path.split('/') {
        let follows_name = parts.last().is_some_and(|last| !["..", "~"].contains(last));
        if part == ".." && follows_name {
            parts.pop();
        } else if !part.is_empty() && part != "." {
            parts.push(part);
        }
    }

    let joined = parts.join("/");
    if path.starts_with('/') {
        format!("/{joined}")
    } else if joined.is_empty() {
        ".".to_owned()
    } else {
        joined
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn normalizing_keeps_only_the_steps_up_that_nothing_cancels() {
        for (path, expected) in [
            ("kit//./../base", "base"),
            ("kit/..", "."),
            ("../kit/../../base", "../../base"),
            ("~/../shared", "~/../shared"),
            ("/srv/kit/../base/", "/srv/base"),
        ] {
            assert_eq!(normalize(path), expected, "{path}");
        }
    }

    #[test]
    fn a_package_from_git_reaches_only_into_its_own_commit() {
        let url = "https://example.com/kits.git";
        let commit = "a".repeat(40);
        let parent = Origin::Repo(Place::git(url, None).unwrap().into());
        let pin = Pin::Git {
            git: url.to_owned(),
            commit: commit.clone().try_into().unwrap(),
            subdir: RelPath::trusted("kits/review"),
        };

        for (path, expected) in [
            ("../base", Some("kits/base")),
            ("./inner", Some("kits/review/inner")),
            ("../../../outside", None),
            ("/etc", None),
            ("~/.ssh", None),
        ] {
            let named = Origin::Repo(Place::Folder(path.to_owned()).into());
            let expected = expected.map(|subdir| {
                Origin::Repo(Repo {
                    place: Place::git(url, Some(&commit)).unwrap(),
                    subdir: RelPath::trusted(subdir),
                })
            });
            assert_eq!(rebase(named, &parent, &pin).ok(), expected, "{path}");
        }
    }
}
