//! Asking git where a repository is, and from which files it takes hooks and settings.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::launcher::Launcher;
use crate::base::path::expand_user_path;
use crate::sys::settings::Settings;
use crate::sys::{fs, git};

/// How many config files are followed. Includes may form a loop that spells each path anew.
const MAX_CONFIG_FILES: usize = 100;

/// The directories of one work tree's repository. All have their links resolved.
#[cfg_attr(
    not(target_os = "linux"),
    allow(dead_code, reason = "only the sandbox reads them all")
)]
pub(super) struct LocalRepository {
    pub(super) work_tree: PathBuf,
    /// It holds `HEAD` and the index.
    pub(super) git_dir: PathBuf,
    /// It holds the objects, refs and config. It is `git_dir`, but for a linked work tree.
    pub(super) common_dir: PathBuf,
}

impl LocalRepository {
    /// Returns the repository that git would use in `directory`.
    pub(super) fn find(directory: &Path, launcher: &Launcher) -> Option<Self> {
        let arguments = [
            "rev-parse",
            "--path-format=absolute",
            "--show-toplevel",
            "--git-dir",
            "--git-common-dir",
        ];
        let listed = git::run(launcher.git(directory).args(arguments), "").ok()?;
        let paths: Vec<_> = listed
            .lines()
            .map(dunce::canonicalize)
            .collect::<Result<_, _>>()
            .ok()?;
        let [work_tree, git_dir, common_dir] = paths.try_into().ok()?;
        Some(Self {
            work_tree,
            git_dir,
            common_dir,
        })
    }
}

/// The paths through which git can be told to run a program, whether or not they exist.
#[derive(Default)]
pub(super) struct GitControls {
    /// Config files, with all that they include under any condition.
    pub(super) configs: BTreeSet<PathBuf>,
    /// Directories of hooks, and the hooks in them that are links.
    pub(super) hooks: BTreeSet<PathBuf>,
}

impl GitControls {
    /// Finds those of `repository`, or with none, the user's own.
    pub(super) fn of(
        repository: Option<&LocalRepository>,
        settings: &Settings,
        launcher: &Launcher,
    ) -> Self {
        let work_tree = repository.map_or(&settings.home, |repository| &repository.work_tree);
        let mut controls = Self::default();
        let mut pending = vec![
            settings.home.join(".gitconfig"),
            settings.config_dir.with_file_name("git/config"),
        ];
        for variable in ["GIT_CONFIG_GLOBAL", "GIT_CONFIG_SYSTEM"] {
            pending.extend(settings.var(variable).map(|path| work_tree.join(path)));
        }
        pending.push("/etc/gitconfig".into());
        if let Some(repository) = repository {
            pending.push(repository.common_dir.join("config"));
            pending.push(repository.git_dir.join("config.worktree"));
            controls.add_hooks(repository.common_dir.join("hooks"));
        }

        while let Some(config) = pending.pop() {
            if controls.configs.len() >= MAX_CONFIG_FILES
                || !controls.configs.insert(config.clone())
            {
                continue;
            }
            for (key, value) in config_entries(&config, launcher).unwrap_or_default() {
                let is_include = key == "include.path"
                    || (key.starts_with("includeif.") && key.ends_with(".path"));
                if is_include {
                    pending.push(expand_user_path(
                        &value,
                        config.parent().unwrap_or(&config),
                        &settings.home,
                    ));
                } else if key == "core.hookspath" && !value.is_empty() {
                    controls.add_hooks(expand_user_path(&value, work_tree, &settings.home));
                }
            }
        }
        controls
    }

    fn add_hooks(&mut self, directory: PathBuf) {
        // Husky's hooks are in `.husky/_`, and each runs the script of its name in `.husky`.
        if directory.ends_with("_")
            && let Some(parent) = directory.parent()
        {
            self.add_hooks(parent.to_owned());
        }
        for hook in fs::children(&directory) {
            if hook.is_symlink() {
                self.hooks.insert(hook);
            }
        }
        self.hooks.insert(directory);
    }
}

/// Returns the keys and values in one config file, less what it includes, or `None` if git cannot
/// read it.
pub(super) fn config_entries(file: &Path, launcher: &Launcher) -> Option<Vec<(String, String)>> {
    if !file.is_file() {
        return None;
    }
    // From the top of the disk, so that no repository's own config has a say.
    let mut command = launcher.git(file.ancestors().last()?);
    let listed = git::run(
        command.args(["config", "--list", "-z", "--file"]).arg(file),
        "",
    )
    .ok()?;

    let mut entries = Vec::new();
    for entry in listed.split_terminator('\0') {
        let (key, value) = entry.split_once('\n').unwrap_or((entry, ""));
        entries.push((key.to_owned(), value.to_owned()));
    }
    Some(entries)
}
