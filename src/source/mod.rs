//! Getting packages' files: from git, folders, archives, marketplaces and registries, through the store.

pub(crate) mod builtin;
pub(crate) mod flaws;
pub(crate) mod folder;
mod ignores;
mod market;
mod memo;
mod objects;
mod remote;
mod repository;
mod selection;
mod snapshot;
mod warnings;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock};

use semver::Version;

use self::flaws::Extracted;
pub(crate) use self::market::{Contents, Obstacle};
use self::memo::Memo;
use self::objects::Objects;
use self::remote::Remote;
use self::snapshot::Snapshot;
use self::warnings::Warnings;
use crate::base::code::Code;
use crate::base::diagnostic::{Diagnostic, Result, bail};
use crate::base::digest::Digest;
use crate::base::format;
use crate::base::name::PackageName;
use crate::base::path::{RelPath, expand_user_path};
use crate::base::tree::{self, Tree};
use crate::formats::address::{Address, http_url, without_credentials};
use crate::formats::lockfile::{self, Locked, Pin};
use crate::formats::manifest::origin::{Origin, Place, Repo};
use crate::formats::manifest::policy::Policy;
use crate::formats::package::marketplace::Marketplace;
use crate::formats::package::plugin::Fields;
use crate::registry::Reader;
use crate::registry::wire::Index;
use crate::store::Store;
use crate::sys::fs::canonicalize_lenient;
use crate::sys::http::Downloader;
use crate::sys::lock::Lock;
use crate::sys::settings::Settings;

/// A package's files, and all that the lock needs to find them again.
#[derive(Clone)]
pub(crate) struct Fetched {
    pub(crate) tree: Tree,
    pub(crate) pin: Pin,
    pub(crate) digest: Option<Digest>,
    pub(crate) version: Option<Version>,
    pub(crate) entry: Option<Fields>,
}

/// Every source, for the length of one command. Nothing is fetched twice, nor before policy admits it.
pub(crate) struct Sources<'a> {
    /// The folder that relative paths start from.
    root: PathBuf,
    settings: &'a Settings,
    policies: Vec<Policy>,
    http: Downloader<'a>,
    /// URLs as the user typed them, by the form without credentials that the manifest holds.
    typed: Mutex<BTreeMap<String, String>>,
    warnings: Warnings,
    remotes: Memo<String, Remote>,
    snapshots: Memo<Place, Snapshot>,
    markets: Memo<Repo, Option<Marketplace>>,
    indexes: Memo<(String, PackageName), Option<Index>>,
    fetched: Memo<(Repo, PackageName), Fetched>,
    restored: Memo<(PackageName, Option<Digest>), Tree>,
    /// Dropped last, since a snapshot may still write to the cache as it goes.
    hold: OnceLock<Option<Lock>>,
}

impl<'a> Sources<'a> {
    pub(crate) fn new(root: &Path, settings: &'a Settings, policies: Vec<Policy>) -> Self {
        Self {
            root: root.to_owned(),
            settings,
            policies,
            http: Downloader::new(settings),
            typed: Mutex::default(),
            warnings: Warnings::default(),
            remotes: Memo::default(),
            snapshots: Memo::default(),
            markets: Memo::default(),
            indexes: Memo::default(),
            fetched: Memo::default(),
            restored: Memo::default(),
            hold: OnceLock::new(),
        }
    }

    /// The warnings so far, which are then forgotten.
    pub(crate) fn take_warnings(&self) -> Vec<Diagnostic> {
        self.warnings.take()
    }

    /// Adds a warning to the command's report.
    pub(crate) fn warn(&self, warning: Diagnostic) {
        self.warnings.add(warning);
    }

    /// The path that `address` names, if it is not a URL of somewhere else.
    pub(crate) fn local(&self, address: &str) -> Option<PathBuf> {
        match Address::parse(address) {
            Address::Path(path) => Some(expand_user_path(path, &self.root, &self.settings.home)),
            Address::FileUrl(url) => url::Url::parse(url).ok()?.to_file_path().ok(),
            Address::Url(_) | Address::Scp { .. } => None,
        }
    }

    /// `address` as it is to be fetched, if policy admits it.
    fn admit(&self, address: &str) -> Result<String> {
        let absolute = self
            .local(address)
            .filter(|_| !address.starts_with("file:"))
            .map(|path| canonicalize_lenient(&path).display().to_string());
        let address = absolute.as_deref().unwrap_or(address);
        self.policies
            .iter()
            .try_for_each(|policy| policy.admit(address))?;
        let mut typed = self.typed.lock().expect("no holder panics");
        Ok(typed
            .entry(without_credentials(address))
            .or_insert_with(|| address.to_owned())
            .clone())
    }

    fn hold_cache(&self) {
        self.hold
            .get_or_init(|| Store::new(self.settings).block_pruning());
    }

    fn remote(&self, url: &str) -> Result<Arc<Remote>> {
        let admitted = self.admit(url)?;
        self.hold_cache();
        self.remotes.get(without_credentials(url), || {
            Ok(Remote::new(&admitted, &self.root, self.settings))
        })
    }

    /// The names of a repository's branches and tags, as `refs/heads/NAME` and `refs/tags/NAME`.
    pub(crate) fn ref_names(&self, url: &str) -> Result<Vec<String>> {
        Ok(self.remote(url)?.refs()?.keys().cloned().collect())
    }

    /// The files of `repo`'s place as they are now, and the pin of its folder in them.
    fn snapshot(&self, repo: &Repo) -> Result<(Arc<Snapshot>, Pin)> {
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
                let exact = Place::git(&address, Some(&commit.to_string()))?;
                let snapshot = self
                    .snapshots
                    .get(exact, || Snapshot::git(Objects::new(remote, repository)))?;
                Ok((
                    snapshot,
                    Pin::Git {
                        git: address,
                        commit,
                        subdir,
                    },
                ))
            }
            Place::Archive(typed) => {
                let snapshot = self
                    .snapshots
                    .get(repo.place.clone(), || self.archive(typed));
                let snapshot =
                    snapshot.map_err(|error| error.context(format!("cannot read `{address}`")))?;
                Ok((
                    snapshot,
                    Pin::Archive {
                        archive: address,
                        subdir,
                    },
                ))
            }
            Place::Folder(_) => Ok((
                Arc::new(self.folder(&address)?),
                Pin::Folder {
                    path: address,
                    subdir,
                },
            )),
        }
    }

    fn folder(&self, address: &str) -> Result<Snapshot> {
        let folder = PathBuf::from(self.admit(address)?);
        if folder.is_file() {
            bail!(Code::Todo, "`{address}` is a file, and not a folder or a `.tar.gz`"; "give the package's or marketplace's folder");
        }
        if !folder.is_dir() {
            bail!(Code::Todo,
                "there is no folder `{address}`";
                "a package is a folder, a `.tar.gz` or a git repository; check the path"
            );
        }
        Ok(Snapshot::Folder(folder))
    }

    fn archive(&self, address: &str) -> Result<Snapshot> {
        let admitted = self.admit(address)?;
        match (self.local(address), http_url(&admitted)) {
            (Some(path), _) => {
                Snapshot::archive(std::io::BufReader::new(fs_err::File::open(path)?))
            }
            (None, Some(url)) => {
                self.settings
                    .progress("Downloading", without_credentials(address));
                match self.http.get_archive(&url, tree::MAX_BYTES)? {
                    Some(bytes) => Snapshot::archive(&*bytes),
                    None => {
                        bail!(Code::Todo, "the server answered 404 Not Found"; "check the address")
                    }
                }
            }
            (None, None) => bail!(Code::Todo, "it is neither a file nor an HTTP URL"),
        }
    }

    /// The package in `repo` as it is now, and its pin.
    fn extract(&self, repo: &Repo) -> Result<(Tree, Pin)> {
        let (snapshot, pin) = self.snapshot(repo)?;
        Ok((
            self.report(snapshot.extract(&repo.subdir)?, repo.place.address()),
            pin,
        ))
    }

    /// Warns of what was left out of the package from `address`, and returns the rest.
    fn report(&self, extracted: Extracted, address: &str) -> Tree {
        for warning in extracted.warnings {
            self.warn(warning.detail([format!("in `{}`", without_credentials(address))]));
        }
        extracted.tree
    }

    /// Puts a tree that can be pinned in the store, and returns its digest.
    fn keep(&self, tree: &Tree, pin: &Pin) -> Option<Digest> {
        if matches!(pin, Pin::Folder { .. }) {
            return None;
        }
        let digest = tree.digest();
        self.hold_cache();
        if Store::new(self.settings).put(&digest, tree).is_err() {
            let cache = self.settings.show(&self.settings.cache_dir, None);
            let message = format!(
                "the cache `{cache}` cannot be written, so packages are fetched every time"
            );
            self.warn(
                Diagnostic::warning(Code::Todo, message)
                    .hint("make room there, or set `XDG_CACHE_HOME`"),
            );
        }
        Some(digest)
    }

    pub(crate) fn registry(&self, address: &str) -> Result<Reader<'_>> {
        match (http_url(&self.admit(address)?), self.local(address)) {
            (Some(url), _) => Ok(Reader::Web(url, &self.http)),
            (None, Some(folder)) => Ok(Reader::Folder(folder)),
            (None, None) => {
                bail!(Code::Todo,
                    "cannot read the registry `{address}`";
                    "give the HTTP URL or the folder that it is served from"
                )
            }
        }
    }

    pub(crate) fn index(&self, address: &str, name: &PackageName) -> Result<Arc<Option<Index>>> {
        self.indexes
            .get((without_credentials(address), name.clone()), || {
                self.registry(address)?.index(name)
            })
    }

    pub(crate) fn is_yanked(&self, locked: &Locked) -> bool {
        let index = locked
            .registry()
            .and_then(|address| self.index(address, locked.upstream_name()).ok());
        let mut releases = index
            .iter()
            .flat_map(|index| index.iter())
            .flat_map(|index| &index.releases);
        releases.any(|release| release.yanked && Some(&release.version) == locked.version.as_ref())
    }

    /// Exactly the files that `locked` names: from the store, or else fetched and verified.
    pub(crate) fn restore(&self, locked: &Locked) -> Result<Fetched> {
        let key = (locked.name.clone(), locked.digest.clone());
        let tree = self.restored.get(key, || self.load(locked));
        let tree = tree.map_err(|error| error.context(format!("cannot get `{}`", locked.name)))?;
        self.warnings.inspect(&locked.name, &tree);

        let entry = locked
            .entry
            .as_deref()
            .map(|entry| format::json(entry.as_bytes(), &lockfile::FILE));
        Ok(Fetched {
            tree: Tree::clone(&tree),
            pin: locked.pin.clone(),
            digest: locked.digest.clone(),
            version: locked.version.clone(),
            entry: entry.transpose()?,
        })
    }

    fn load(&self, locked: &Locked) -> Result<Tree> {
        let (place, subdir) = match &locked.pin {
            Pin::Git {
                git,
                commit,
                subdir,
            } => (Place::git(git, Some(&commit.to_string()))?, subdir),
            Pin::Archive { archive, subdir } => (Place::Archive(archive.clone()), subdir),
            Pin::Folder { path, subdir } => {
                let live = Repo {
                    place: Place::Folder(path.clone()),
                    subdir: subdir.clone(),
                };
                return Ok(self.extract(&live)?.0);
            }
            Pin::Registry {} => return self.load_release(locked),
        };
        let repo = Repo {
            place,
            subdir: subdir.clone(),
        };
        self.load_pinned(locked, repo.place.address(), || Ok(self.extract(&repo)?.0))
    }

    /// The files of a release in a static registry, or of one that is built in.
    fn load_release(&self, locked: &Locked) -> Result<Tree> {
        let name = locked.upstream_name();
        if let (Some(address), Some(version)) = (locked.registry(), &locked.version) {
            return self.load_pinned(locked, address, || {
                self.settings
                    .progress("Downloading", format!("{name} v{version}"));
                let snapshot =
                    Snapshot::archive(&*self.registry(address)?.archive(name, version)?)?;
                Ok(self.report(snapshot.extract(&RelPath::default())?, address))
            });
        }

        for policy in &self.policies {
            policy.admit(Origin::Builtin.address())?;
        }
        let Some(tree) = locked
            .version
            .as_ref()
            .and_then(|version| builtin::tree(name.as_str(), version))
        else {
            bail!(Code::Todo, "this skillpm does not have that version built in"; "upgrade skillpm");
        };
        require_digest(locked, Some(tree.digest()))?;
        Ok(tree)
    }

    /// The files with `locked`'s digest: from the store, or else by `fetch` from `address`.
    fn load_pinned(
        &self,
        locked: &Locked,
        address: &str,
        fetch: impl FnOnce() -> Result<Tree>,
    ) -> Result<Tree> {
        self.admit(address)?;
        if let Some(tree) = locked
            .digest
            .as_ref()
            .and_then(|digest| Store::new(self.settings).get(digest))
        {
            return Ok(tree);
        }
        let tree = fetch()?;
        require_digest(locked, self.keep(&tree, &locked.pin))?;
        Ok(tree)
    }
}

fn require_digest(locked: &Locked, actual: Option<Digest>) -> Result<()> {
    if actual == locked.digest {
        return Ok(());
    }
    let show =
        |digest: &Option<Digest>| digest.as_ref().map_or("none".to_owned(), Digest::to_string);
    Err(Diagnostic::error(
        Code::Todo,
        "its files are not the ones that were published or locked",
    )
    .detail([
        format!("expected digest: {}", show(&locked.digest)),
        format!("  actual digest: {}", show(&actual)),
    ])
    .hint(format!(
        "find out why the source changed; if that is in order, run `skillpm update {}`",
        locked.name
    ))
    .into())
}
