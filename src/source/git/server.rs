//! The git commands that contact one server, and what is tried next when the server cannot do one.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering};

use tempfile::TempDir;

use super::refs::may_be_commit_id;
use super::repository::{StagedCommit, bare_git};
use crate::base::code::Code;
use crate::base::diagnostic::{Error, Result, bail};
use crate::base::text::shell_word;
use crate::formats::address::without_credentials;
use crate::formats::lockfile::Commit;
use crate::sys::cache;
use crate::sys::git::{self, GitFailure, GitNetwork};
use crate::sys::settings::{NETWORK_TIMEOUT, Settings};

/// The name under which git knows the server, for one command at a time.
const REMOTE: &str = "skillpm";

/// Which files' contents a fetch brings, the fewest first.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub(super) enum Blobs {
    /// Those over 1 MiB stay on the server until a package needs them.
    Small,
    All,
}

/// How a repository names its objects.
#[derive(Clone, Copy, PartialEq, strum::IntoStaticStr)]
#[strum(serialize_all = "lowercase")]
enum ObjectFormat {
    Sha1,
    Sha256,
}

impl ObjectFormat {
    /// Returns the likelier format of a repository that has the ref or commit `name`.
    fn guess(name: &str) -> Self {
        if may_be_commit_id(name) && name.len() == 64 {
            Self::Sha256
        } else {
            Self::Sha1
        }
    }
}

/// The server of one repository, for the length of one command.
pub(super) struct GitServer {
    /// The repository's URL, with any credentials that the user typed.
    url: String,
    /// The directory of the project whose git settings apply.
    project_dir: PathBuf,
    settings: Settings,
    network: OnceLock<Result<GitNetwork>>,
    /// Set once the server has failed to answer, so that it is waited for only once.
    has_stalled: AtomicBool,
}

impl GitServer {
    /// Returns the server of `url`, which is not contacted yet.
    pub(super) fn new(url: &str, project_dir: &Path, settings: &Settings) -> Self {
        Self {
            url: url.to_owned(),
            project_dir: project_dir.to_owned(),
            settings: settings.clone(),
            network: OnceLock::new(),
            has_stalled: AtomicBool::new(false),
        }
    }

    /// Returns what `git ls-remote` prints. It runs in a temporary directory below `work_dir`.
    pub(super) fn list_refs(&self, work_dir: &Path) -> Result<String> {
        self.require_online()?;
        let scratch = cache::scratch_dir(&self.settings, work_dir)?;
        let mut list = bare_git(&self.settings, scratch.path());
        list.args(["ls-remote", "--", &self.url])
            .args(["HEAD", "refs/heads/*", "refs/tags/*"]);
        self.run(&mut list, scratch.path(), "")
            .map_err(|failure| self.explain(failure))
    }

    /// Fetches the ref or commit `name` into a new repository below `work_dir`.
    pub(super) fn fetch(&self, name: &str, blobs: Blobs, work_dir: &Path) -> Result<StagedCommit> {
        self.require_online()?;
        self.settings.progress("Fetching", self.shown_url());

        // A repository has one object format, and only a whole id or a fetch tells us the server's.
        let first_guess = ObjectFormat::guess(name);
        let mut fetched = self.fetch_as(first_guess, name, blobs, work_dir);
        if first_guess == ObjectFormat::Sha1 && matches!(fetched, Err(GitFailure::OtherHash(_))) {
            fetched = self.fetch_as(ObjectFormat::Sha256, name, blobs, work_dir);
        }

        match fetched {
            Ok(Some(staged)) => Ok(staged),
            Ok(None) | Err(GitFailure::NoSuchRef(_)) => bail!(
                Code::NotFound,
                "`{}` has no branch, tag or commit `{name}`", self.shown_url();
                "check the ref; if the lock names a commit that is gone, run `skillpm update`"
            ),
            Err(failure) => Err(self.explain(failure)),
        }
    }

    /// Returns `commit` and its ancestors. They are fetched, with no files, below `work_dir`.
    pub(super) fn history(&self, commit: &Commit, work_dir: &Path) -> Result<Vec<Commit>> {
        self.require_online()?;
        self.settings
            .progress("Fetching", format!("the history of {}", self.shown_url()));
        let listing = self
            .list_ancestors(&commit.to_string(), work_dir)
            .map_err(|failure| self.explain(failure))?;
        let ids = listing.lines().map(str::to_owned);
        Ok(ids.filter_map(|id| Commit::try_from(id).ok()).collect())
    }

    /// Brings the blobs with these ids into the repository in `git_dir`.
    pub(super) fn fetch_blobs(&self, git_dir: &Path, ids: &[&str]) -> Result<(), GitFailure> {
        let mut fetch = self.fetch_command(git_dir, Some("blob:none"));
        fetch.args(["--no-write-fetch-head", "--stdin", REMOTE]);
        let input: String = ids.iter().map(|id| format!("{id}\n")).collect();
        self.run(&mut fetch, git_dir, &input)?;
        Ok(())
    }

    /// Fails under `--offline`.
    pub(super) fn require_online(&self) -> Result<()> {
        if self.settings.offline {
            bail!(
                Code::Offline,
                "what is needed of `{}` is not in the cache", self.shown_url();
                "run once without `--offline`"
            );
        }
        Ok(())
    }

    /// Returns the error to report for `failure`, with the way out.
    pub(super) fn explain(&self, failure: GitFailure) -> Error {
        let url = self.shown_url();
        let goal = format!("so that `git ls-remote {}` works", shell_word(&url));
        let hint = match failure {
            GitFailure::Stalled => {
                format!("try again, or allow it more seconds with `{NETWORK_TIMEOUT}`")
            }
            GitFailure::NeedsLogin(_) => {
                format!("check the address, or set up git's credentials for it, {goal}")
            }
            GitFailure::OldGit(_) => "install git 2.31 or later".to_owned(),
            GitFailure::NoSuchRef(_)
            | GitFailure::NoShallow(_)
            | GitFailure::OtherHash(_)
            | GitFailure::Other(_) => format!("check the address and your network, {goal}"),
        };
        failure
            .into_error()
            .context(format!("cannot fetch `{url}`"))
            .or_hint(hint)
    }

    /// Fetches `name` into a new repository of one `format`. `None` if that gave no such commit.
    fn fetch_as(
        &self,
        format: ObjectFormat,
        name: &str,
        blobs: Blobs,
        work_dir: &Path,
    ) -> Result<Option<StagedCommit>, GitFailure> {
        let dir = self.new_repository(format, work_dir)?;
        let revision = self.fetch_least(name, blobs, dir.path())?;
        let commit = self.commit_of(revision, dir.path());
        Ok(commit.map(|commit| StagedCommit { dir, commit }))
    }

    fn list_ancestors(&self, id: &str, work_dir: &Path) -> Result<String, GitFailure> {
        let dir = self.new_repository(ObjectFormat::guess(id), work_dir)?;
        let mut fetch = self.fetch_command(dir.path(), Some("tree:0"));
        self.run(fetch.args([REMOTE, id]), dir.path(), "")?;

        let mut list = bare_git(&self.settings, dir.path());
        Ok(git::run(list.args(["rev-list", "--topo-order", id]), "")?)
    }

    fn new_repository(&self, format: ObjectFormat, work_dir: &Path) -> Result<TempDir, GitFailure> {
        let dir = cache::scratch_dir(&self.settings, work_dir)?;
        let mut init = git::command(&self.settings, dir.path());
        init.env("GIT_DEFAULT_HASH", <&str>::from(format)).args([
            "init",
            "--quiet",
            "--bare",
            "--template=",
            ".",
        ]);
        git::run(&mut init, "")?;
        Ok(dir)
    }

    /// Fetches `name` with as little history as the server allows, and returns what
    /// it is called here.
    fn fetch_least<'a>(
        &self,
        name: &'a str,
        blobs: Blobs,
        git_dir: &Path,
    ) -> Result<&'a str, GitFailure> {
        let Err(failure) = self.run_fetch(git_dir, blobs, &["--depth=1", REMOTE, name]) else {
            return Ok("FETCH_HEAD");
        };

        match failure {
            // Not every server gives out a commit by its id, and none knows a shortened one.
            GitFailure::NoSuchRef(_) | GitFailure::NoShallow(_) | GitFailure::Other(_)
                if may_be_commit_id(name) =>
            {
                let everything = [
                    REMOTE,
                    "+refs/heads/*:refs/heads/*",
                    "+refs/tags/*:refs/tags/*",
                ];
                self.run_fetch(git_dir, blobs, &everything)?;
                Ok(name)
            }
            GitFailure::NoShallow(_) => {
                self.run_fetch(git_dir, blobs, &[REMOTE, name])?;
                Ok("FETCH_HEAD")
            }
            GitFailure::Stalled
            | GitFailure::NeedsLogin(_)
            | GitFailure::OtherHash(_)
            | GitFailure::NoSuchRef(_)
            | GitFailure::OldGit(_)
            | GitFailure::Other(_) => Err(failure),
        }
    }

    fn commit_of(&self, revision: &str, git_dir: &Path) -> Option<Commit> {
        let mut parse = bare_git(&self.settings, git_dir);
        parse.args(["rev-parse", "--verify", &format!("{revision}^{{commit}}")]);
        let id = git::run(&mut parse, "").ok()?;
        Commit::try_from(id.trim().to_owned()).ok()
    }

    fn run_fetch(
        &self,
        git_dir: &Path,
        blobs: Blobs,
        arguments: &[&str],
    ) -> Result<(), GitFailure> {
        let filter = match blobs {
            Blobs::Small => Some("blob:limit=1m"),
            Blobs::All => None,
        };
        let mut fetch = self.fetch_command(git_dir, filter);
        self.run(fetch.args(arguments), git_dir, "")?;
        Ok(())
    }

    /// Returns `git fetch` with its options, and with `filter` as a partial clone's.
    fn fetch_command(&self, git_dir: &Path, filter: Option<&str>) -> Command {
        let mut command = bare_git(&self.settings, git_dir);
        // The remote is named on the command line alone, so a password in its URL is never saved.
        command
            .args(["-c", &format!("remote.{REMOTE}.url={}", self.url)])
            .args(["-c", "fetch.unpackLimit=1"])
            .args(["-c", "fetch.negotiationAlgorithm=noop"])
            .args(["-c", "core.fsync=none"]);
        if let Some(filter) = filter {
            command
                .args(["-c", &format!("remote.{REMOTE}.promisor=true")])
                .args([
                    "-c",
                    &format!("remote.{REMOTE}.partialCloneFilter={filter}"),
                ]);
        }

        command
            .args(["fetch", "--quiet", "--no-tags", "--no-auto-gc"])
            .arg("--recurse-submodules=no");
        if let Some(filter) = filter {
            command.arg(format!("--filter={filter}"));
        }
        command
    }

    fn run(&self, git: &mut Command, git_dir: &Path, input: &str) -> Result<String, GitFailure> {
        if self.has_stalled.load(Ordering::Relaxed) {
            return Err(GitFailure::Stalled);
        }
        let network = self
            .network
            .get_or_init(|| GitNetwork::new(&self.settings, &self.project_dir));

        let result = network
            .as_ref()
            .map_err(Error::clone)?
            .run(git, git_dir, input);
        if matches!(result, Err(GitFailure::Stalled)) {
            self.has_stalled.store(true, Ordering::Relaxed);
        }
        result
    }

    fn shown_url(&self) -> String {
        without_credentials(&self.url)
    }
}
