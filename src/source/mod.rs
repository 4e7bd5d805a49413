//! Getting packages' files: from git, folders, archives, marketplaces and registries, through the store.

pub(crate) mod builtin;
pub(crate) mod folder;
mod market;
mod memo;
mod objects;
mod remote;
mod snapshot;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use semver::Version;

pub(crate) use self::market::Contents;
use self::memo::Memo;
use self::remote::{Refs, Remote};
use self::snapshot::Snapshot;
use crate::base::diagnostic::{Diagnostic, Result, bail};
use crate::base::digest::Digest;
use crate::base::lock::Lock;
use crate::base::name::PackageName;
use crate::base::path::{RelPath, placed, resolved};
use crate::base::settings::Settings;
use crate::base::tree::{self, Tree};
use crate::bundle::marketplace::Marketplace;
use crate::bundle::plugin::Fields;
use crate::http::Downloader;
use crate::lockfile::{Commit, Locked, Pin};
use crate::manifest::origin::{self, Origin, Place, Repo, without_credentials};
use crate::manifest::policy::Policy;
use crate::registry::Reader;
use crate::registry::wire::Index;
use crate::store::Store;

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
    warnings: Mutex<Vec<Diagnostic>>,
    hold: Memo<(), Lock>,
    refs: Memo<String, Refs>,
    commits: Memo<(String, Option<String>), Commit>,
    snapshots: Memo<Place, Snapshot>,
    markets: Memo<Repo, Option<Marketplace>>,
    indexes: Memo<(String, PackageName), Option<Index>>,
    fetched: Memo<(Repo, PackageName), Fetched>,
    restored: Memo<(PackageName, Option<Digest>), Fetched>,
}

impl<'a> Sources<'a> {
    pub(crate) fn new(root: &Path, settings: &'a Settings, policies: Vec<Policy>) -> Self {
        Self {
            root: root.to_owned(),
            settings,
            policies,
            http: Downloader::new(settings),
            typed: Mutex::default(),
            warnings: Mutex::default(),
            hold: Memo::default(),
            refs: Memo::default(),
            commits: Memo::default(),
            snapshots: Memo::default(),
            markets: Memo::default(),
            indexes: Memo::default(),
            fetched: Memo::default(),
            restored: Memo::default(),
        }
    }

    pub(crate) fn take_warnings(&self) -> Vec<Diagnostic> {
        std::mem::take(&mut self.warnings.lock().expect("no holder panics"))
    }

    pub(crate) fn warn(&self, warning: Diagnostic) {
        let mut warnings = self.warnings.lock().expect("no holder panics");
        if !warnings.contains(&warning) {
            warnings.push(warning);
        }
    }

    /// The path that `address` names, if it is not a URL of somewhere else.
    fn local(&self, address: &str) -> Option<PathBuf> {
        if address.starts_with("file:") {
            return url::Url::parse(address).ok()?.to_file_path().ok();
        }
        origin::is_local(address).then(|| placed(address, &self.root, &self.settings.home))
    }

    /// `address` as it is to be fetched, if policy admits it.
    fn admit(&self, address: &str) -> Result<String> {
        let absolute = self
            .local(address)
            .filter(|_| !address.starts_with("file:"))
            .map(|path| resolved(&path).display().to_string());
        let address = absolute.as_deref().unwrap_or(address);
        self.policies.iter().try_for_each(|policy| policy.admit(address))?;
        let mut typed = self.typed.lock().expect("no holder panics");
        Ok(typed.entry(without_credentials(address)).or_insert_with(|| address.to_owned()).clone())
    }

    fn hold_cache(&self) -> Result<()> {
        self.hold.get((), || Store(self.settings).hold()).map(drop)
    }

    fn remote(&self, url: &str) -> Result<Remote> {
        let remote = Remote::new(&self.admit(url)?, self.settings);
        self.hold_cache().map(|()| remote)
    }

    /// The names of a repository's branches and tags, as `refs/heads/NAME` and `refs/tags/NAME`.
    pub(crate) fn ref_names(&self, url: &str) -> Result<Vec<String>> {
        Ok(self.refs(url)?.keys().cloned().collect())
    }

    fn refs(&self, url: &str) -> Result<Arc<Refs>> {
        self.refs.get(without_credentials(url), || self.remote(url)?.refs())
    }

    /// The files of `place` as they are now, and a way to pin a folder of them.
    fn snapshot(&self, place: &Place) -> Result<(Arc<Snapshot>, impl Fn(RelPath) -> Pin + use<>)> {
        let address = without_credentials(place.address());
        let commit = match place {
            Place::Git { url, reference } => {
                let key = (address.clone(), reference.clone());
                Some(Commit::clone(
                    &*self
                        .commits
                        .get(key, || self.remote(url)?.commit(reference.as_deref(), || self.refs(url)))?,
                ))
            }
            _ => None,
        };
        let exact = commit.as_ref().map_or(place.clone(), |commit| Place::Git {
            url: address.clone(),
            reference: Some(commit.to_string()),
        });
        let snapshot = self.snapshots.get(exact, || match (place, &commit) {
            (_, Some(commit)) => Snapshot::git(self.remote(place.address())?.objects(commit)),
            (Place::Archive(typed), _) => {
                self.archive(typed).map_err(|error| error.context(format!("cannot read `{address}`")))
            }
            _ => match PathBuf::from(self.admit(&address)?) {
                folder if folder.is_dir() => Ok(Snapshot::Folder(folder)),
                _ => bail!(
                    "there is no folder `{address}`";
                    "a package is a folder, a `.tar.gz` or a git repository; check the path"
                ),
            },
        })?;
        let is_archive = matches!(place, Place::Archive(_));
        Ok((snapshot, move |subdir| match &commit {
            Some(commit) => Pin::Git { git: address.clone(), commit: commit.clone(), subdir },
            None if is_archive => Pin::Archive { archive: address.clone(), subdir },
            None => Pin::Folder { path: address.clone(), subdir },
        }))
    }

    fn archive(&self, address: &str) -> Result<Snapshot> {
        let admitted = self.admit(address)?;
        match (self.local(address), origin::http(&admitted)) {
            (Some(path), _) => Snapshot::archive(std::io::BufReader::new(fs_err::File::open(path)?)),
            (None, Some(url)) => {
                self.settings.progress("Downloading", without_credentials(address));
                match self.http.get(&url, tree::MAX_BYTES)? {
                    Some(bytes) => Snapshot::archive(&*bytes),
                    None => bail!("the server answered 404 Not Found"; "check the address"),
                }
            }
            (None, None) => bail!("it is neither a file nor an HTTP URL"),
        }
    }

    fn cut(&self, snapshot: &Snapshot, folder: &RelPath) -> Result<Tree> {
        let mut warnings = Vec::new();
        let tree = snapshot.tree(folder, &mut warnings)?;
        warnings.into_iter().for_each(|warning| self.warn(warning));
        Ok(tree)
    }

    /// Puts a tree that can be pinned in the store, and returns its digest.
    fn keep(&self, tree: &Tree, pin: &Pin) -> Result<Option<Digest>> {
        if matches!(pin, Pin::Folder { .. }) {
            return Ok(None);
        }
        let digest = tree.digest();
        self.hold_cache()?;
        Store(self.settings).put(&digest, tree).map(|()| Some(digest))
    }

    pub(crate) fn registry(&self, address: &str) -> Result<Reader<'_>> {
        match (origin::http(&self.admit(address)?), self.local(address)) {
            (Some(url), _) => Ok(Reader::Web(url, &self.http)),
            (None, Some(folder)) => Ok(Reader::Folder(folder)),
            (None, None) => {
                bail!(
                    "cannot read the registry `{address}`";
                    "give the HTTP URL or the folder that it is served from"
                )
            }
        }
    }

    pub(crate) fn index(&self, address: &str, name: &PackageName) -> Result<Arc<Option<Index>>> {
        self.indexes.get((without_credentials(address), name.clone()), || self.registry(address)?.index(name))
    }

    pub(crate) fn is_yanked(&self, locked: &Locked) -> bool {
        let index = locked.registry().and_then(|address| self.index(address, locked.upstream_name()).ok());
        let mut releases = index.iter().flat_map(|index| index.iter()).flat_map(|index| &index.releases);
        releases.any(|release| release.yanked && Some(&release.version) == locked.version.as_ref())
    }

    /// Exactly the files that `locked` names: from the store, or else fetched and verified.
    pub(crate) fn restore(&self, locked: &Locked) -> Result<Fetched> {
        let restore =
            || self.restored.get((locked.name.clone(), locked.digest.clone()), || self.load(locked));
        let entry = locked
            .entry
            .as_deref()
            .map(|entry| crate::base::format::json(entry.as_bytes(), &crate::lockfile::FILE))
            .transpose()?;
        let (pin, version) = (locked.pin.clone(), locked.version.clone());
        Ok(Fetched {
            entry,
            pin,
            version,
            ..Fetched::clone(
                &*restore().map_err(|error| error.context(format!("cannot get `{}`", locked.name)))?,
            )
        })
    }

    fn load(&self, locked: &Locked) -> Result<Fetched> {
        let Locked { pin, version, digest, .. } = locked;
        let name = locked.upstream_name();
        let found =
            |tree| Fetched { tree, pin: pin.clone(), digest: digest.clone(), version: None, entry: None };
        let registry = locked.registry();
        let place = match pin {
            Pin::Git { git, commit, subdir } => Some((Place::git(git, Some(&commit.to_string()))?, subdir)),
            Pin::Archive { archive, subdir } => Some((Place::Archive(archive.clone()), subdir)),
            Pin::Folder { path, subdir } => {
                return Ok(found(self.cut(&self.snapshot(&Place::Folder(path.clone()))?.0, subdir)?));
            }
            Pin::Registry {} => None,
        };
        let address = place.as_ref().map(|(place, _)| place.address()).or(registry);
        match address {
            Some(address) => drop(self.admit(address)?),
            None => self.policies.iter().try_for_each(|policy| policy.admit(Origin::Builtin.address()))?,
        }
        if let Some(tree) =
            digest.as_ref().filter(|_| address.is_some()).and_then(|digest| Store(self.settings).get(digest))
        {
            return Ok(found(tree));
        }
        let tree = match (&place, registry, version) {
            (Some((place, subdir)), ..) => self.cut(&self.snapshot(place)?.0, subdir)?,
            (None, Some(address), Some(version)) => {
                self.settings.progress("Downloading", format!("{name} v{version}"));
                self.cut(
                    &Snapshot::archive(&*self.registry(address)?.archive(name, version)?)?,
                    &RelPath::default(),
                )?
            }
            (None, ..) => match version.as_ref().and_then(|version| builtin::tree(name.as_str(), version)) {
                Some(tree) => tree,
                None => bail!("this skillpm does not have that version built in"; "upgrade skillpm"),
            },
        };
        let actual = if address.is_some() { self.keep(&tree, pin)? } else { Some(tree.digest()) };
        if actual != *digest {
            let show = |digest: &Option<Digest>| digest.as_ref().map_or("none".to_owned(), Digest::to_string);
            return Err(Diagnostic::error("its files are not the ones that were published or locked")
                .detail([
                    format!("expected digest: {}", show(digest)),
                    format!("  actual digest: {}", show(&actual)),
                ])
                .hint(format!(
                    "find out why the source changed; if that is in order, run `skillpm update {}`",
                    locked.name
                ))
                .into());
        }
        Ok(found(tree))
    }
}
