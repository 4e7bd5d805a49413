//! Reading an index with git, to see what it would lead git to do.

use std::path::{Path, PathBuf};

use crate::runtime::workspace::launcher::Launcher;
use crate::runtime::workspace::repository::LocalRepository;
use crate::sys::git;

/// The mode of an entry that stands for another repository.
const GITLINK: &str = "160000 ";

/// An index's entries, each with its mode, hash, stage and path, and nothing of files' times.
#[derive(PartialEq)]
pub(crate) struct IndexEntries(String);

impl IndexEntries {
    /// Reads the index `file`, which belongs to `git_dir`. Returns `None` if git cannot read it.
    pub(crate) fn read(file: &Path, git_dir: &Path, launcher: &Launcher) -> Option<Self> {
        let mut command = launcher.git(git_dir);
        command
            .env("GIT_INDEX_FILE", file)
            .env("GIT_NO_LAZY_FETCH", "1");
        command.args([
            "--git-dir=.",
            "--work-tree=.",
            "-c",
            "core.fsmonitor=false",
            "ls-files",
            "--stage",
            "-z",
        ]);
        git::run(&mut command, "").ok().map(Self)
    }

    /// Returns whether each path is in the work tree and outside `.git`. Git checks a path when it
    /// is added, and trusts it when it writes the file.
    pub(crate) fn stay_in_work_tree(&self) -> bool {
        let mut parts = self
            .iter()
            .flat_map(|(_, path)| path.trim_end_matches('/').split('/'));
        !parts.any(|part| matches!(part, "" | "." | "..") || part.eq_ignore_ascii_case(".git"))
    }

    /// Returns each entry as its mode, hash and stage, and then its path.
    fn iter(&self) -> impl Iterator<Item = (&str, &str)> {
        self.0
            .split_terminator('\0')
            .filter_map(|entry| entry.split_once('\t'))
    }
}

/// Returns the directories in which git looks for another repository whenever it looks at
/// `repository`.
pub(crate) fn submodules(repository: &LocalRepository, launcher: &Launcher) -> Vec<PathBuf> {
    let git_dir = &repository.git_dir;
    let Some(entries) = IndexEntries::read(&git_dir.join("index"), git_dir, launcher) else {
        return Vec::new();
    };
    let gitlinks = entries
        .iter()
        .filter(|(fields, _)| fields.starts_with(GITLINK));
    gitlinks
        .map(|(_, path)| repository.work_tree.join(path))
        .collect()
}
