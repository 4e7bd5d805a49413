//! Fetching one commit of a git repository.
//!
//! Each fetch goes into a new bare repository, which is then renamed after its commit. So nothing needs
//! a lock, and a fetch that fails or is killed spoils nothing.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{Arc, OnceLock};

use tempfile::TempDir;

use super::memo::Memo;
use super::repository::Repository;
use crate::base::code::Code;
use crate::base::diagnostic::{Diagnostic, Error, Result, bail};
use crate::base::digest::Digest;
use crate::base::text;
use crate::formats::address::without_credentials;
use crate::formats::lockfile::Commit;
use crate::formats::manifest::origin::RefKind;
use crate::sys::cache::{self, CacheDir};
use crate::sys::git;
use crate::sys::git::network::{Cause, Failure, Network};
use crate::sys::settings::{NETWORK_TIMEOUT, Settings};

/// Each ref's commit, by its full name.
pub(super) type Refs = BTreeMap<String, Commit>;

/// Which files' contents a fetch brings.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub(super) enum Blobs {
    /// Those over 1 MiB stay on the server until a package needs them.
    Small,
    All,
}

impl Blobs {
    fn filter(self) -> Option<&'static str> {
        match self {
            Self::Small => Some("blob:limit=1m"),
            Self::All => None,
        }
    }
}

/// A repository on a server, for the length of one command.
pub(super) struct Remote {
    url: String,
    /// Its folder in the cache.
    folder: PathBuf,
    /// The folder of the project whose git settings apply.
    project: PathBuf,
    settings: Settings,
    network: Memo<(), Network>,
    refs: Memo<(), Refs>,
    repositories: Memo<String, Repository>,
    /// Set once the server has failed to answer, so that it is waited for only once.
    stall: OnceLock<Failure>,
}

impl Remote {
    pub(super) fn new(url: &str, project: &Path, settings: &Settings) -> Self {
        let name = Digest::of(without_credentials(url));
        Self {
            url: url.to_owned(),
            folder: CacheDir::Repositories.path(settings).join(name.short()),
            project: project.to_owned(),
            settings: settings.clone(),
            network: Memo::default(),
            refs: Memo::default(),
            repositories: Memo::default(),
            stall: OnceLock::new(),
        }
    }

    /// `git`, to be run on the bare repository in the folder `repository`.
    pub(super) fn git(&self, repository: &Path) -> Command {
        let mut command = git::command(&self.settings, repository);
        command.args(["--git-dir=.", "--no-replace-objects"]);
        command
    }

    /// The branches and tags that the server has now or, offline, had when last asked.
    pub(super) fn refs(&self) -> Result<Arc<Refs>> {
        self.refs
            .get((), || self.list_refs().map(|listing| parse_refs(&listing)))
    }

    fn list_refs(&self) -> Result<String> {
        let saved = self.folder.join("listing");
        if self.settings.offline
            && let Some(listing) = cache::read_checksummed(&saved)
        {
            return Ok(String::from_utf8_lossy(&listing).into_owned());
        }

        self.require_online()?;
        let scratch = cache::scratch_dir(&self.settings, &self.folder)?;
        let mut list = self.git(scratch.path());
        list.args([
            "ls-remote",
            "--",
            &self.url,
            "HEAD",
            "refs/heads/*",
            "refs/tags/*",
        ]);
        let listing = self
            .contact(&mut list, scratch.path(), "")
            .map_err(|failure| self.explain(failure))?;
        cache::write_checksummed(&self.settings, &saved, listing.as_bytes());
        Ok(listing)
    }

    /// A repository with the commit that `reference` names now, or the default branch's.
    pub(super) fn repository(
        &self,
        reference: Option<&str>,
        kind: RefKind,
    ) -> Result<Arc<Repository>> {
        let mut name = reference.unwrap_or("HEAD").to_owned();
        // Of a tag and a branch with one name, git takes the tag.
        let branch = format!("refs/heads/{name}");
        if kind == RefKind::Branch && self.has_ref(&branch)? {
            name = branch;
        }

        self.repositories.get(name.clone(), || {
            let repository = match self.known_commit(&name)? {
                Some(commit) if self.place(&commit).is_dir() => {
                    Repository::cached(self.place(&commit), commit)
                }
                _ => {
                    let (staged, commit) = self.fetch(&name, Blobs::Small)?;
                    Repository::added(staged, self.place(&commit), commit)
                }
            };
            // Without it, the next command only fetches once more.
            drop(cache::write(
                &self.settings,
                &self.pointer(&name),
                repository.commit.to_string().as_bytes(),
            ));
            Ok(repository)
        })
    }

    /// A new repository with `commit`, for when the one in the cache will not do.
    pub(super) fn refetch(&self, commit: &Commit, blobs: Blobs) -> Result<Repository> {
        let (staged, commit) = self.fetch(&commit.to_string(), blobs)?;
        Ok(Repository::replacing(staged, self.place(&commit), commit))
    }

    /// Brings the blobs with these ids into the folder `repository`.
    pub(super) fn fetch_blobs(&self, repository: &Path, ids: &[&str]) -> Result<(), Failure> {
        let mut fetch = self.fetching(repository, Some("blob:none"));
        fetch.args(["--no-write-fetch-head", "--stdin", "skillpm"]);
        let input: String = ids.iter().map(|id| format!("{id}\n")).collect();
        self.contact(&mut fetch, repository, &input).map(drop)
    }

    fn place(&self, commit: &Commit) -> PathBuf {
        self.folder.join(commit.to_string())
    }

    /// The file that holds the commit which `name` meant when it was last fetched.
    fn pointer(&self, name: &str) -> PathBuf {
        self.folder
            .join(format!("ref-{}", Digest::of(name).short()))
    }

    fn last_seen(&self, name: &str) -> Option<Commit> {
        String::from_utf8(cache::read(&self.pointer(name))?)
            .ok()?
            .try_into()
            .ok()
    }

    fn has_ref(&self, full_name: &str) -> Result<bool> {
        if self.settings.offline && self.last_seen(full_name).is_some() {
            return Ok(true);
        }
        match self.refs() {
            Ok(refs) => Ok(refs.contains_key(full_name)),
            Err(_) if self.settings.offline => Ok(false),
            Err(error) => Err(error),
        }
    }

    /// The commit that `name` means, if that can be known without a fetch and may save one.
    fn known_commit(&self, name: &str) -> Result<Option<Commit>> {
        if let Ok(exact) = Commit::try_from(name.to_owned()) {
            return Ok(Some(exact));
        }
        let Some(last) = self.last_seen(name) else {
            return Ok(None);
        };
        if self.settings.offline || (is_id(name) && last.to_string().starts_with(name)) {
            return Ok(Some(last));
        }
        let refs = self.refs()?;
        Ok(["", "refs/tags/", "refs/heads/"]
            .iter()
            .find_map(|kind| refs.get(&format!("{kind}{name}")).cloned()))
    }

    /// Fetches `name` into a new repository.
    fn fetch(&self, name: &str, blobs: Blobs) -> Result<(TempDir, Commit)> {
        self.require_online()?;
        self.settings
            .progress("Fetching", without_credentials(&self.url));

        // A repository has one kind of hash, and only a fetch or a whole id tells us the server's.
        let is_long_id = is_id(name) && name.len() == 64;
        let fetched =
            match self.fetch_with_hash(name, blobs, if is_long_id { "sha256" } else { "sha1" }) {
                Err(failure) if failure.cause == Cause::OtherHash && !is_long_id => {
                    self.fetch_with_hash(name, blobs, "sha256")
                }
                fetched => fetched,
            };

        match fetched {
            Ok((staged, Some(commit))) => Ok((staged, commit)),
            Err(failure) if failure.cause != Cause::NoSuchRef => Err(self.explain(failure)),
            Ok((_, None)) | Err(_) => bail!(Code::Todo,
                "`{}` has no branch, tag or commit `{name}`", without_credentials(&self.url);
                "check the ref; if the lock names a commit that is gone, run `skillpm update`"
            ),
        }
    }

    fn fetch_with_hash(
        &self,
        name: &str,
        blobs: Blobs,
        hash: &str,
    ) -> Result<(TempDir, Option<Commit>), Failure> {
        let staged = cache::scratch_dir(&self.settings, &self.folder)?;
        let folder = staged.path();
        let mut init = git::command(&self.settings, folder);
        git::run(
            init.env("GIT_DEFAULT_HASH", hash).args([
                "init",
                "--quiet",
                "--bare",
                "--template=",
                ".",
            ]),
            "",
        )?;

        let fetch = |arguments: &[&str]| {
            self.contact(
                self.fetching(folder, blobs.filter()).args(arguments),
                folder,
                "",
            )
        };
        let fetched = match fetch(&["--depth=1", "skillpm", name]) {
            Ok(_) => "FETCH_HEAD",
            // Not every server gives out a commit by its id, and none knows a shortened one.
            Err(Failure {
                cause: Cause::NoSuchRef | Cause::NoShallow | Cause::Other,
                ..
            }) if is_id(name) => {
                fetch(&[
                    "skillpm",
                    "+refs/heads/*:refs/heads/*",
                    "+refs/tags/*:refs/tags/*",
                ])?;
                name
            }
            Err(Failure {
                cause: Cause::NoShallow,
                ..
            }) => {
                fetch(&["skillpm", name])?;
                "FETCH_HEAD"
            }
            Err(failure) => return Err(failure),
        };

        let id = git::run(
            self.git(folder)
                .args(["rev-parse", "--verify", &format!("{fetched}^{{commit}}")]),
            "",
        );
        Ok((
            staged,
            id.ok().and_then(|id| id.trim().to_owned().try_into().ok()),
        ))
    }

    /// `git fetch`. The remote is named on the command line alone, so a password in its URL is never saved.
    fn fetching(&self, repository: &Path, filter: Option<&str>) -> Command {
        let mut command = self.git(repository);
        let url = format!("remote.skillpm.url={}", self.url);
        for setting in [
            &url,
            "fetch.unpackLimit=1",
            "fetch.negotiationAlgorithm=noop",
            "core.fsync=none",
        ] {
            command.args(["-c", setting]);
        }
        if let Some(filter) = filter {
            command.args(["-c", "remote.skillpm.promisor=true"]);
            command.args(["-c", &format!("remote.skillpm.partialCloneFilter={filter}")]);
        }
        command.args([
            "fetch",
            "--quiet",
            "--no-tags",
            "--no-auto-gc",
            "--recurse-submodules=no",
        ]);
        command.args(filter.map(|filter| format!("--filter={filter}")));
        command
    }

    fn contact(
        &self,
        git: &mut Command,
        repository: &Path,
        input: &str,
    ) -> Result<String, Failure> {
        if let Some(stall) = self.stall.get() {
            return Err(stall.clone());
        }
        let network = self
            .network
            .get((), || Network::new(&self.settings, &self.project))?;
        match network.run(git, repository, input) {
            Err(failure) if failure.cause == Cause::Stalled => {
                Err(self.stall.get_or_init(|| failure).clone())
            }
            result => result,
        }
    }

    /// Fails under `--offline`.
    pub(super) fn require_online(&self) -> Result<()> {
        if self.settings.offline {
            let url = without_credentials(&self.url);
            let absent = Diagnostic::error(
                Code::Todo,
                format!("what is needed of `{url}` is not in the cache"),
            );
            return Err(absent.hint("run once without `--offline`").into());
        }
        Ok(())
    }

    /// The error to report for `failure`, with the way out.
    pub(super) fn explain(&self, failure: Failure) -> Error {
        let url = without_credentials(&self.url);
        let works = format!("so that `git ls-remote {}` works", text::shell_word(&url));
        let hint = match failure.cause {
            Cause::Stalled => {
                format!("try again, or allow it more seconds with `{NETWORK_TIMEOUT}`")
            }
            Cause::NeedsLogin => {
                format!("check the address, or set up git's credentials for it, {works}")
            }
            Cause::OldGit => "install git 2.31 or later".to_owned(),
            Cause::NoSuchRef | Cause::NoShallow | Cause::OtherHash | Cause::Other => {
                format!("check the address and your network, {works}")
            }
        };
        failure
            .error
            .context(format!("cannot fetch `{url}`"))
            .or_hint(hint)
    }
}

/// Whether `name` could be a commit's id, whole or shortened.
fn is_id(name: &str) -> bool {
    name.len() >= 7 && name.bytes().all(|byte| byte.is_ascii_hexdigit())
}

/// Reads what `git ls-remote` printed.
fn parse_refs(listing: &str) -> Refs {
    let mut refs = Refs::new();
    for (id, name) in listing.lines().filter_map(|line| line.split_once('\t')) {
        // An annotated tag's commit follows it as `TAG^{}`, and so replaces it here.
        if let Ok(commit) = id.to_owned().try_into() {
            refs.insert(name.trim_end_matches("^{}").to_owned(), commit);
        }
    }
    refs
}
