//! Repositories as they are now: one package, or a marketplace of them.

use std::sync::Arc;

use semver::Version;

use super::snapshot::Snapshot;
use super::{Fetched, Sources, builtin};
use crate::base::code::Code;
use crate::base::diagnostic::{Diagnostic, Result, bail};
use crate::base::name::{PackageName, slug};
use crate::base::path::RelPath;
use crate::formats::address::{Address, without_credentials};
use crate::formats::manifest::origin::{Origin, Place, Repo};
use crate::formats::package::marketplace::{self, EntrySource, Marketplace, MarketplaceEntry};
use crate::formats::package::{self, PackageMetadata, plugin};
use crate::registry::wire::{Listing, Unknown};

/// What a repository offers to someone who names no package.
pub(crate) enum Contents {
    /// One package, with the name that it gives itself or else its folder's.
    Package(String),
    /// Each entry's name, and why `--all` passes over it if it does.
    Market(Vec<(String, Option<Obstacle>)>),
}

/// Why `--all` passes over an entry of a marketplace.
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

fn obstacle(entry: &MarketplaceEntry, market: &Repo, snapshot: &Snapshot) -> Option<Obstacle> {
    match entry.source() {
        Err(_) => Some(Obstacle::BadSource),
        Ok(_) if PackageName::new(entry.name).is_err() => Some(Obstacle::BadName),
        Ok(EntrySource::Inside(path)) if snapshot.has_folder(&market.subdir.join(&path)) => None,
        Ok(EntrySource::Inside(_)) => Some(Obstacle::NoFolder),
        Ok(EntrySource::Remote(remote))
            if Address::parse(remote.place.address())
                .is_same_repository(Address::parse(market.place.address())) =>
        {
            None
        }
        Ok(EntrySource::Remote(_)) => Some(Obstacle::Elsewhere),
    }
}

impl Sources<'_> {
    fn market(&self, repo: &Repo) -> Result<Arc<Option<Marketplace>>> {
        self.markets.get(repo.clone(), || {
            let path = repo.subdir.join(&RelPath::trusted(marketplace::FILE));
            self.snapshot(repo)?
                .0
                .file(&path)?
                .map(|bytes| Marketplace::parse(&bytes, &path))
                .transpose()
        })
    }

    /// The name that a marketplace gives itself.
    pub(crate) fn market_name(&self, repo: &Repo) -> Result<Option<String>> {
        Ok(Option::as_ref(&*self.market(repo)?)
            .map(|market| market.name.as_str().unwrap_or_default().to_owned()))
    }

    pub(crate) fn contents(&self, repo: &Repo) -> Result<Contents> {
        let market = self.market(repo)?;
        let Some(market) = &*market else {
            let about = PackageMetadata::read(&self.extract(repo)?.0, None)?;
            return Ok(Contents::Package(
                about
                    .name()
                    .map_or_else(|| self.folder_name(repo), str::to_owned),
            ));
        };
        if market.nameless() > 0 {
            self.warn(Diagnostic::warning(
                Code::Todo,
                format!(
                    "the marketplace has entries with no name ({}), which cannot be installed",
                    market.nameless()
                ),
            ));
        }

        let (snapshot, _) = self.snapshot(repo)?;
        let entries = market
            .entries()
            .map(|entry| (entry.name.to_owned(), obstacle(&entry, repo, &snapshot)));
        Ok(Contents::Market(entries.collect()))
    }

    fn folder_name(&self, repo: &Repo) -> String {
        let address = repo.place.address().split('?').next().unwrap_or_default();
        let address = self.local(address).map_or(address.to_owned(), |path| {
            crate::sys::fs::canonicalize_lenient(&path)
                .display()
                .to_string()
        });
        let last = address
            .trim_end_matches("/.git")
            .trim_end_matches('/')
            .rsplit(['/', '\\', ':'])
            .next()
            .unwrap_or_default();
        let last = [".git", ".tar.gz", ".tgz"]
            .iter()
            .fold(last, |name, end| name.strip_suffix(end).unwrap_or(name));
        let name = if repo.subdir.is_root() {
            last
        } else {
            repo.subdir.file_name()
        };
        if PackageName::new(name).is_ok() {
            name.to_owned()
        } else {
            slug(name)
        }
    }

    /// The package `name` of a marketplace, or else the one package that `repo` is.
    pub(crate) fn fetch(&self, repo: &Repo, name: &PackageName) -> Result<Arc<Fetched>> {
        self.fetched.get((repo.clone(), name.clone()), || {
            let market = self.market(repo)?;
            let entry = Option::as_ref(&market)
                .map(|market| self.entry(market, repo, name))
                .transpose()?
                .flatten();
            let read = || {
                let target = match entry.map(|entry| entry.source()).transpose()? {
                    None => repo.clone(),
                    Some(EntrySource::Inside(path)) => Repo {
                        place: repo.place.clone(),
                        subdir: repo.subdir.join(&path),
                    },
                    Some(EntrySource::Remote(remote))
                        if remote.place.is_local() && !repo.place.is_local() =>
                    {
                        bail!(
                            Code::Todo,
                            "a remote marketplace may not name the local repository `{}`",
                            remote.place.address()
                        );
                    }
                    Some(EntrySource::Remote(remote)) => remote,
                };
                let (tree, pin) = self.extract(&target)?;
                self.warnings.inspect(name, &tree);
                let overlay =
                    entry.and_then(|entry| entry.overlay(tree.find(plugin::FILE).is_some()));
                let listed = entry.and_then(|entry| package::parse_version(entry.text("version")?));
                let version = PackageMetadata::read(&tree, overlay.as_ref())?
                    .version()
                    .or(listed);
                Ok(Fetched {
                    digest: self.keep(&tree, &pin),
                    tree,
                    pin,
                    version,
                    entry: overlay,
                })
            };
            read().map_err(|error: crate::Error| error.context(format!("cannot get `{name}`")))
        })
    }

    /// `None` if the marketplace's root is itself a plugin that it does not list.
    fn entry<'m>(
        &self,
        market: &'m Marketplace,
        repo: &Repo,
        name: &PackageName,
    ) -> Result<Option<MarketplaceEntry<'m>>> {
        if let Some(entry) = market.entry(name.as_str()) {
            return Ok(Some(entry));
        }
        let address = without_credentials(repo.place.address());
        if let Some(new) = market.renames[name.as_str()].as_str() {
            bail!(Code::Todo, "`{address}` has renamed `{name}` to `{new}`"; "install `{new}` instead");
        }
        let manifest = self
            .snapshot(repo)?
            .0
            .file(&repo.subdir.join(&RelPath::trusted(plugin::FILE)))?;
        let manifest =
            manifest.and_then(|bytes| serde_json::from_slice::<serde_json::Value>(&bytes).ok());
        if manifest.is_some_and(|manifest| manifest["name"] == name.as_str()) {
            return Ok(None);
        }
        let names: Vec<_> = market.entries().map(|entry| entry.name).collect();
        let missing = Diagnostic::error(Code::Todo, format!("`{address}` has no package `{name}`"));
        Err(missing
            .suggest(
                name.as_str(),
                &names,
                format!("it has {}", crate::base::text::quoted(&names)),
            )
            .into())
    }

    /// The releases that a repository's tags mark, as `NAME--v1.2.3` or else `v1.2.3`. Most wanted first.
    pub(crate) fn tagged(&self, repo: &Repo, name: &PackageName) -> Result<Vec<(Version, Repo)>> {
        let Place::Git {
            url,
            reference: None,
            ..
        } = &repo.place
        else {
            return Ok(Vec::new());
        };
        let refs = self.ref_names(url)?;
        let with_prefix = |prefix: &str| -> Vec<_> {
            let release = |full: &String| {
                let version = Version::parse(
                    full.strip_prefix("refs/tags/")?
                        .strip_prefix(prefix)?
                        .trim_start_matches('v'),
                )
                .ok()?;
                Some((
                    version,
                    Repo {
                        place: Place::git(url, Some(full)).ok()?,
                        subdir: repo.subdir.clone(),
                    },
                ))
            };
            refs.iter().filter_map(release).collect()
        };
        let mut releases = with_prefix(&format!("{name}--"));
        if releases.is_empty() {
            releases = with_prefix("");
            // In a marketplace of many, a plain tag is the marketplace's version and not the plugin's.
            let is_one_of_many = |market: &Marketplace| market.entries().count() > 1;
            if !releases.is_empty()
                && Option::as_ref(&*self.market(repo)?).is_some_and(is_one_of_many)
            {
                releases.clear();
            }
        }
        releases.sort_by(|(a, _), (b, _)| (b.pre.is_empty(), b).cmp(&(a.pre.is_empty(), a)));
        Ok(releases)
    }

    /// Whether `origin` lists a package called `name`.
    pub(crate) fn offers(&self, origin: &Origin, name: &PackageName) -> Result<bool> {
        Ok(match origin {
            Origin::Builtin => !builtin::versions(name.as_str()).is_empty(),
            Origin::Registry(address) => self.index(address, name)?.is_some(),
            Origin::Repo(repo) => Option::as_ref(&*self.market(repo)?)
                .is_some_and(|market| market.entry(name.as_str()).is_some()),
        })
    }

    /// Everything that `origin` lists.
    pub(crate) fn listings(&self, origin: &Origin) -> Result<Vec<Listing>> {
        let listing = |name: &str, version, description: &str| Listing {
            name: name.to_owned(),
            version,
            description: description.to_owned(),
            unknown: Unknown::new(),
        };
        let newest = |name| {
            let about = PackageMetadata::read(
                &builtin::tree(name, builtin::versions(name).first()?)?,
                None,
            )
            .ok()?;
            Some(listing(name, about.version(), about.description()))
        };
        let listed = |entry: MarketplaceEntry| {
            listing(
                entry.name,
                entry.text("version").and_then(package::parse_version),
                entry.text("description").unwrap_or_default(),
            )
        };
        Ok(match origin {
            Origin::Builtin => builtin::names().filter_map(newest).collect(),
            Origin::Registry(address) => self
                .registry(address)?
                .catalogue()?
                .map(|catalogue| catalogue.packages)
                .unwrap_or_default(),
            Origin::Repo(repo) => self
                .market(repo)?
                .iter()
                .flat_map(Marketplace::entries)
                .map(listed)
                .collect(),
        })
    }
}
