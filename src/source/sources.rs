//! What the commands ask of the places that packages come from.
//!
//! A package's files arrive by one of two methods: [`Sources::fetch`] takes what a repository has
//! now, and [`Sources::restore`] takes what a lock names.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use semver::Version;

use super::addresses::Addresses;
use super::fetcher::{Fetcher, PinnedTree};
use super::market::{self, Contents};
use super::memo::Memo;
use super::tags::{self, TaggedRelease};
use super::{builtin, moved_tag, restore};
use crate::base::code::Code;
use crate::base::diagnostic::{Diagnostic, Result};
use crate::base::digest::Digest;
use crate::base::format;
use crate::base::name::PackageName;
use crate::base::tree::Tree;
use crate::formats::address::without_credentials;
use crate::formats::lockfile::{self, Commit, Locked, Pin};
use crate::formats::manifest::Manifest;
use crate::formats::manifest::origin::{Origin, Place, RefKind, Repo};
use crate::formats::manifest::policy::Policy;
use crate::formats::package::marketplace::{Marketplace, MarketplaceEntry};
use crate::formats::package::plugin::{self, Fields};
use crate::formats::package::{self, PackageMetadata};
use crate::registry::wire::{Index, Release};
use crate::registry::{PackageListing, RegistryReader};
use crate::sys::fs::canonicalize_lenient;
use crate::sys::settings::Settings;
use crate::sys::view::FileView;

/// A package's files, and all that the lock needs to find them again.
#[derive(Clone)]
pub(crate) struct Fetched {
    pub(crate) tree: Tree,
    pub(crate) pin: Pin,
    /// `None` for a live directory, whose files are not pinned.
    pub(crate) digest: Option<Digest>,
    pub(crate) version: Option<Version>,
    /// What the package's entry in a marketplace adds to its own manifest.
    pub(crate) entry: Option<Fields>,
}

/// Every source, for the length of one command. Nothing is fetched twice, even by two threads.
pub(crate) struct Sources<'a> {
    fetcher: Fetcher<'a>,
    markets: Memo<Repo, Option<Marketplace>>,
    /// By the registry's address and the package.
    indexes: Memo<(String, PackageName), Option<Index>>,
    fetched: Memo<(Repo, PackageName), Fetched>,
    restored: Memo<(PackageName, Option<Digest>), Tree>,
}

impl<'a> Sources<'a> {
    /// Returns the sources that `policies` admit. Relative paths start from `root`, and one into
    /// the project means what `files` has there.
    pub(crate) fn new(
        root: &Path,
        files: FileView,
        settings: &'a Settings,
        policies: Vec<Policy>,
        scope_flag: &'static str,
    ) -> Self {
        Self {
            fetcher: Fetcher::new(
                settings,
                Addresses::new(root, &settings.home, files, policies),
                scope_flag,
            ),
            markets: Memo::default(),
            indexes: Memo::default(),
            fetched: Memo::default(),
            restored: Memo::default(),
        }
    }

    /// Returns what a suggested command needs to act on the same scope.
    pub(crate) fn scope_flag(&self) -> &'static str {
        self.fetcher.scope_flag
    }

    /// Returns the package `name` of the marketplace in `repo`, or else the one package that it is.
    pub(crate) fn fetch(&self, repo: &Repo, name: &PackageName) -> Result<Arc<Fetched>> {
        self.fetched.get((repo.clone(), name.clone()), || {
            let market = self.market(repo)?;
            let entry = match &*market {
                Some(market) => self.find_entry(market, repo, name)?,
                None => None,
            };
            self.read_package(repo, name, entry)
                .map_err(|error| error.context(format!("cannot get `{name}`")))
        })
    }

    /// Returns exactly the files that `locked` names: from the store, or else fetched and verified.
    pub(crate) fn restore(&self, locked: &Locked) -> Result<Fetched> {
        let key = (locked.name.clone(), locked.digest.clone());
        let tree = self
            .restored
            .get(key, || restore::locked_tree(locked, &self.fetcher))
            .map_err(|error| error.context(format!("cannot get `{}`", locked.name)))?;
        self.fetcher.warnings.inspect(&locked.name, &tree);

        let entry = match &locked.entry {
            Some(json) => Some(format::json(json.as_bytes(), &lockfile::FILE)?),
            None => None,
        };
        Ok(Fetched {
            tree: Tree::clone(&tree),
            pin: locked.pin.clone(),
            digest: locked.digest.clone(),
            version: locked.version.clone(),
            entry,
        })
    }

    /// Returns what `repo` offers to someone who names no package.
    pub(crate) fn contents(&self, repo: &Repo) -> Result<Contents> {
        let market = self.market(repo)?;
        let Some(market) = &*market else {
            return Ok(Contents::Package(self.package_name(repo)?));
        };

        if market.nameless() > 0 {
            let message = format!(
                "the marketplace has entries with no name ({}), which cannot be installed",
                market.nameless()
            );
            self.warn(Diagnostic::warning(Code::InvalidFile, message));
        }
        let snapshot = self.fetcher.snapshot(repo)?.snapshot;
        Ok(Contents::Market(market::offers(market, repo, &snapshot)))
    }

    /// Returns the name that the marketplace in `repo` gives itself. `None` if it is not one.
    pub(crate) fn market_name(&self, repo: &Repo) -> Result<Option<String>> {
        match &*self.market(repo)? {
            Some(market) => Ok(Some(market.name.as_str().unwrap_or_default().to_owned())),
            None => Ok(None),
        }
    }

    /// Returns whether `origin` lists a package called `name`.
    pub(crate) fn offers(&self, origin: &Origin, name: &PackageName) -> Result<bool> {
        match origin {
            Origin::Builtin => Ok(!builtin::versions(name.as_str()).is_empty()),
            Origin::Registry(address) => Ok(self.index(address, name)?.is_some()),
            Origin::Repo(repo) => match &*self.market(repo)? {
                Some(market) => Ok(market.entry(name.as_str()).is_some()),
                None => Ok(false),
            },
        }
    }

    /// Returns every package that `origin` lists.
    pub(crate) fn listings(&self, origin: &Origin) -> Result<Vec<PackageListing>> {
        match origin {
            Origin::Builtin => Ok(builtin::listings()),
            Origin::Registry(address) => {
                Ok(self.registry(address)?.catalogue()?.unwrap_or_default())
            }
            Origin::Repo(repo) => match &*self.market(repo)? {
                Some(market) => Ok(market.entries().map(market::listing).collect()),
                None => Ok(Vec::new()),
            },
        }
    }

    /// Returns the releases that are tagged `NAME--v1.2.3` or else `v1.2.3`, most wanted first.
    ///
    /// There are none unless `repo` is a git repository whose ref is left open.
    pub(crate) fn tagged(&self, repo: &Repo, name: &PackageName) -> Result<Vec<TaggedRelease>> {
        let Place::Git {
            url,
            reference: None,
            ..
        } = &repo.place
        else {
            return Ok(Vec::new());
        };
        let refs = self.ref_names(url)?;

        let named = tags::releases(&refs, &format!("{name}--"), url, &repo.subdir);
        if !named.is_empty() {
            return Ok(named);
        }

        // In a marketplace of many, a plain tag is the marketplace's version and not the plugin's.
        let plain = tags::releases(&refs, "", url, &repo.subdir);
        if !plain.is_empty()
            && let Some(market) = &*self.market(repo)?
            && market.entries().count() > 1
        {
            return Ok(Vec::new());
        }
        Ok(plain)
    }

    /// Returns the highest tag above the one that `place` is at, if that names a version.
    pub(crate) fn newer_tag(&self, place: &Place) -> Result<Option<(String, Version)>> {
        if let Place::Git {
            url,
            reference: Some(reference),
            kind: RefKind::Any,
        } = place
            && let Some((prefix, pinned)) = tags::split(reference)
        {
            return Ok(tags::highest_above(&self.ref_names(url)?, prefix, &pinned));
        }
        Ok(None)
    }

    /// Returns a warning if the tag that `locked` was taken from is now at another commit.
    pub(crate) fn moved_tag(
        &self,
        locked: &Locked,
        manifest: &Manifest,
    ) -> Result<Option<Diagnostic>> {
        let dependency = manifest.dependencies.get(&locked.name);
        let range = dependency.and_then(|dependency| dependency.version.as_ref());
        moved_tag::find(locked, range, &self.fetcher)
    }

    /// Returns a repository's branches and tags, as `refs/heads/NAME` and `refs/tags/NAME`.
    pub(crate) fn ref_names(&self, url: &str) -> Result<Vec<String>> {
        let refs = self.fetcher.remote(url)?.refs()?;
        Ok(refs.names().map(str::to_owned).collect())
    }

    /// Returns `commit` of the repository at `url` and all its ancestors, each before its parents.
    pub(crate) fn history(&self, url: &str, commit: &Commit) -> Result<Vec<Commit>> {
        self.fetcher.remote(url)?.history(commit)
    }

    /// Returns a reader of the static registry at `address`.
    pub(crate) fn registry(&self, address: &str) -> Result<RegistryReader<'_>> {
        self.fetcher.registry(address)
    }

    /// Returns the releases of `name` in the registry at `address`, if it has the package.
    pub(crate) fn index(&self, address: &str, name: &PackageName) -> Result<Arc<Option<Index>>> {
        let key = (without_credentials(address), name.clone());
        self.indexes
            .get(key, || self.registry(address)?.index(name))
    }

    /// Returns the locked release if it is known to be yanked. An unreachable registry says no.
    pub(crate) fn yanked(&self, locked: &Locked) -> Option<Release> {
        if let Some(address) = locked.registry()
            && let Some(version) = &locked.version
            && let Ok(index) = self.index(address, locked.upstream_name())
            && let Some(index) = &*index
        {
            return index.yanked(version).cloned();
        }
        None
    }

    /// Returns the path that `address` names, if it is on this machine.
    pub(crate) fn local(&self, address: &str) -> Option<PathBuf> {
        self.fetcher.addresses.local_path(address)
    }

    /// Adds a warning to the command's report.
    pub(crate) fn warn(&self, warning: Diagnostic) {
        self.fetcher.warnings.add(warning);
    }

    /// Returns the warnings so far, which are then forgotten.
    pub(crate) fn take_warnings(&self) -> Vec<Diagnostic> {
        self.fetcher.warnings.take()
    }

    fn market(&self, repo: &Repo) -> Result<Arc<Option<Marketplace>>> {
        self.markets.get(repo.clone(), || {
            market::read(repo, &self.fetcher.snapshot(repo)?.snapshot)
        })
    }

    /// Returns the entry `name`, or `None` if that is the marketplace's own, unlisted plugin.
    fn find_entry<'m>(
        &self,
        market: &'m Marketplace,
        repo: &Repo,
        name: &PackageName,
    ) -> Result<Option<MarketplaceEntry<'m>>> {
        let entry = market.entry(name.as_str());
        if entry.is_none() {
            let snapshot = self.fetcher.snapshot(repo)?.snapshot;
            market::require_root_plugin(name, market, repo, &snapshot)?;
        }
        Ok(entry)
    }

    /// Reads the package that `entry` points to or, with none, the one in `repo` itself.
    fn read_package(
        &self,
        repo: &Repo,
        name: &PackageName,
        entry: Option<MarketplaceEntry>,
    ) -> Result<Fetched> {
        let PinnedTree { tree, pin } = match &entry {
            Some(entry) => self.fetcher.extract(&market::location_of(entry, repo)?)?,
            None => self.fetcher.extract(repo)?,
        };
        self.fetcher.warnings.inspect(name, &tree);

        let has_manifest = tree.find(plugin::FILE).is_some();
        let overlay = entry.and_then(|entry| entry.overlay(has_manifest));
        let own_version = PackageMetadata::read(&tree, overlay.as_ref())?.version();
        let listed_version = entry.and_then(|entry| package::parse_version(entry.text("version")?));
        Ok(Fetched {
            digest: self.fetcher.store(&tree, &pin),
            tree,
            pin,
            version: own_version.or(listed_version),
            entry: overlay,
        })
    }

    /// Returns the name of the one package in `repo`.
    fn package_name(&self, repo: &Repo) -> Result<String> {
        let tree = self.fetcher.extract(repo)?.tree;
        if let Some(name) = PackageMetadata::read(&tree, None)?.name() {
            return Ok(name.to_owned());
        }

        let without_query = repo.place.address().split('?').next().unwrap_or_default();
        // A path such as `.` says nothing until it is resolved.
        let address = match self.local(without_query) {
            Some(path) => canonicalize_lenient(&path).display().to_string(),
            None => without_query.to_owned(),
        };
        Ok(market::default_name(&address, &repo.subdir))
    }
}
