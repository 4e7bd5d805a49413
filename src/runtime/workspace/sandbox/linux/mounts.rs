//! The arguments that lay out a sandbox's files. A later mount covers an earlier one, so the order
//! is the policy.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use super::git::{COPIED_DIRS, Mirror, OBJECTS_INFO, SHARED_DIRS};
use super::layout::SandboxLayout;
use crate::runtime::workspace::sandbox::context::SandboxContext;
use crate::sys::fs::{self, canonicalize_lenient};

/// What a command finds at a path.
enum Mount {
    ReadOnly,
    Writable,
    /// This other directory, which it may write.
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

/// Returns the arguments for bubblewrap, up to the program.
pub(super) fn arguments(
    context: &SandboxContext,
    scratch: &Path,
    layout: &SandboxLayout,
    mirrors: &[Mirror],
) -> Vec<OsString> {
    let root = context.directory.root();
    let settings = context.directory.settings();
    let mut arguments = Vec::from(Mount::Replaced(scratch.to_owned()).arguments(Path::new("/tmp")));
    for directory in needed_in_tmp(context, layout) {
        arguments.extend(Mount::ReadOnly.arguments(&directory));
    }

    // A directory with a mount on it cannot be renamed, even when that mount is covered. Left in
    // sight, it would also stop files from being moved in and out.
    for directory in &layout.protection.pinned {
        arguments.extend(Mount::ReadOnly.arguments(directory));
    }
    arguments.extend(Mount::Writable.arguments(root));

    // In the order of their paths, a directory comes before what is in it.
    let mut mounts = BTreeMap::new();
    for path in &layout.protection.read_only {
        mounts.insert(path.clone(), Mount::ReadOnly);
    }
    for mirror in mirrors {
        mounts.extend(of_mirror(mirror));
    }
    mounts.insert(context.paths.hand_over.clone(), Mount::Writable);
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

/// Returns the entries of the real `/tmp` that a command needs. The private one hides them, and a
/// CI job may keep its home, its tools or the workspace there.
fn needed_in_tmp(context: &SandboxContext, layout: &SandboxLayout) -> BTreeSet<PathBuf> {
    let paths = &context.paths;
    let mut needed = vec![
        paths.root.clone(),
        paths.home.clone(),
        paths.hand_over.clone(),
    ];
    needed.extend(paths.readable.iter().chain(&layout.git_dirs).cloned());
    if let Some(search_path) = context.directory.settings().var("PATH") {
        needed.extend(std::env::split_paths(search_path));
    }

    let mut entries = BTreeSet::new();
    for path in needed {
        if let Ok(inside) = canonicalize_lenient(&path).strip_prefix("/tmp")
            && let Some(name) = inside.iter().next()
        {
            entries.insert(Path::new("/tmp").join(name));
        }
    }
    entries
}

/// Returns the mounts that put `mirror` in the place of its git directory, each with its path.
fn of_mirror(mirror: &Mirror) -> Vec<(PathBuf, Mount)> {
    let real = mirror.real();
    let mut mounts = vec![(real.to_owned(), Mount::Replaced(mirror.private()))];
    for path in fs::children(real) {
        if !path.is_dir() || COPIED_DIRS.iter().any(|name| path.ends_with(name)) {
            continue;
        }
        if SHARED_DIRS.iter().any(|name| path.ends_with(name)) {
            mounts.push((path, Mount::Writable));
        } else {
            mounts.push((path, Mount::ReadOnly));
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
