//! Whether a repository could make a git command that only reads run a program.
//!
//! The user's own config is their choice, like their `PATH`. A repository's config may have come
//! with an archive or, if the repository is bare, even with a clone of the project.

use std::path::{Path, PathBuf};

use super::call::checks_signatures;
use crate::base::text::wildcard;
use crate::runtime::permission::path_policy::PathPolicy;
use crate::runtime::permission::shell::options::Doubt;
use crate::sys::fs::canonicalize_lenient;
use crate::sys::git;

/// The settings by which reading runs a program, or fetches from a server.
const RUNNING_KEYS: [&str; 14] = [
    "core.fsmonitor",
    "diff.*.command",
    "diff.*.textconv",
    "diff.external",
    "extensions.partialclone",
    "filter.*.clean",
    "filter.*.process",
    "filter.*.smudge",
    "gpg.*program",
    "hook.*.command",
    "log.diffmerges",
    "log.showsignature",
    "remote.*.partialclonefilter",
    "remote.*.promisor",
];
/// The settings that hold a format.
const FORMAT_KEYS: [&str; 4] = ["branch.sort", "format.pretty", "pretty.*", "tag.sort"];
/// What `git lfs install` sets. The program is the user's own.
const LFS_FILTERS: [&str; 3] = [
    "git-lfs clean -- %f",
    "git-lfs filter-process",
    "git-lfs smudge -- %f",
];

/// The hook that `status` and `diff` run when they note new file times in the index.
const INDEX_HOOK: &str = "hooks/post-index-change";

/// How deep submodules in submodules are followed.
const MAX_DEPTH: usize = 4;

/// A directory in which git runs.
pub(crate) struct Repository<'a> {
    policy: &'a PathPolicy,
    pub(super) directory: PathBuf,
    /// The top of its work tree, or `None` if git finds none.
    pub(super) work_tree: Option<PathBuf>,
}

impl<'a> Repository<'a> {
    /// Returns what git finds in `directory`. Fails if reading it could run a program.
    pub(crate) fn open_harmless(directory: &Path, policy: &'a PathPolicy) -> Result<Self, Doubt> {
        Self::open(directory, policy, 0)
    }

    fn open(directory: &Path, policy: &'a PathPolicy, depth: usize) -> Result<Self, Doubt> {
        refuse_bare_repository(directory)?;
        let mut repository = Self {
            policy,
            directory: directory.to_owned(),
            work_tree: None,
        };
        repository.check_config()?;

        let asked = [
            "rev-parse",
            "--show-toplevel",
            "--absolute-git-dir",
            "--git-path",
            INDEX_HOOK,
        ];
        let Ok(found) = repository.ask(&asked, "") else {
            return Ok(repository);
        };
        let paths: Vec<_> = found
            .lines()
            .map(|line| canonicalize_lenient(&directory.join(line)))
            .collect();
        let [work_tree, git_dir, hook] = &paths[..] else {
            return Err("its repository cannot be checked".to_owned());
        };

        // The project's own repository, and so its submodules, may be kept anywhere.
        let is_own = depth > 0 || policy.root.starts_with(work_tree);
        if directory.ancestors().find(|above| has_git_directory(above)) != Some(work_tree)
            || !(is_own || policy.is_in_project(git_dir))
        {
            return Err("its repository leads outside the project".to_owned());
        }
        if hook.exists() {
            return Err("it could run the repository's `post-index-change` hook".to_owned());
        }

        repository.work_tree = Some(work_tree.clone());
        repository.check_submodules(work_tree, depth)?;
        Ok(repository)
    }

    /// Runs git there with `arguments` and `input`, and returns what it printed.
    pub(super) fn ask(&self, arguments: &[&str], input: &str) -> Result<String, Doubt> {
        let mut command = (self.policy.environment.git)(&self.directory);
        command.args(["-c", "core.fsmonitor=false"]).args(arguments);
        git::run(&mut command, input).map_err(|error| format!("git could not check it: {error}"))
    }

    fn check_config(&self) -> Result<(), Doubt> {
        let listed = self.ask(&["config", "--list", "--show-scope", "-z"], "")?;
        let mut fields = listed.split('\0');
        while let (Some(scope), Some(entry)) = (fields.next(), fields.next()) {
            let (key, value) = entry.split_once('\n').unwrap_or((entry, "true"));
            if matches!(scope, "local" | "worktree") && runs_a_program(key, value) {
                return Err(format!(
                    "the repository's `{key}` could make it run a program"
                ));
            }
        }
        Ok(())
    }

    /// Git runs itself in each submodule, under that one's config.
    fn check_submodules(&self, work_tree: &Path, depth: usize) -> Result<(), Doubt> {
        let index = self.ask(&["ls-files", "--stage", "-z", "--full-name", ":/"], "")?;
        for entry in index
            .split('\0')
            .filter(|entry| entry.starts_with("160000 "))
        {
            let path = entry.split_once('\t').map_or("", |(_, path)| path);
            if depth == MAX_DEPTH || path.contains(char::REPLACEMENT_CHARACTER) {
                return Err("its submodules cannot be checked".to_owned());
            }
            let submodule = work_tree.join(path);
            if submodule.join(".git").exists() {
                Self::open(&submodule, self.policy, depth + 1)?;
            }
        }
        Ok(())
    }
}

/// Fails if git could take `directory`, or one above it, for a bare repository. Unlike a `.git`,
/// that can be committed or written like any other files, with a config of its own.
pub(crate) fn refuse_bare_repository(directory: &Path) -> Result<(), Doubt> {
    for above in directory.ancestors() {
        let has_head = above
            .join("HEAD")
            .symlink_metadata()
            .is_ok_and(|head| !head.is_dir());
        if has_head {
            return Err(
                "git could take the folder for a bare repository, and obey its config".to_owned(),
            );
        }
        if has_git_directory(above) {
            break;
        }
    }
    Ok(())
}

/// Returns whether git's search for a repository ends at `directory`.
pub(crate) fn has_git_directory(directory: &Path) -> bool {
    let git = directory.join(".git");
    git.is_file() || (git.join("HEAD").is_file() && git.join("objects").is_dir())
}

fn runs_a_program(key: &str, value: &str) -> bool {
    if FORMAT_KEYS.iter().any(|pattern| wildcard(pattern, key)) {
        return checks_signatures(value);
    }
    let is_harmless = match key {
        // `true` is git's own monitor.
        "core.fsmonitor" => matches!(value, "true" | "false"),
        "log.showsignature" => value == "false",
        _ => key.starts_with("filter.lfs.") && LFS_FILTERS.contains(&value),
    };
    !is_harmless && RUNNING_KEYS.iter().any(|pattern| wildcard(pattern, key))
}
