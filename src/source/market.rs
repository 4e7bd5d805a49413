//! What a repository offers: one package, or a marketplace of them.

use super::snapshot::Snapshot;
use crate::base::code::Code;
use crate::base::diagnostic::{Diagnostic, Error, Result, bail};
use crate::base::name::{PackageName, slug};
use crate::base::path::RelPath;
use crate::base::text::quoted;
use crate::formats::address::{Address, without_credentials};
use crate::formats::manifest::origin::Repo;
use crate::formats::package::marketplace::{self, EntrySource, Marketplace, MarketplaceEntry};
use crate::formats::package::{self, plugin};
use crate::registry::PackageListing;

/// What a repository offers to someone who names no package.
pub(crate) enum Contents {
    /// One package, with the name that it gives itself or else its directory's.
    Package(String),
    Market(Vec<Offer>),
}

/// One entry of a marketplace.
pub(crate) struct Offer {
    pub(crate) name: String,
    /// Why `--all` skips it, if it does.
    pub(crate) obstacle: Option<Obstacle>,
}

/// Why `--all` skips an entry of a marketplace.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, strum::Display)]
pub(crate) enum Obstacle {
    #[strum(to_string = "it is in another repository")]
    Elsewhere,
    #[strum(to_string = "its folder is missing or is a submodule")]
    NoFolder,
    #[strum(to_string = "its name is not valid")]
    BadName,
    #[strum(to_string = "its source is not one that skillpm can read")]
    BadSource,
}

/// Reads the marketplace in `repo`, whose files are `snapshot`. `None` if it is not one.
pub(super) fn read(repo: &Repo, snapshot: &Snapshot) -> Result<Option<Marketplace>> {
    let path = repo.subdir.join(&RelPath::trusted(marketplace::FILE));
    match snapshot.file(&path)? {
        Some(bytes) => Ok(Some(Marketplace::parse(&bytes, &path)?)),
        None => Ok(None),
    }
}

/// Returns every entry of `market`, which is in `repo`.
pub(super) fn offers(market: &Marketplace, repo: &Repo, snapshot: &Snapshot) -> Vec<Offer> {
    market
        .entries()
        .map(|entry| Offer {
            name: entry.name.to_owned(),
            obstacle: obstacle(&entry, repo, snapshot),
        })
        .collect()
}

fn obstacle(entry: &MarketplaceEntry, repo: &Repo, snapshot: &Snapshot) -> Option<Obstacle> {
    let Ok(source) = entry.source() else {
        return Some(Obstacle::BadSource);
    };
    if PackageName::new(entry.name).is_err() {
        return Some(Obstacle::BadName);
    }

    match source {
        EntrySource::Inside(path) if snapshot.has_dir(&repo.subdir.join(&path)) => None,
        EntrySource::Inside(_) => Some(Obstacle::NoFolder),
        EntrySource::Remote(remote) if is_same_repository(&remote, repo) => None,
        EntrySource::Remote(_) => Some(Obstacle::Elsewhere),
    }
}

fn is_same_repository(a: &Repo, b: &Repo) -> bool {
    Address::parse(a.place.address()).is_same_repository(Address::parse(b.place.address()))
}

/// Returns an entry as `search` shows it.
pub(super) fn listing(entry: MarketplaceEntry) -> PackageListing {
    PackageListing {
        name: entry.name.to_owned(),
        version: entry.text("version").and_then(package::parse_version),
        description: entry.text("description").unwrap_or_default().to_owned(),
    }
}

/// Returns where the files of `entry` are, which the marketplace in `repo` lists.
pub(super) fn location_of(entry: &MarketplaceEntry, repo: &Repo) -> Result<Repo> {
    match entry.source()? {
        EntrySource::Inside(_) if repo.place.is_marketplace_json() => bail!(
            Code::InvalidSource,
            "its source is a path, and a marketplace's JSON comes with no files";
            "add the git repository that holds the marketplace instead"
        ),
        EntrySource::Inside(path) => Ok(Repo {
            place: repo.place.clone(),
            subdir: repo.subdir.join(&path),
        }),
        EntrySource::Remote(target) if target.place.is_local() && !repo.place.is_local() => bail!(
            Code::InvalidSource,
            "a remote marketplace may not name the local repository `{}`",
            target.place.address()
        ),
        EntrySource::Remote(target) => Ok(target),
    }
}

/// Checks a `name` that `market` does not list. It passes only if the marketplace's own directory
/// is a plugin of that name.
pub(super) fn require_root_plugin(
    name: &PackageName,
    market: &Marketplace,
    repo: &Repo,
    snapshot: &Snapshot,
) -> Result<()> {
    if let Some(new) = market.renames[name.as_str()].as_str() {
        bail!(
            Code::UnknownPackage,
            "`{}` has renamed `{name}` to `{new}`", without_credentials(repo.place.address());
            "install `{new}` instead"
        );
    }

    let manifest_path = repo.subdir.join(&RelPath::trusted(plugin::FILE));
    if let Some(bytes) = snapshot.file(&manifest_path)?
        && let Ok(manifest) = serde_json::from_slice::<serde_json::Value>(&bytes)
        && manifest["name"] == name.as_str()
    {
        return Ok(());
    }
    Err(not_listed(name, market, repo))
}

fn not_listed(name: &PackageName, market: &Marketplace, repo: &Repo) -> Error {
    let address = without_credentials(repo.place.address());
    let names: Vec<_> = market.entries().map(|entry| entry.name).collect();
    Diagnostic::error(
        Code::UnknownPackage,
        format!("`{address}` has no package `{name}`"),
    )
    .suggest(name.as_str(), &names, format!("it has {}", quoted(&names)))
    .into()
}

/// Returns a name for a package that gives itself none, from its `subdir` or else its `address`.
pub(super) fn default_name(address: &str, subdir: &RelPath) -> String {
    let name = if subdir.is_root() {
        last_segment(address)
    } else {
        subdir.file_name()
    };
    if PackageName::new(name).is_ok() {
        name.to_owned()
    } else {
        slug(name)
    }
}

/// Returns the last part of a URL or a path, without the ending of a repository or an archive.
fn last_segment(address: &str) -> &str {
    let address = address.trim_end_matches("/.git").trim_end_matches('/');
    let mut last = address.rsplit(['/', '\\', ':']).next().unwrap_or_default();
    for ending in [".git", ".tar.gz", ".tgz"] {
        last = last.strip_suffix(ending).unwrap_or(last);
    }
    last
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_nameless_package_is_named_after_where_it_is() {
        for (address, subdir, expected) in [
            ("https://example.test/team/kit.git", "", "kit"),
            ("git@example.test:kit", "", "kit"),
            ("/srv/kit/.git", "", "kit"),
            ("/downloads/kit.tar.gz", "", "kit"),
            (r"C:\work\kit", "", "kit"),
            ("/work/My Kit/", "", "my-kit"),
            ("https://example.test/team/all", "plugins/kit", "kit"),
        ] {
            let name = default_name(address, &RelPath::trusted(subdir));
            assert_eq!(name, expected, "{address}");
        }
    }
}
