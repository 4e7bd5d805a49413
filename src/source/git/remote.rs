//! One remote repository and what the cache has of it, so that a commit is fetched only once.
//!
//! Its directory in the cache holds a bare repository for each commit, a `ref-*` file for each name
//! that was fetched, and the last `listing` of its refs.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Arc;

use super::refs::{Refs, may_be_commit_id};
use super::repository::{BareRepository, bare_git};
use super::server::{Blobs, GitServer};
use crate::base::diagnostic::Result;
use crate::base::digest::Digest;
use crate::formats::address::without_credentials;
use crate::formats::lockfile::Commit;
use crate::formats::manifest::origin::RefKind;
use crate::source::memo::Memo;
use crate::sys::cache::{self, CacheDir};
use crate::sys::settings::Settings;

/// A repository on a server, for the length of one command.
pub(in crate::source) struct Remote {
    pub(super) server: GitServer,
    /// Its directory in the cache.
    dir: PathBuf,
    settings: Settings,
    refs: Memo<(), Refs>,
    /// By the name of the ref or commit that was asked for.
    repositories: Memo<String, BareRepository>,
}

impl Remote {
    /// Returns the repository at `url`, to be reached with the git settings of `project_dir`.
    pub(in crate::source) fn new(url: &str, project_dir: &Path, settings: &Settings) -> Self {
        let name = Digest::of(without_credentials(url));
        Self {
            server: GitServer::new(url, project_dir, settings),
            dir: CacheDir::Repositories.path(settings).join(name.short()),
            settings: settings.clone(),
            refs: Memo::default(),
            repositories: Memo::default(),
        }
    }

    /// Returns the branches and tags that the server has now or, offline, had when last asked.
    pub(in crate::source) fn refs(&self) -> Result<Arc<Refs>> {
        self.refs.get((), || self.list_refs())
    }

    /// Returns a repository with the commit that `reference` names now, or the default branch's.
    pub(in crate::source) fn repository(
        &self,
        reference: Option<&str>,
        kind: RefKind,
    ) -> Result<Arc<BareRepository>> {
        let mut name = reference.unwrap_or("HEAD").to_owned();
        // Of a tag and a branch with one name, git takes the tag unless it is given the full name.
        let branch = format!("refs/heads/{name}");
        if kind == RefKind::Branch && self.has_ref(&branch)? {
            name = branch;
        }
        self.repositories
            .get(name.clone(), || self.cached_or_fetched(&name))
    }

    /// Returns `commit` and all its ancestors, each before its parents.
    pub(in crate::source) fn history(&self, commit: &Commit) -> Result<Vec<Commit>> {
        self.server.history(commit, &self.dir)
    }

    /// Fetches `commit` into a new repository, for when the one in the cache will not do.
    pub(super) fn refetch(&self, commit: &Commit, blobs: Blobs) -> Result<BareRepository> {
        let staged = self.server.fetch(&commit.to_string(), blobs, &self.dir)?;
        let cache_path = self.commit_path(&staged.commit);
        Ok(BareRepository::replacement(staged, cache_path))
    }

    /// Returns a `git` command to be run on `repository`.
    pub(super) fn git(&self, repository: &BareRepository) -> Command {
        bare_git(&self.settings, repository.dir())
    }

    fn list_refs(&self) -> Result<Refs> {
        let saved = self.dir.join("listing");
        if self.settings.offline
            && let Some(listing) = cache::read_checksummed(&saved)
        {
            return Ok(Refs::parse(&String::from_utf8_lossy(&listing)));
        }

        let listing = self.server.list_refs(&self.dir)?;
        cache::write_checksummed(&self.settings, &saved, &[listing.as_bytes()]);
        Ok(Refs::parse(&listing))
    }

    fn has_ref(&self, full_name: &str) -> Result<bool> {
        if self.settings.offline && self.last_fetched(full_name).is_some() {
            return Ok(true);
        }
        match self.refs() {
            Ok(refs) => Ok(refs.contains(full_name)),
            Err(_) if self.settings.offline => Ok(false),
            Err(error) => Err(error),
        }
    }

    fn cached_or_fetched(&self, name: &str) -> Result<BareRepository> {
        let repository = if let Some(commit) = self.commit_without_fetch(name)?
            && self.commit_path(&commit).is_dir()
        {
            let cache_path = self.commit_path(&commit);
            BareRepository::cached(commit, cache_path)
        } else {
            let staged = self.server.fetch(name, Blobs::Small, &self.dir)?;
            let cache_path = self.commit_path(&staged.commit);
            BareRepository::add_to_cache(staged, cache_path)
        };

        // If this note cannot be written, the next command only fetches once more.
        let id = repository.commit.to_string();
        drop(cache::write(
            &self.settings,
            &self.ref_path(name),
            id.as_bytes(),
        ));
        Ok(repository)
    }

    /// Returns the commit that `name` means, if that can be known without a fetch and may save one.
    fn commit_without_fetch(&self, name: &str) -> Result<Option<Commit>> {
        if let Ok(exact) = Commit::try_from(name.to_owned()) {
            return Ok(Some(exact));
        }
        // A name that was never fetched must be fetched anyway, so the refs are not asked for.
        let Some(last) = self.last_fetched(name) else {
            return Ok(None);
        };

        let is_shortened_id = may_be_commit_id(name) && last.to_string().starts_with(name);
        if self.settings.offline || is_shortened_id {
            return Ok(Some(last));
        }
        Ok(self.refs()?.find(name).cloned())
    }

    /// Returns the commit that `name` meant when it was last fetched.
    fn last_fetched(&self, name: &str) -> Option<Commit> {
        let id = String::from_utf8(cache::read(&self.ref_path(name))?).ok()?;
        Commit::try_from(id).ok()
    }

    fn commit_path(&self, commit: &Commit) -> PathBuf {
        self.dir.join(commit.to_string())
    }

    fn ref_path(&self, name: &str) -> PathBuf {
        self.dir.join(format!("ref-{}", Digest::of(name).short()))
    }
}
