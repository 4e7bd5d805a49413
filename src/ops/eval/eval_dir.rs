//! The temporary directory in which trials work, and what each may see outside its own part of it.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::cases;
use super::side::Side;
use crate::base::diagnostic::Result;
use crate::base::name::Scope;
use crate::formats::eval::EVALS;
use crate::formats::lockfile::PackageSource;
use crate::formats::package::lean;
use crate::host::Area;
use crate::model::Models;
use crate::project::Project;
use crate::project::change::{BRANCH_VARIABLES, COMMIT_VARIABLES};
use crate::runtime::{Isolation, SessionSetup, SessionStore, WorkDir};
use crate::source::folder;
use crate::store::{Lease, Store};
use crate::sys::clock::Clock;
use crate::sys::fs::{self, canonicalize_lenient};
use crate::sys::ids::Ids;
use crate::sys::settings::Settings;
use crate::sys::{atomic, git};

/// What would point git, in a trial, at the user's repository.
const GIT_VARIABLES: [&str; 3] = ["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE"];

/// A directory that is removed, with all that is in it, when this is dropped.
pub(super) struct Scratch(PathBuf);

impl Scratch {
    /// Returns the directory in which a trial's tools work.
    pub(super) fn workspace(&self) -> PathBuf {
        self.0.join("work")
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        drop(atomic::remove_dir(&self.0));
    }
}

/// Where the trials of one eval run.
pub(super) struct EvalDir {
    here: Project,
    /// The connections that all trials share.
    pub(super) models: Arc<Models>,
    /// The unpacked packages of both sides.
    leases: Vec<Lease>,
    directory: Scratch,
}

impl EvalDir {
    /// Makes the directory for an eval of the project `here`.
    pub(super) fn new(here: &Project) -> Result<Self> {
        fs_err::create_dir_all(&here.settings.temp_dir)?;
        let directory = tempfile::Builder::new()
            .prefix("skillpm-eval-")
            .tempdir_in(&here.settings.temp_dir)?;
        let directory = Scratch(canonicalize_lenient(&directory.keep()));
        let private = directory.0.join("trials");
        fs::create_private_dir(&private)?;
        Ok(Self {
            here: here.clone(),
            models: Arc::new(Models::new(&here.settings, Ids::random())),
            leases: Vec::new(),
            directory,
        })
    }

    /// Unpacks the packages of `side`, and returns what its trials may see.
    pub(super) fn admit(&mut self, side: &Side) -> Result<Isolation> {
        let mut isolation = Isolation::default();
        for path in self.places_with_answers(side) {
            isolation.hide(&path);
        }

        let settings = self.settings_with_own_cache();
        for member in side.linked.members() {
            let files = lean::files(&member.package);
            let lease = Store::new(&settings).lease(files)?;
            isolation.show(&lease.folder);
            for place in cases::places_in(files) {
                isolation.hide(&place.under(&lease.folder));
            }
            self.leases.push(lease);
        }
        for directory in side
            .linked
            .unpackaged()
            .filter_map(|own| cases::directory_of(own))
        {
            isolation.show(&directory);
            isolation.hide(&directory.join(EVALS));
            isolation.hide(&directory.join(".git"));
            for place in cases::places_in(&folder::read(&directory)?.tree) {
                isolation.hide(&place.under(&directory));
            }
        }
        Ok(isolation)
    }

    /// Makes an empty directory for the trial `name`.
    pub(super) fn scratch(&self, name: &str) -> Result<Scratch> {
        let scratch = Scratch(self.directory.0.join("trials").join(name));
        fs_err::create_dir_all(scratch.workspace())?;
        Ok(scratch)
    }

    /// Returns a directory, which no trial sees, for finished trials that go when the eval ends.
    pub(super) fn unkept(&self) -> PathBuf {
        self.directory.0.join("unkept")
    }

    /// Returns the setup of a session that keeps all its state in `scratch`, and has `variables`.
    pub(super) fn setup(
        &self,
        scratch: &Scratch,
        isolation: &Isolation,
        variables: &BTreeMap<String, String>,
    ) -> SessionSetup {
        let settings = self.settings_with_own_cache();
        let mut environment = settings.command("bash");
        environment
            .envs(variables)
            .env("GIT_CEILING_DIRECTORIES", &scratch.0);
        // In a job of CI, these name the base of the pull request, which a workspace does not have.
        for name in GIT_VARIABLES
            .iter()
            .chain(&COMMIT_VARIABLES)
            .chain(&BRANCH_VARIABLES)
        {
            environment.env_remove(name);
        }

        let mut place = self.here.clone();
        place.root = scratch.workspace();
        place.opened_in = scratch.workspace();
        place.settings = settings.with_variables_of(&environment);
        place.settings.state_dir = scratch.0.join("state");

        let mut isolation = isolation.clone();
        isolation.show(&scratch.0);
        SessionSetup {
            transcripts: SessionStore::new(scratch.0.join("sessions")),
            workspace: WorkDir::of(&place).isolated(isolation),
            models: self.models.clone(),
            ids: Ids::random(),
            clock: Clock::system(),
        }
    }

    fn settings_with_own_cache(&self) -> Settings {
        let mut settings = self.here.settings.clone();
        settings.cache_dir = self.directory.0.join("cache");
        settings
    }

    /// Returns the project, its packages' sources, and where skillpm keeps copies of their cases.
    pub(super) fn places_with_cases(&self, side: &Side) -> Vec<PathBuf> {
        let here = &self.here;
        let settings = &here.settings;
        let user = here.user_scope();
        let mut places = vec![settings.cache_dir.clone(), settings.state_dir.clone()];
        places.extend(copies_of(&here.root, settings));

        for (scope, root) in [(Scope::Project, &here.root), (Scope::User, &user.root)] {
            for package in &side.linked.layer(scope).packages {
                if let Some(path) = package.source.as_ref().and_then(local_path) {
                    places.extend(copies_of(&root.join(path), settings));
                }
            }
        }
        places
    }

    /// Returns every place that is known to hold a copy of a case, or another trial's files.
    fn places_with_answers(&self, side: &Side) -> Vec<PathBuf> {
        let here = &self.here;
        let settings = &here.settings;
        let user = here.user_scope();
        let mut places = vec![
            self.directory.0.clone(),
            settings.temp_dir.clone(),
            settings.claude_dir.clone(),
            user.area(Area::Skills),
        ];
        // The cases of the built-in packages are in the program.
        places.extend(settings.executable.clone());
        places.extend(self.places_with_cases(side));

        // The user's programs are in their home, and a sandbox has a `/tmp` of its own.
        let home = canonicalize_lenient(&settings.home);
        places.retain(|place| {
            let place = canonicalize_lenient(place);
            !home.starts_with(&place) && place != Path::new("/tmp")
        });
        places
    }
}

/// Returns where on this machine `source` is, if it is here.
fn local_path(source: &PackageSource) -> Option<PathBuf> {
    match source {
        PackageSource::Folder(address)
        | PackageSource::Git(address)
        | PackageSource::Archive(address)
        | PackageSource::Registry(address) => match url::Url::parse(address) {
            Ok(url) => url.to_file_path().ok(),
            Err(_) => Some(address.into()),
        },
        PackageSource::Builtin | PackageSource::Unknown(_) => None,
    }
}

/// Returns `path` and its cases, with the history and each working tree of its repository.
fn copies_of(path: &Path, settings: &Settings) -> Vec<PathBuf> {
    if !path.exists() {
        return Vec::new();
    }
    let path = canonicalize_lenient(path);
    let mut copies = vec![path.join(EVALS), path.join(".claude"), path.clone()];
    if let Ok(common) = git::query(settings, &path, &["rev-parse", "--git-common-dir"]) {
        copies.push(path.join(common.trim_end()));
    }
    if let Ok(listing) = git::query(settings, &path, &["worktree", "list", "--porcelain"]) {
        let trees = listing
            .lines()
            .filter_map(|line| line.strip_prefix("worktree "));
        copies.extend(trees.map(PathBuf::from));
    }
    copies
}
