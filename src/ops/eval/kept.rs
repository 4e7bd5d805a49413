//! Finished trials, which are kept so that none is paid for twice.
//!
//! Each has a directory, named by the digest of all that could alter it, with a record and a copy
//! of its workspace. The record is written last, so a trial that has one is whole.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::workspace;
use crate::base::diagnostic::Result;
use crate::base::digest::Digest;
use crate::base::format;
use crate::eval::grade::Evidence;
use crate::project::Project;
use crate::store::Pruned;
use crate::sys::lock::{Access, Lock};
use crate::sys::settings::Settings;
use crate::sys::{atomic, fs};

const DIRECTORY: &str = "trials-v1";
const RECORD: &str = "trial.json";

/// How often an eval looks whether the kept trials are still being deleted.
const LOCK_INTERVAL: Duration = Duration::from_millis(50);

/// What is known of one finished trial.
#[derive(Serialize, Deserialize)]
pub(super) struct TrialRecord {
    pub(super) evidence: Evidence,
    /// What was said and done, for a person.
    pub(super) transcript: String,
    /// Why it stopped, if it was not done.
    pub(super) early_end: Option<String>,
    /// The judge's replies, by the digest of its model and the question.
    pub(super) votes: BTreeMap<Digest, Vec<String>>,
}

/// The kept trials of one project. A shared lock keeps `cache prune` away while this is open.
pub(super) struct KeptTrials {
    directory: PathBuf,
    _lock: Lock,
}

impl KeptTrials {
    /// Opens those of `project`.
    pub(super) async fn open(project: &Project) -> Result<Self> {
        let directory = project.state_path(DIRECTORY);
        Self::at(directory).await
    }

    /// Opens those in `directory`. It waits only while they are pruned, and a signal ends that.
    pub(super) async fn at(directory: PathBuf) -> Result<Self> {
        fs::create_private_dir(&directory)?;
        loop {
            if let Some(lock) = Lock::attempt(&directory, Access::Shared)? {
                return Ok(Self {
                    directory,
                    _lock: lock,
                });
            }
            tokio::time::sleep(LOCK_INTERVAL).await;
        }
    }

    /// Takes the trial `key` for this eval alone, unless another has it at this moment.
    pub(super) fn claim(&self, key: &Digest) -> Result<Option<Lock>> {
        Lock::attempt(&self.path(key), Access::Exclusive)
    }

    /// Returns the record of the trial `key`, if there is one that can be read.
    pub(super) fn record(&self, key: &Digest) -> Option<TrialRecord> {
        let bytes = std::fs::read(self.path(key).join(RECORD)).ok()?;
        if !self.workspace(key).is_dir() {
            return None;
        }
        serde_json::from_slice(&bytes).ok()
    }

    /// Returns the copy of the workspace as the trial `key` left it.
    pub(super) fn workspace(&self, key: &Digest) -> PathBuf {
        self.path(key).join("workspace")
    }

    /// Keeps a trial that has just ended in the workspace `root`, in place of any with that `key`.
    pub(super) fn keep(&self, key: &Digest, record: &TrialRecord, root: &Path) -> Result<()> {
        self.forget(key)?;
        workspace::copy(root, &self.workspace(key))?;
        self.update(key, record)
    }

    /// Removes whatever is kept of the trial `key`. Its directory stays, since that is the claim.
    pub(super) fn forget(&self, key: &Digest) -> Result<()> {
        let record = self.path(key).join(RECORD);
        if record.exists() {
            fs_err::remove_file(record)?;
        }
        if self.workspace(key).exists() {
            atomic::remove_dir(&self.workspace(key))?;
        }
        Ok(())
    }

    /// Writes the `record` of the trial `key`.
    pub(super) fn update(&self, key: &Digest, record: &TrialRecord) -> Result<()> {
        let json = format::to_json_line(record);
        atomic::put(&self.path(key).join(RECORD), json.as_bytes())
    }

    fn path(&self, key: &Digest) -> PathBuf {
        self.directory.join(key.hex())
    }
}

/// Deletes the kept trials of every project that has no eval running, and counts them in `pruned`.
pub(crate) fn prune_trials(settings: &Settings, dry_run: bool, pruned: &mut Pruned) -> Result<()> {
    let projects = fs_err::read_dir(settings.state_dir.join(DIRECTORY));
    for project in projects.into_iter().flatten() {
        let directory = project?.path();
        if !directory.is_dir() {
            continue;
        }
        // The directory itself stays, since an eval may be waiting for its lock.
        let lock = Lock::attempt(&directory, Access::Exclusive)?;
        for trial in fs_err::read_dir(&directory)? {
            let path = trial?.path();
            if !path.is_dir() {
                continue;
            }
            if lock.is_none() {
                pruned.in_use += 1;
                continue;
            }
            pruned.removed += 1;
            pruned.bytes += fs::size_on_disk(&path);
            if !dry_run {
                atomic::remove_dir(&path)?;
            }
        }
    }
    Ok(())
}
