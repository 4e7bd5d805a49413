//! What is still to be done once the running commands have ended. It is on disk while they run, so
//! that the next run can do it after a kill.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use serde::{Deserialize, Serialize};

use super::git::nested::{self, Sweep};
use super::git::{Mirror, WorkTrees};
use super::protect::Placeholder;
use super::stored_path::StoredPath;
use crate::base::code::Code;
use crate::base::diagnostic::{Diagnostic, Error, Result};
use crate::runtime::workspace::directory::WorkDir;
use crate::runtime::workspace::launcher::Launcher;
use crate::sys::lock::{Access, Lock};
use crate::sys::{atomic, fs};

const FILE: &str = "journal.json";
/// The janitor makes this file when it finds skillpm gone.
pub(super) const KILLED: &str = "killed";
/// A sandbox makes this directory once it holds its lock.
pub(super) const LOCKED: &str = "tmp";

/// The state against which the commands' work is checked.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct Journal {
    pub(super) mirrors: Vec<Mirror>,
    #[serde(default)]
    pub(super) trees: WorkTrees,
    /// The markers of the repositories that were the user's when the commands began.
    existing: Vec<StoredPath>,
    set_aside: StoredPath,
}

impl Journal {
    /// Records in the sandbox's `directory` that commands are about to run.
    pub(super) fn begin(
        &mut self,
        existing: &BTreeSet<PathBuf>,
        set_aside: &Path,
        directory: &Path,
    ) -> Result<()> {
        self.existing = existing.iter().cloned().map(StoredPath).collect();
        self.set_aside = StoredPath(set_aside.to_owned());
        let bytes = serde_json::to_vec(self)
            .map_err(|error| Error::caused(Code::Sandbox, "cannot write a journal", &error))?;
        atomic::put(&directory.join(FILE), &bytes)
    }

    /// Checks the repositories that are new, and then carries the commands' changes over to the
    /// real ones. A repository made after `ended` is not the commands' work.
    pub(super) fn settle(
        &mut self,
        directory: &Path,
        work_dir: &WorkDir,
        launcher: &Launcher,
        ended: Option<SystemTime>,
    ) -> Sweep {
        let existing = self.existing.iter().map(|path| path.0.clone()).collect();
        let mut sweep = nested::sweep(
            work_dir,
            &existing,
            &self.mirrors,
            &mut self.trees,
            ended,
            launcher,
        );

        if sweep.has_failed {
            // An index could lead git into a repository that is not safe.
            self.mirrors.clear();
            self.trees = WorkTrees::default();
        }
        for mirror in &mut self.mirrors {
            sweep
                .notices
                .extend(mirror.push(&self.set_aside.0, work_dir, launcher));
        }
        let notices = self
            .trees
            .push(&self.mirrors, &self.set_aside.0, work_dir, launcher);
        sweep.notices.extend(notices);
        drop(std::fs::remove_file(directory.join(FILE)));
        sweep
    }
}

/// Finishes what killed runs in `work_dir` left undone, and returns what to tell the user.
pub(crate) fn recover(work_dir: &WorkDir) -> Vec<Diagnostic> {
    let mut notices = Vec::new();
    for sandbox in fs::children(&work_dir.sandboxes()) {
        if !sandbox.join(LOCKED).exists() {
            continue;
        }
        let Ok(Some(_lock)) = Lock::attempt(&sandbox, Access::Exclusive) else {
            continue;
        };

        if let Some(mut journal) = read(&sandbox) {
            let message = "finishing the checks on a sandboxed command whose run was killed";
            notices.push(Diagnostic::note(Code::Sandbox, message));
            let killed = sandbox.join(KILLED).metadata();
            let ended = killed.and_then(|metadata| metadata.modified()).ok();
            let launcher = Launcher::new(work_dir);
            notices.extend(journal.settle(&sandbox, work_dir, &launcher, ended).notices);
        }

        for path in work_dir.protected_paths() {
            Placeholder::clear(&path);
        }
        Placeholder::clear(&work_dir.root().join(".git"));
        drop(atomic::remove_dir(&sandbox));
    }
    notices
}

/// Returns the journal in a sandbox's own directory, if commands were running there.
fn read(sandbox: &Path) -> Option<Journal> {
    let bytes = std::fs::read(sandbox.join(FILE)).ok()?;
    serde_json::from_slice(&bytes).ok()
}
