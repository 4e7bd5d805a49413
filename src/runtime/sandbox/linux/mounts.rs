//! The arguments that lay out a sandbox's files. A later mount covers an earlier one, so the order is the policy.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use super::git_files::{COPIED_FOLDERS, OBJECTS_INFO, SHARED_FOLDERS};
use super::layout::Layout;
use super::mirror::Mirror;
use crate::runtime::sandbox::Context;
use crate::sys::fs::canonicalize_lenient;

/// What a command finds at a path.
enum Mount {
    ReadOnly,
    Writable,
    /// This other folder, which it may write.
    Replaced(PathBuf),
    /// An empty file.
    Hidden,
}

impl Mount {
    fn arguments(&self, path: &Path) -> [OsString; 3] {
        let (option, source) = match self {
            Self::ReadOnly => ("--ro-bind-try", path),
            Self::Writable => ("--bind", path),
            Self::Replaced(source) => ("--bind", source.as_path()),
            Self::Hidden => ("--ro-bind", Path::new("/dev/null")),
        };
        [option.into(), source.into(), path.into()]
    }
}

/// The arguments for bubblewrap, up to the program.
pub(super) fn arguments(
    context: &Context,
    scratch: &Path,
    layout: &Layout,
    mirrors: &[Mirror],
) -> Vec<OsString> {
    let root = &context.project.root;
    let settings = &context.project.settings;
    let mut arguments = Vec::from(Mount::Replaced(scratch.to_owned()).arguments(Path::new("/tmp")));
    for folder in needed_in_tmp(context, layout) {
        arguments.extend(Mount::ReadOnly.arguments(&folder));
    }

    // A folder with a mount on it cannot be renamed, even when that mount is covered. Left in sight, it would
    // also stop files from being moved in and out.
    for folder in &layout.protection.pinned {
        arguments.extend(Mount::ReadOnly.arguments(folder));
    }
    arguments.extend(Mount::Writable.arguments(root));

    // In the order of their paths, a folder comes before what is in it.
    let mut mounts = BTreeMap::new();
    for path in &layout.protection.read_only {
        mounts.insert(path.clone(), Mount::ReadOnly);
    }
    for mirror in mirrors {
        mounts.extend(of_mirror(mirror));
    }
    mounts.insert(context.path_policy.hand_over.clone(), Mount::Writable);
    if let Ok(config) = settings.config_dir.join("config.toml").canonicalize() {
        mounts.insert(config, Mount::Hidden);
    }
    for (path, mount) in mounts {
        arguments.extend(mount.arguments(&path));
    }

    arguments.extend(["--setenv", "TMPDIR", "/tmp"].map(Into::into));
    if let Some(path) = settings.var("PATH") {
        arguments.extend(["--setenv", "PATH", path].map(Into::into));
    }
    arguments.extend(["--chdir".into(), root.into()]);
    arguments
}

/// The private `/tmp` hides the real one, where a CI job may keep its home, its tools or the project.
fn needed_in_tmp(context: &Context, layout: &Layout) -> BTreeSet<PathBuf> {
    let path_policy = &context.path_policy;
    let mut needed = vec![
        path_policy.root.clone(),
        path_policy.home.clone(),
        path_policy.hand_over.clone(),
    ];
    needed.extend(
        context
            .project
            .settings
            .var("PATH")
            .into_iter()
            .flat_map(std::env::split_paths),
    );
    needed.extend(path_policy.readable.iter().chain(&layout.git_dirs).cloned());

    let top = |path: &PathBuf| {
        Some(
            Path::new("/tmp").join(
                canonicalize_lenient(path)
                    .strip_prefix("/tmp")
                    .ok()?
                    .iter()
                    .next()?,
            ),
        )
    };
    needed.iter().filter_map(top).collect()
}

fn of_mirror(mirror: &Mirror) -> Vec<(PathBuf, Mount)> {
    let real = mirror.real();
    let mut mounts = vec![(real.to_owned(), Mount::Replaced(mirror.private()))];
    for entry in std::fs::read_dir(real).into_iter().flatten().flatten() {
        let is_among = |names: &[&str]| names.iter().any(|name| entry.file_name() == *name);
        if entry.path().is_dir() && !is_among(&COPIED_FOLDERS) {
            mounts.push((
                entry.path(),
                if is_among(&SHARED_FOLDERS) {
                    Mount::Writable
                } else {
                    Mount::ReadOnly
                },
            ));
        }
    }

    if real.join("objects").is_dir() {
        mounts.push((
            real.join(OBJECTS_INFO),
            Mount::Replaced(mirror.private().join(OBJECTS_INFO)),
        ));
    }
    mounts
}
