//! Working out which paths around a workspace are readable, and which are protected.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::directory::WorkDir;
use super::launcher::Launcher;
use super::repository::{GitControls, LocalRepository};
use crate::base::path::expand_user_path;
use crate::project::Project;
use crate::runtime::packages;
use crate::runtime::permission::{CurrentDir, PathPolicy, ProtectedPaths, ShellEnvironment};
use crate::sys::fs::{self, canonicalize_lenient};

/// The directories of a client's directory that hold definitions.
const DEFINITION_DIRS: [&str; 3] = ["skills", "agents", "commands"];

/// The directory of a session that holds the output of its background commands.
pub(super) const LOGS: &str = "tasks";

/// Returns the policy for tools that work in `directory` under the project `configuration`.
pub(super) fn policy(
    directory: &WorkDir,
    configuration: &Project,
    session_dir: &Path,
    additional: &[String],
    variables: &BTreeMap<String, String>,
    launcher: &Launcher,
) -> PathPolicy {
    let mut readable = shared_definitions(directory);
    readable.extend([session_dir.join(LOGS), directory.package_data()]);
    let mut protected = directory.protected_paths();

    if configuration.root() != directory.root() {
        readable.extend(project_definitions(configuration));
        protected.extend(WorkDir::of(configuration).protected_paths());
    }

    let home = &directory.settings().home;
    let additional: Vec<_> = additional
        .iter()
        .map(|written| expand_user_path(written, directory.root(), home))
        .collect();
    readable.extend(additional.clone());

    PathPolicy {
        root: directory.root().to_owned(),
        current_dir: CurrentDir::default(),
        home: canonicalize_lenient(home),
        readable: canonicalize_all(&readable),
        package_data: canonicalize_lenient(&directory.package_data()),
        hand_over: canonicalize_lenient(&session_dir.join("hand-over")),
        protected: with_git_controls(protected, directory.clone(), launcher.clone()),
        additional: canonicalize_all(&additional),
        environment: shell_environment(directory, variables, launcher),
        isolation: directory.isolation().cloned(),
    }
}

fn shell_environment(
    directory: &WorkDir,
    variables: &BTreeMap<String, String>,
    launcher: &Launcher,
) -> ShellEnvironment {
    let settings = directory.settings();
    let search_path = variables
        .get("PATH")
        .map(String::as_str)
        .or(settings.var("PATH"));
    let launcher = launcher.clone();
    ShellEnvironment {
        search_path: search_path
            .into_iter()
            .flat_map(std::env::split_paths)
            .collect(),
        has_cd_path: variables.contains_key("CDPATH") || settings.var("CDPATH").is_some(),
        git: Arc::new(move |directory| launcher.git(directory)),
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
    // A skill's directory is often a link, as to one in `.agents/skills`.
    paths.extend(fs::children(&project.claude_dir().join("skills")));
    paths.retain(|path| canonicalize_lenient(path).starts_with(project.root()));
    paths
}

/// Returns `paths` and git's controls. Git is asked only when they are needed, since that takes
/// several processes and many runs change nothing.
fn with_git_controls(
    mut paths: Vec<PathBuf>,
    directory: WorkDir,
    launcher: Launcher,
) -> ProtectedPaths {
    ProtectedPaths::found_by(move || {
        paths.extend(git_controls(&directory, &launcher));
        canonicalize_all(&paths)
    })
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
