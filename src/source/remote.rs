//! Fetching one commit of a git repository.
//!
//! Each fetch goes into a new bare repository, which is then renamed after its commit. So nothing needs
//! a lock, and a fetch that fails or is killed spoils nothing.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::Command;

use super::objects::Objects;
use crate::base::diagnostic::{Diagnostic, Error, Result, bail};
use crate::base::digest::Digest;
use crate::base::settings::Settings;
use crate::base::{atomic, text};
use crate::lockfile::Commit;
use crate::manifest::origin::without_credentials;
use crate::{git, store};

/// Blobs over this stay on the server until a package needs them.
const FILTER: &str = "blob:limit=1m";

/// Each ref's commit, by its full name.
pub(super) type Refs = BTreeMap<String, Commit>;

#[derive(Clone)]
pub(super) struct Remote {
    url: String,
    cache: PathBuf,
    settings: Settings,
}

impl Remote {
    pub(super) fn new(url: &str, settings: &Settings) -> Self {
        let cache =
            settings.cache_dir.join(store::REPOSITORIES).join(Digest::of(without_credentials(url)).short());
        Self { url: url.to_owned(), cache, settings: settings.clone() }
    }

    pub(super) fn git(&self, repository: &Path) -> Command {
        let mut command = git::command(&self.settings, repository);
        command.args(["--git-dir=.", "--no-replace-objects"]);
        command
    }

    /// The remote is named on the command line alone, so a password in its URL is never saved.
    fn fetching(&self, repository: &Path, filter: &str) -> Command {
        let mut command = self.git(repository);
        let (url, filter) = (
            format!("remote.skillpm.url={}", self.url),
            format!("remote.skillpm.partialCloneFilter={filter}"),
        );
        for setting in [
            &url,
            &filter,
            "remote.skillpm.promisor=true",
            "fetch.unpackLimit=1",
            "fetch.negotiationAlgorithm=noop",
            "core.fsync=none",
        ] {
            command.args(["-c", setting]);
        }
        command.args(["fetch", "--quiet", "--no-tags", "--no-auto-gc", "--recurse-submodules=no"]);
        command
    }

    pub(super) fn refs(&self) -> Result<Refs> {
        let saved = self.cache.join("refs");
        let listing = match text::read(&saved)?.filter(|_| self.settings.offline) {
            Some(listing) => listing,
            None => {
                self.go_online()?;
                let mut list = git::command(&self.settings, &self.cache);
                let listing = git::run(
                    list.args(["ls-remote", "--", &self.url, "HEAD", "refs/heads/*", "refs/tags/*"]),
                    "",
                );
                let listing = listing.map_err(|error| self.failure(error))?;
                atomic::put(&saved, listing.as_bytes())?;
                listing
            }
        };
        // An annotated tag's commit follows it as `TAG^{}`, and so replaces it here.
        let pairs = listing.lines().filter_map(|line| line.split_once('\t'));
        Ok(pairs
            .filter_map(|(id, name)| {
                Some((name.trim_end_matches("^{}").to_owned(), id.to_owned().try_into().ok()?))
            })
            .collect())
    }

    /// What `reference` names now, or the default branch. `refs` lists the remote's refs if that may save a fetch.
    pub(super) fn commit(
        &self,
        reference: Option<&str>,
        refs: impl FnOnce() -> Result<std::sync::Arc<Refs>>,
    ) -> Result<Commit> {
        let name = reference.unwrap_or("HEAD");
        let pointer = self.cache.join(format!("ref-{}", Digest::of(name).short()));
        let last_seen = text::read(&pointer)?.and_then(|id| Commit::try_from(id).ok());
        let known = match (Commit::try_from(name.to_owned()), last_seen) {
            (Ok(exact), _) => Some(exact),
            (_, Some(last))
                if self.settings.offline || last.to_string().starts_with(name) && name.len() >= 7 =>
            {
                Some(last)
            }
            (_, Some(_)) => refs().map(|refs| {
                ["", "refs/tags/", "refs/heads/"]
                    .iter()
                    .find_map(|kind| refs.get(&format!("{kind}{name}")).cloned())
            })?,
            (_, None) => None,
        };
        let commit = match known.filter(|commit| self.repository(commit).is_dir()) {
            Some(commit) => commit,
            None => self.fetch(name)?,
        };
        atomic::put(&pointer, commit.to_string().as_bytes())?;
        Ok(commit)
    }

    /// The objects of a commit that `commit` returned.
    pub(super) fn objects(&self, commit: &Commit) -> Objects {
        Objects::new(self.clone(), self.repository(commit), commit.clone())
    }

    fn repository(&self, commit: &Commit) -> PathBuf {
        self.cache.join(commit.to_string())
    }

    fn fetch(&self, name: &str) -> Result<Commit> {
        self.go_online()?;
        self.settings.progress("Fetching", without_credentials(&self.url));
        let staged = tempfile::tempdir_in(&self.cache)?;
        let repository = staged.path();
        git::run(
            git::command(&self.settings, repository).args(["init", "--quiet", "--bare", "--template=", "."]),
            "",
        )?;
        let filter = format!("--filter={FILTER}");
        let shallow =
            git::run(self.fetching(repository, FILTER).args(["--depth=1", &filter, "skillpm", name]), "");
        let is_id = name.len() >= 7 && name.bytes().all(|byte| byte.is_ascii_hexdigit());
        let fetched = match shallow {
            Ok(_) => "FETCH_HEAD",
            // Not every server gives out a commit by its id, and none knows a shortened one.
            Err(_) if is_id => {
                let everything = ["+refs/heads/*:refs/heads/*", "+refs/tags/*:refs/tags/*"];
                git::run(self.fetching(repository, FILTER).args([&filter, "skillpm"]).args(everything), "")
                    .map_err(|error| self.failure(error))?;
                name
            }
            Err(error) if error.to_string().contains("shallow") => {
                git::run(self.fetching(repository, FILTER).args(["skillpm", name]), "")
                    .map_err(|error| self.failure(error))?;
                "FETCH_HEAD"
            }
            Err(error) if error.to_string().contains("couldn't find remote ref") => {
                return Err(self.unknown(name));
            }
            Err(error) => return Err(self.failure(error)),
        };
        let id = git::run(
            self.git(repository).args(["rev-parse", "--verify", &format!("{fetched}^{{commit}}")]),
            "",
        );
        let commit = id
            .ok()
            .and_then(|id| Commit::try_from(id.trim().to_owned()).ok())
            .ok_or_else(|| self.unknown(name))?;
        match fs_err::rename(repository, self.repository(&commit)) {
            // Another process has just fetched the same commit.
            Err(_) if self.repository(&commit).is_dir() => {}
            renamed => renamed?,
        }
        Ok(commit)
    }

    pub(super) fn fetch_blobs<'a>(
        &self,
        repository: &Path,
        ids: impl Iterator<Item = &'a str>,
    ) -> Result<()> {
        self.go_online()?;
        let mut command = self.fetching(repository, "blob:none");
        command.args(["--no-write-fetch-head", "--filter=blob:none", "--stdin", "skillpm"]);
        git::run(&mut command, &ids.map(|id| format!("{id}\n")).collect::<String>())
            .map(drop)
            .map_err(|error| self.failure(error))
    }

    fn go_online(&self) -> Result<()> {
        if self.settings.offline {
            bail!(
                "what is needed of `{}` is not in the cache", without_credentials(&self.url);
                "run once without `--offline`"
            );
        }
        Ok(fs_err::create_dir_all(&self.cache)?)
    }

    fn unknown(&self, name: &str) -> Error {
        Diagnostic::error(format!(
            "`{}` has no branch, tag or commit `{name}`",
            without_credentials(&self.url)
        ))
        .hint("check the ref; if the lock names a commit that is gone, run `skillpm update`")
        .into()
    }

    fn failure(&self, error: Error) -> Error {
        let url = without_credentials(&self.url);
        let wants_login = ["could not read Username", "Authentication failed", "Permission denied"]
            .iter()
            .any(|sign| error.to_string().contains(sign));
        let advice = if wants_login {
            "check the address, or set up git's credentials for it, so that"
        } else {
            "check the address and your network, so that"
        };
        error
            .context(format!("cannot fetch `{url}`"))
            .or_hint(format!("{advice} `git ls-remote {}` works", text::shell_word(&url)))
    }
}
