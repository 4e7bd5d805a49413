//! Getting exactly the files that a lock names: from the store, or else fetched and verified.

use semver::Version;

use super::fetcher::Fetcher;
use super::snapshot::Snapshot;
use super::{builtin, moved_tag};
use crate::base::code::Code;
use crate::base::diagnostic::{Diagnostic, Result, bail};
use crate::base::digest::Digest;
use crate::base::name::PackageName;
use crate::base::path::RelPath;
use crate::base::tree::Tree;
use crate::formats::lockfile::{Locked, Pin};
use crate::formats::manifest::origin::{Origin, Place, Repo};
use crate::store::Store;

/// Returns the files of `locked`. Only a live directory can give others than were locked.
pub(super) fn locked_tree(locked: &Locked, fetcher: &Fetcher) -> Result<Tree> {
    match &locked.pin {
        Pin::Folder { path, subdir } => {
            let live = Repo {
                place: Place::Folder(path.clone()),
                subdir: subdir.clone(),
            };
            Ok(fetcher.extract(&live)?.tree)
        }
        Pin::Git {
            git,
            commit,
            subdir,
        } => {
            let place = Place::git(git, Some(&commit.to_string()))?;
            from_place(locked, place, subdir, fetcher)
        }
        Pin::Archive { archive, subdir } => {
            from_place(locked, Place::Archive(archive.clone()), subdir, fetcher)
        }
        Pin::Registry {} => match (locked.registry(), &locked.version) {
            (Some(address), Some(version)) => {
                let repo = Repo::of_registry(address)?;
                let server = repo.as_ref().map_or(address, |repo| repo.place.address());
                stored_or_fetched(locked, server, fetcher, || {
                    download_release(address, locked.upstream_name(), version, fetcher)
                })
            }
            (None, _) | (_, None) => from_builtin(locked, fetcher),
        },
    }
}

fn from_place(locked: &Locked, place: Place, subdir: &RelPath, fetcher: &Fetcher) -> Result<Tree> {
    let repo = Repo {
        place,
        subdir: subdir.clone(),
    };
    stored_or_fetched(locked, repo.place.address(), fetcher, || {
        let tree = fetcher.extract(&repo)?.tree;
        // The files are here, so a server that lists no tags is no failure.
        if let Ok(Some(warning)) = moved_tag::find(locked, None, fetcher) {
            fetcher.warnings.add(warning);
        }
        Ok(tree)
    })
}

fn download_release(
    address: &str,
    name: &PackageName,
    version: &Version,
    fetcher: &Fetcher,
) -> Result<Tree> {
    fetcher
        .settings
        .progress("Downloading", format!("{name} v{version}"));
    let archive = fetcher.registry(address)?.archive(name, version)?;
    let extracted = Snapshot::of_archive(archive.as_slice())?.extract(&RelPath::default())?;
    Ok(fetcher.report_omissions(extracted, address))
}

fn from_builtin(locked: &Locked, fetcher: &Fetcher) -> Result<Tree> {
    fetcher
        .addresses
        .check_policies(Origin::Builtin.address())?;

    let name = locked.upstream_name().as_str();
    let version = locked.version.as_ref();
    let Some(tree) = version.and_then(|version| builtin::tree(name, version)) else {
        bail!(
            Code::UnknownPackage,
            "this skillpm does not have that version built in";
            "upgrade skillpm"
        );
    };
    require_digest(locked, Some(&tree.digest()))?;
    Ok(tree)
}

/// Returns the tree with `locked`'s digest: from the store, or else by `fetch` from `address`.
fn stored_or_fetched(
    locked: &Locked,
    address: &str,
    fetcher: &Fetcher,
    fetch: impl FnOnce() -> Result<Tree>,
) -> Result<Tree> {
    // Policy holds for what is in the store too.
    fetcher.addresses.admit(address)?;
    if let Some(digest) = &locked.digest
        && let Some(tree) = Store::new(fetcher.settings).get(digest)
    {
        return Ok(tree);
    }

    let tree = fetch()?;
    let digest = fetcher.store(&tree, &locked.pin);
    require_digest(locked, digest.as_ref())?;
    Ok(tree)
}

fn require_digest(locked: &Locked, actual: Option<&Digest>) -> Result<()> {
    let expected = locked.digest.as_ref();
    if actual == expected {
        return Ok(());
    }

    let message = "its files are not the ones that were published or locked";
    let digests = [
        format!("expected digest: {}", show(expected)),
        format!("  actual digest: {}", show(actual)),
    ];
    let hint = format!(
        "find out why the source changed; to accept the change, run `skillpm update {}`",
        locked.name
    );
    Err(Diagnostic::error(Code::DigestMismatch, message)
        .detail(digests)
        .hint(hint)
        .into())
}

fn show(digest: Option<&Digest>) -> String {
    match digest {
        Some(digest) => digest.to_string(),
        None => "none".to_owned(),
    }
}
