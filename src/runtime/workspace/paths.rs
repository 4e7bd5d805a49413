//! Working out which paths around a workspace are readable, and which are protected.

use std::path::{Path, PathBuf};

use super::directory::WorkDir;
use super::launcher::Launcher;
use super::repository::{GitControls, LocalRepository};
use crate::project::Project;
use crate::runtime::packages;
use crate::runtime::permission::PathPolicy;
use crate::sys::fs::canonicalize_lenient;

/// The directories of a client's directory that hold definitions.
const DEFINITION_DIRS: [&str; 3] = ["skills", "agents", "commands"];

/// Returns the policy for tools that work in `directory` under the project `configuration`.
pub(super) fn policy(
    directory: &WorkDir,
    configuration: &Project,
    hand_over: &Path,
    launcher: &Launcher,
) -> PathPolicy {
    let mut readable = shared_definitions(directory);
    let mut protected = directory.protected_paths();
    protected.extend(git_controls(directory, launcher));

    if configuration.root() != directory.root() {
        readable.extend(project_definitions(configuration));
        protected.extend(WorkDir::of(configuration).protected_paths());
    }

    PathPolicy {
        root: directory.root().to_owned(),
        home: canonicalize_lenient(&directory.settings().home),
        readable: canonicalize_all(&readable),
        hand_over: canonicalize_lenient(hand_over),
        protected: canonicalize_all(&protected),
    }
}

/// Returns the directories of the user's and the administrator's definitions, and of packages.
fn shared_definitions(directory: &WorkDir) -> Vec<PathBuf> {
    let settings = directory.settings();
    let mut paths = Vec::new();
    for client_dir in [&settings.claude_dir]
        .into_iter()
        .chain(settings.managed_dirs.iter())
    {
        paths.extend(DEFINITION_DIRS.map(|name| client_dir.join(name)));
    }
    paths.extend(packages::directories(settings));

    // One inside the root could be a repository's link, which must not open up the whole machine.
    paths.retain(|path| {
        !path.starts_with(directory.root()) || path.starts_with(&settings.cache_dir)
    });
    paths
}

/// Returns the directories of a project's definitions, but for any that link out of the project.
fn project_definitions(project: &Project) -> Vec<PathBuf> {
    let mut paths = Vec::from(DEFINITION_DIRS.map(|name| project.claude_dir().join(name)));
    paths.retain(|path| canonicalize_lenient(path).starts_with(project.root()));
    paths
}

/// Returns the hooks and config files that git takes from inside `directory`.
fn git_controls(directory: &WorkDir, launcher: &Launcher) -> Vec<PathBuf> {
    let repository = LocalRepository::find(directory.root(), launcher);
    let controls = GitControls::of(repository.as_ref(), directory.settings(), launcher);

    let mut paths = Vec::from_iter(controls.configs);
    paths.extend(controls.hooks);
    paths.retain(|path| canonicalize_lenient(path).starts_with(directory.root()));
    paths
}

fn canonicalize_all(paths: &[PathBuf]) -> Vec<PathBuf> {
    paths
        .iter()
        .map(|path| canonicalize_lenient(path))
        .collect()
}
