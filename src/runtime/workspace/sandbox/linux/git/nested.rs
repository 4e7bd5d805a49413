//! Repositories in a workspace's directories. A command may make one anywhere, so no mount can
//! prevent it, and git runs its hooks and settings as soon as it is recorded as a submodule or the
//! user goes into it.
//!
//! A *marker* is what makes git see a repository: a `.git` of any kind, or the `HEAD` of a bare
//! one.

use std::collections::BTreeSet;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use walkdir::WalkDir;

use super::index::IndexEntries;
use super::mirror::Mirror;
use super::trees::{Maker, WorkTrees};
use super::{files, hooks, marker};
use crate::base::code::Code;
use crate::base::diagnostic::{Diagnostic, Error, Result};
use crate::runtime::workspace::directory::WorkDir;
use crate::runtime::workspace::launcher::Launcher;
use crate::runtime::workspace::repository::config_entries;
use crate::runtime::workspace::sandbox::linux::protect::{disable, restore_owner_access};
use crate::sys::fs::canonicalize_lenient;

/// The longest path of a directory that is searched. With one more name, it is still within the
/// kernel's limit.
const MAX_PATH_BYTES: usize = 3800;

/// The settings that `git init`, `git clone` and a first commit leave, less the name of any remote
/// or branch.
const HARMLESS_KEYS: [&str; 24] = [
    "advice.detachedhead",
    "branch.merge",
    "branch.remote",
    "commit.gpgsign",
    "core.autocrlf",
    "core.bare",
    "core.filemode",
    "core.ignorecase",
    "core.logallrefupdates",
    "core.precomposeunicode",
    "core.repositoryformatversion",
    "core.symlinks",
    "extensions.objectformat",
    "extensions.refstorage",
    "lfs.repositoryformatversion",
    "remote.fetch",
    "remote.mirror",
    "remote.partialclonefilter",
    "remote.promisor",
    "remote.tagopt",
    "remote.url",
    "submodule.active",
    "user.email",
    "user.name",
];

/// What became of the repositories that were new in a workspace.
#[derive(Default)]
pub(crate) struct Sweep {
    /// The markers of those that hold no hook and no setting that runs a program.
    pub(crate) harmless: BTreeSet<PathBuf>,
    /// Whether one of the others could not be disabled.
    pub(crate) has_failed: bool,
    pub(crate) notices: Vec<Diagnostic>,
}

/// Returns the markers below `root`, and the directories that cannot be searched. What git ignores
/// is searched too, as a commit can record it all the same.
pub(crate) fn scan(root: &Path) -> BTreeSet<PathBuf> {
    let mut found = BTreeSet::new();
    let mut pending = vec![root.to_owned()];
    while let Some(directory) = pending.pop() {
        if is_too_deep(&directory) {
            found.insert(directory);
            continue;
        }
        // With the `.`, this also fails for a directory that can be listed and not entered.
        let entries = match std::fs::read_dir(directory.join(".")) {
            Ok(entries) => entries,
            Err(error) => {
                if error.kind() == ErrorKind::PermissionDenied {
                    found.insert(directory);
                }
                continue;
            }
        };
        for entry in entries.flatten() {
            let name = entry.file_name();
            if name == ".git" || (name == "HEAD" && looks_bare(&directory)) {
                found.insert(directory.join(&name));
            }
            if name != ".git" && entry.file_type().is_ok_and(|kind| kind.is_dir()) {
                pending.push(directory.join(name));
            }
        }
    }
    found
}

fn is_too_deep(directory: &Path) -> bool {
    directory.as_os_str().len() > MAX_PATH_BYTES
}

fn looks_bare(directory: &Path) -> bool {
    has_entry(directory, "commondir")
        || (has_entry(directory, "objects") && has_entry(directory, "refs"))
}

fn has_entry(directory: &Path, name: &str) -> bool {
    directory.join(name).symlink_metadata().is_ok()
}

/// Returns the path of all that belongs to the repository of `marker`.
pub(crate) fn extent(marker: &Path) -> &Path {
    if marker.ends_with("HEAD") {
        marker.parent().unwrap_or(marker)
    } else {
        marker
    }
}

/// Disables each repository that is not in `existing`, unless it is harmless or the user's: one
/// made after `ended`, or a new submodule of one of `mirrors`. The work trees that commands have
/// added join `trees`.
pub(crate) fn sweep(
    work_dir: &WorkDir,
    existing: &BTreeSet<PathBuf>,
    mirrors: &[Mirror],
    trees: &mut WorkTrees,
    ended: Option<SystemTime>,
    launcher: &Launcher,
) -> Sweep {
    let mut sweep = Sweep::default();
    let mut settled = existing.clone();
    let mut opened = BTreeSet::new();

    // A directory that is opened or renamed may bring more to light.
    let mut has_changed = true;
    while has_changed {
        has_changed = false;
        for marker in &scan(work_dir.root()) - &settled {
            let is_marker =
                marker.ends_with(".git") || marker.ends_with("HEAD") || is_too_deep(&marker);
            if !marker.ends_with(".git")
                && opened.insert(marker.clone())
                && restore_owner_access(&marker)
            {
                has_changed = true;
                continue;
            }
            if !is_marker || is_younger(&marker, ended) || is_submodule(&marker, mirrors, launcher)
            {
                settled.insert(marker);
                continue;
            }

            let maker = trees.register(&marker, mirrors, existing);
            if maker.is_some() && hooks::adds_none(&marker, work_dir, launcher) {
                if maker == Some(Maker::Command) {
                    sweep.harmless.insert(marker.clone());
                }
                settled.insert(marker);
            } else if marker::is_stop(&marker) {
                settled.insert(marker);
            } else if is_harmless(&marker, launcher) {
                sweep.harmless.insert(marker);
            } else {
                match disarm(&marker, work_dir) {
                    Ok(notice) => {
                        sweep.notices.push(notice);
                        has_changed = true;
                    }
                    Err(error) => {
                        sweep.notices.push(cannot_disarm(&error));
                        sweep.has_failed = true;
                        settled.insert(marker);
                    }
                }
            }
        }
    }
    sweep
}

/// Makes git fail in the repository of `marker`, and returns what to tell the user.
fn disarm(marker: &Path, work_dir: &WorkDir) -> Result<Diagnostic> {
    let name = work_dir.show(marker);
    if is_too_deep(marker) && marker.is_dir() {
        restore_owner_access(marker.parent().unwrap_or(marker));
        fs_err::remove_dir_all(marker)?;
        return Ok(Diagnostic::warning(
            Code::Sandbox,
            format!("the sandbox removed `{name:.80}…`, which was too deep to check"),
        ));
    }

    let disabled = work_dir.show(&disable(marker)?);
    let message = format!(
        "the sandbox renamed `{name}` to `{disabled}`: that new repository could make git run a program"
    );
    let directory = marker.parent().unwrap_or(marker);
    let place = work_dir.show(directory);
    let effect = match marker::put_stop(directory) {
        Ok(true) => Some(format!(
            "git fails in `{place}` until you delete the `.git` file that is there now"
        )),
        Ok(false) => None,
        Err(error) => Some(format!(
            "git in `{place}` now acts on the repository around it: {error}"
        )),
    };
    Ok(Diagnostic::warning(Code::Sandbox, message)
        .detail(effect)
        .hint("if you made it, or trust its hooks and config, rename it back"))
}

fn cannot_disarm(error: &Error) -> Diagnostic {
    let message = format!(
        "the sandbox drops all changes to git, since a new repository is not safe: {error}"
    );
    Diagnostic::warning(Code::Sandbox, message).hint("remove it before you run git here")
}

fn is_younger(marker: &Path, time: Option<SystemTime>) -> bool {
    let born = marker
        .symlink_metadata()
        .and_then(|metadata| metadata.created());
    time.is_some_and(|time| born.is_ok_and(|born| born > time))
}

/// Returns whether `marker` is a `.git` file that a submodule in one of `mirrors` points back to. No
/// command can have written that.
fn is_submodule(marker: &Path, mirrors: &[Mirror], launcher: &Launcher) -> bool {
    let Some(target) = marker::target(marker) else {
        return false;
    };
    let mut modules = mirrors
        .iter()
        .map(|mirror| mirror.real().join(files::MODULES));
    if canonicalize_lenient(&target) != target || !modules.any(|all| target.starts_with(all)) {
        return false;
    }

    let entries = config_entries(&target.join("config"), launcher).unwrap_or_default();
    entries.iter().any(|(key, value)| {
        key == "core.worktree" && canonicalize_lenient(&target.join(value).join(".git")) == marker
    })
}

/// Returns whether the repository of `marker` holds nothing but what a plain clone does.
pub(crate) fn is_harmless(marker: &Path, launcher: &Launcher) -> bool {
    let git_dir = extent(marker);
    if git_dir.is_symlink() || !git_dir.is_dir() || is_too_deep(git_dir) {
        return false;
    }
    for entry in WalkDir::new(git_dir) {
        let Ok(entry) = entry else { return false };
        let name = entry.path().strip_prefix(git_dir).unwrap_or(entry.path());
        let is_harmless_file =
            entry.file_type().is_file() && is_harmless_file(name, entry.path(), launcher);
        if !entry.file_type().is_dir() && !is_harmless_file {
            return false;
        }
    }

    // Git reads the config to list the index, so this comes second.
    let index = git_dir.join("index");
    !index.exists()
        || IndexEntries::read(&index, git_dir, launcher)
            .is_some_and(|entries| entries.stay_in_work_tree())
}

fn is_harmless_file(name: &Path, file: &Path, launcher: &Launcher) -> bool {
    if name == "config" {
        return marker::is_lone_file(file)
            && config_entries(file, launcher)
                .is_some_and(|entries| entries.iter().all(|(key, _)| is_harmless_key(key)));
    }
    let is_sample = name.starts_with("hooks")
        && name
            .extension()
            .is_some_and(|extension| extension == "sample");
    let is_object = name.starts_with("objects") && !name.ends_with("alternates");
    is_sample
        || is_object
        || name == "description"
        || name == "info/exclude"
        || files::may_write(name, file)
}

fn is_harmless_key(key: &str) -> bool {
    let section = key.split('.').next().unwrap_or_default();
    let name = key.rsplit('.').next().unwrap_or_default();
    HARMLESS_KEYS.contains(&format!("{section}.{name}").as_str())
}
