//! Reaching repositories, archives, directories and registries, each at most once in a command.

use std::io::BufReader;
use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use super::addresses::Addresses;
use super::flaws::Extracted;
use super::git::{CommitReader, Remote};
use super::memo::Memo;
use super::snapshot::Snapshot;
use super::warnings::Warnings;
use crate::base::code::Code;
use crate::base::diagnostic::{Diagnostic, Result, bail};
use crate::base::digest::Digest;
use crate::base::path::RelPath;
use crate::base::tree::{self, Tree};
use crate::formats::address::{http_url, is_json_url, without_credentials};
use crate::formats::lockfile::Pin;
use crate::formats::manifest::origin::{Place, Repo};
use crate::formats::package::marketplace;
use crate::registry::{RegistryReader, wire};
use crate::store::Store;
use crate::sys::http::Downloader;
use crate::sys::lock::Lock;
use crate::sys::settings::Settings;

/// The connections and snapshots of one command. It reaches no address before policy admits it.
pub(super) struct Fetcher<'a> {
    pub(super) settings: &'a Settings,
    pub(super) addresses: Addresses,
    pub(super) warnings: Warnings,
    /// What a suggested command needs to act on the same scope.
    pub(super) scope_flag: &'static str,
    http: Downloader<'a>,
    /// By their URLs, without credentials.
    remotes: Memo<String, Remote>,
    snapshots: Memo<Place, Snapshot>,
    /// Dropped last, since a snapshot may still write to the cache as it goes.
    no_pruning: OnceLock<Option<Lock>>,
}

/// All the files of a place, and the pin of one directory among them.
pub(super) struct PinnedSnapshot {
    pub(super) snapshot: Arc<Snapshot>,
    pub(super) pin: Pin,
}

/// The files of one package, and the pin by which they can be found again.
pub(super) struct PinnedTree {
    pub(super) tree: Tree,
    pub(super) pin: Pin,
}

impl<'a> Fetcher<'a> {
    /// Returns a fetcher that has reached nothing yet.
    pub(super) fn new(
        settings: &'a Settings,
        addresses: Addresses,
        scope_flag: &'static str,
    ) -> Self {
        Self {
            settings,
            addresses,
            warnings: Warnings::default(),
            scope_flag,
            http: Downloader::new(settings),
            remotes: Memo::default(),
            snapshots: Memo::default(),
            no_pruning: OnceLock::new(),
        }
    }

    /// Returns the git repository at `url`. Its server is not contacted yet.
    pub(super) fn remote(&self, url: &str) -> Result<Arc<Remote>> {
        let admitted = self.addresses.admit(url)?;
        self.block_pruning();
        self.remotes.get(without_credentials(url), || {
            Ok(Remote::new(&admitted, self.addresses.root(), self.settings))
        })
    }

    /// Returns a reader of the static registry at `address`.
    pub(super) fn registry(&self, address: &str) -> Result<RegistryReader<'_>> {
        if let Some(repo) = Repo::of_registry(address)? {
            let snapshot = self.snapshot(&repo)?.snapshot;
            return Ok(RegistryReader::Commit {
                address: without_credentials(address),
                read: Box::new(move |path| snapshot.file(&repo.subdir.join(&RelPath::new(path)?))),
            });
        }
        if let Some(url) = http_url(&self.addresses.admit(address)?) {
            return Ok(RegistryReader::Web(url, &self.http));
        }
        let Some(dir) = self.addresses.local_path(address) else {
            bail!(
                Code::InvalidSource,
                "cannot read the registry `{address}`";
                "give the HTTP URL or the folder that it is served from"
            );
        };
        Ok(RegistryReader::Folder(dir))
    }

    /// Returns the files of `repo`'s place as they are now.
    pub(super) fn snapshot(&self, repo: &Repo) -> Result<PinnedSnapshot> {
        let address = without_credentials(repo.place.address());
        let subdir = repo.subdir.clone();

        match &repo.place {
            Place::Git {
                url,
                reference,
                kind,
            } => {
                let remote = self.remote(url)?;
                let repository = remote.repository(reference.as_deref(), *kind)?;
                let commit = repository.commit.clone();
                // Two refs that name one commit share its snapshot.
                let at_commit = Place::git(&address, Some(&commit.to_string()))?;
                let snapshot = self.snapshots.get(at_commit, || {
                    Snapshot::of_commit(CommitReader::new(remote, repository))
                })?;
                let pin = Pin::Git {
                    git: address,
                    commit,
                    subdir,
                };
                Ok(PinnedSnapshot { snapshot, pin })
            }
            Place::Archive(typed) => {
                let snapshot = self
                    .snapshots
                    .get(repo.place.clone(), || self.read_archive(typed))
                    .map_err(|error| error.context(format!("cannot read `{address}`")))?;
                let pin = Pin::Archive {
                    archive: address,
                    subdir,
                };
                Ok(PinnedSnapshot { snapshot, pin })
            }
            Place::Folder(_) => {
                let snapshot = Arc::new(self.open_dir(&address)?);
                let pin = Pin::Folder {
                    path: address,
                    subdir,
                };
                Ok(PinnedSnapshot { snapshot, pin })
            }
        }
    }

    /// Returns the package in `repo` as it is now.
    pub(super) fn extract(&self, repo: &Repo) -> Result<PinnedTree> {
        let PinnedSnapshot { snapshot, pin } = self.snapshot(repo)?;
        let extracted = snapshot.extract(&repo.subdir)?;
        let tree = self.report_omissions(extracted, repo.place.address());
        Ok(PinnedTree { tree, pin })
    }

    /// Warns of what was left out of the package from `address`, and returns the rest.
    pub(super) fn report_omissions(&self, extracted: Extracted, address: &str) -> Tree {
        for warning in extracted.warnings {
            let place = format!("in `{}`", without_credentials(address));
            self.warnings.add(warning.detail([place]));
        }
        extracted.tree
    }

    /// Puts `tree` in the store, and returns its digest.
    ///
    /// A live directory is neither stored nor pinned.
    pub(super) fn store(&self, tree: &Tree, pin: &Pin) -> Option<Digest> {
        if matches!(pin, Pin::Folder { .. }) {
            return None;
        }
        let digest = tree.digest();

        self.block_pruning();
        if Store::new(self.settings).put(&digest, tree).is_err() {
            let cache = self.settings.show(&self.settings.cache_dir, None);
            let message = format!(
                "the cache `{cache}` cannot be written, so packages are fetched every time"
            );
            let hint = "make room there, or set `XDG_CACHE_HOME`";
            self.warnings
                .add(Diagnostic::warning(Code::Cache, message).hint(hint));
        }
        Some(digest)
    }

    fn block_pruning(&self) {
        self.no_pruning
            .get_or_init(|| Store::new(self.settings).block_pruning());
    }

    fn open_dir(&self, address: &str) -> Result<Snapshot> {
        let dir = PathBuf::from(self.addresses.admit(address)?);
        if dir.is_file() {
            bail!(
                Code::InvalidSource,
                "`{address}` is a file, and not a folder or a `.tar.gz`";
                "give the package's or marketplace's folder"
            );
        }
        if !dir.is_dir() {
            bail!(
                Code::NotFound,
                "there is no folder `{address}`";
                "a package is a folder, a `.tar.gz` or a git repository; check the path"
            );
        }
        Ok(Snapshot::Folder(dir))
    }

    fn read_archive(&self, address: &str) -> Result<Snapshot> {
        let admitted = self.addresses.admit(address)?;
        if let Some(path) = self.addresses.local_path(address) {
            return Snapshot::of_archive(BufReader::new(fs_err::File::open(path)?));
        }
        let Some(url) = http_url(&admitted) else {
            bail!(Code::InvalidSource, "it is neither a file nor an HTTP URL");
        };

        if is_json_url(address) {
            let Some(bytes) = self
                .http
                .get_cached(&url, wire::MAX_JSON_BYTES)?
                .into_body()?
            else {
                bail!(Code::NotFound, "the server answered 404 Not Found"; "check the address");
            };
            return Ok(Snapshot::of_one_file(marketplace::FILE, bytes));
        }

        self.settings
            .progress("Downloading", without_credentials(address));
        let Some(bytes) = self.http.get_archive(&url, tree::MAX_BYTES)? else {
            bail!(Code::NotFound, "the server answered 404 Not Found"; "check the address");
        };
        Snapshot::of_archive(bytes.as_slice())
    }
}
