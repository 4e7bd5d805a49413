//! Working out which paths around a workspace are readable, and which are protected.

use std::path::{Path, PathBuf};

use super::directory::WorkDir;
use super::launcher::Launcher;
use super::repository::{GitControls, LocalRepository};
use crate::project::Project;
use crate::runtime::packages;
use crate::runtime::permission::{CurrentDir, PathPolicy};
use crate::sys::fs::canonicalize_lenient;

/// The directories of a client's directory that hold definitions.
const DEFINITION_DIRS: [&str; 3] = ["skills", "agents", "commands"];

/// The directory of a session that holds the output of its background commands.
pub(super) const LOGS: &str = "tasks";

/// Returns the policy for tools that work in `directory` under the project `configuration`.
pub(super) fn policy(
    directory: &WorkDir,
    configuration: &Project,
    session_dir: &Path,
    launcher: &Launcher,
) -> PathPolicy {
    let mut readable = shared_definitions(directory);
    readable.extend([session_dir.join(LOGS), directory.package_data()]);
    let mut protected = directory.protected_paths();
    protected.extend(git_controls(directory, launcher));

    if configuration.root() != directory.root() {
        readable.extend(project_definitions(configuration));
        protected.extend(WorkDir::of(configuration).protected_paths());
    }

    PathPolicy {
        root: directory.root().to_owned(),
        current_dir: CurrentDir::default(),
        home: canonicalize_lenient(&directory.settings().home),
        readable: canonicalize_all(&readable),
        package_data: canonicalize_lenient(&directory.package_data()),
        hand_over: canonicalize_lenient(&session_dir.join("hand-over")),
        protected: canonicalize_all(&protected),
    }
}

/// Returns the folders that the user lets sandboxed commands write, with their links resolved.
///
/// One inside the root or another of them needs no mount, and a command could have put a link there.
pub(super) fn writable_folders(directory: &WorkDir) -> Vec<PathBuf> {
    let settings = directory.settings();
    let mut listed = Vec::new();
    for folder in &settings.config.sandbox_writable {
        listed.push(folder.path(&settings.home));
    }
    listed.sort();

    let mut folders = vec![directory.root().to_owned()];
    for path in listed {
        let mut above = path.ancestors().map(canonicalize_lenient);
        if !above.any(|above| folders.contains(&above)) {
            folders.push(canonicalize_lenient(&path));
        }
    }
    folders.split_off(1)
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
