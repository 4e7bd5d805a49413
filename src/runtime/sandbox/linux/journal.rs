//! What is still to be done once the running commands have ended. It is on disk while they run, so that the
//! next run can do it after a kill.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use serde::{Deserialize, Serialize};

use super::mirror::Mirror;
use super::nested::{self, Sweep};
use super::placeholder::Placeholder;
use super::stored_path::StoredPath;
use crate::base::code::Code;
use crate::base::diagnostic::{Diagnostic, Error, Result};
use crate::project::Project;
use crate::runtime::process::Launcher;
use crate::runtime::protected;
use crate::sys::lock::{Access, Lock};
use crate::sys::{atomic, fs};

const FILE: &str = "journal.json";
/// The janitor makes this file when it finds skillpm gone.
pub(super) const KILLED: &str = "killed";

/// The state against which the commands' work is checked.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct Journal {
    pub(super) mirrors: Vec<Mirror>,
    /// The markers of the repositories that were the user's when the commands began.
    existing: Vec<StoredPath>,
    set_aside: StoredPath,
}

impl Journal {
    /// Records in the sandbox's `folder` that commands are about to run.
    pub(super) fn begin(
        &mut self,
        existing: &BTreeSet<PathBuf>,
        set_aside: &Path,
        folder: &Path,
    ) -> Result<()> {
        self.existing = existing.iter().cloned().map(StoredPath).collect();
        self.set_aside = StoredPath(set_aside.to_owned());
        let bytes = serde_json::to_vec(self)
            .map_err(|error| Error::caused(Code::Todo, "cannot write a journal", &error))?;
        atomic::put(&folder.join(FILE), &bytes)
    }

    /// Checks the repositories that are new, and then carries the commands' changes over to the real ones.
    /// A repository made after `ended` is not the commands' work.
    pub(super) fn settle(
        &mut self,
        folder: &Path,
        project: &Project,
        launcher: &Launcher,
        ended: Option<SystemTime>,
    ) -> Sweep {
        let existing = self.existing.iter().map(|path| path.0.clone()).collect();
        let git_dirs: Vec<_> = self.mirrors.iter().map(Mirror::real).collect();
        let mut sweep = nested::sweep(project, &existing, &git_dirs, ended, launcher);

        if sweep.has_failed {
            // An index could lead git into a repository that is not safe.
            self.mirrors.clear();
        }
        for mirror in &mut self.mirrors {
            sweep
                .notices
                .extend(mirror.push(&self.set_aside.0, project, launcher));
        }
        drop(std::fs::remove_file(folder.join(FILE)));
        sweep
    }
}

/// The folder that holds one folder for each of the project's sandboxes.
pub(super) fn sandboxes(project: &Project) -> PathBuf {
    project.state_path("sandboxes")
}

/// Finishes what killed runs of `project` left undone, and returns what to tell the user.
pub(crate) fn recover(project: &Project) -> Vec<Diagnostic> {
    let mut notices = Vec::new();
    for entry in std::fs::read_dir(sandboxes(project))
        .into_iter()
        .flatten()
        .flatten()
    {
        let folder = entry.path();
        // A sandbox makes its scratch folder once it holds the lock.
        if !folder.join(super::SCRATCH).exists() {
            continue;
        }
        let Ok(Some(_lock)) = Lock::attempt(&folder, Access::Exclusive) else {
            continue;
        };

        let saved = fs::read_bytes(&folder.join(FILE)).ok().flatten();
        if let Some(mut journal) =
            saved.and_then(|bytes| serde_json::from_slice::<Journal>(&bytes).ok())
        {
            let ended = folder
                .join(KILLED)
                .metadata()
                .and_then(|metadata| metadata.modified())
                .ok();
            let launcher = Launcher::new(&project.settings, &project.root);
            notices.push(Diagnostic::note(
                Code::Todo,
                "finishing the checks on a sandboxed command whose run was killed",
            ));
            notices.extend(journal.settle(&folder, project, &launcher, ended).notices);
        }
        for path in protected::paths(project)
            .iter()
            .chain([&project.root.join(".git")])
        {
            Placeholder::clear(path);
        }
        drop(atomic::remove_dir(&folder));
    }
    notices
}
