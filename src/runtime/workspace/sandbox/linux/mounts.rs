//! The arguments that lay out a sandbox's files. A later mount covers an earlier one, so the order
//! is the policy.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use super::caches::SandboxCaches;
use super::git::{
    COPIED_DIRS, LOCK_REASON, MODULES, Mirror, OBJECTS_INFO, SHARED_DIRS, WORKTREES, WorkTrees,
};
use super::layout::SandboxLayout;
use super::state_files::StateFiles;
use crate::runtime::permission::{Isolation, PathVisibility};
use crate::runtime::workspace::sandbox::context::SandboxContext;
use crate::runtime::workspace::sandbox::tmp::PrivateTmp;
use crate::sys::fs;

/// What a command finds at a path.
enum Mount {
    ReadOnly,
    Writable,
    /// This other directory, which it may write.
    Replaced(PathBuf),
    /// This other file or directory, which it may only read.
    Fixed(PathBuf),
    /// An empty file.
    Hidden,
}

impl Mount {
    fn arguments(&self, path: &Path) -> [OsString; 3] {
        let (option, source) = match self {
            Self::ReadOnly => ("--ro-bind-try", path),
            Self::Writable => ("--bind", path),
            Self::Replaced(source) => ("--bind", source.as_path()),
            Self::Fixed(source) => ("--ro-bind", source.as_path()),
            Self::Hidden => ("--ro-bind", Path::new("/dev/null")),
        };
        [option.into(), source.into(), path.into()]
    }
}

/// All that decides what one command finds where.
pub(super) struct Mounts<'a> {
    pub(super) context: &'a SandboxContext,
    pub(super) layout: &'a SandboxLayout,
    pub(super) mirrors: &'a [Mirror],
    pub(super) trees: &'a WorkTrees,
    pub(super) tmp: &'a PrivateTmp,
    pub(super) caches: &'a SandboxCaches,
    /// The folders that the user has added.
    pub(super) writable: &'a [PathBuf],
    pub(super) state_files: Option<&'a StateFiles>,
}

impl Mounts<'_> {
    /// Returns the arguments for bubblewrap that make the mounts, and tell programs of them.
    pub(super) fn arguments(&self) -> Vec<OsString> {
        let private_tmp = Mount::Replaced(self.tmp.directory().to_owned());
        let mut arguments = Vec::from(private_tmp.arguments(Path::new("/tmp")));
        for entry in self.tmp.shared_with(&self.layout.git_dirs) {
            arguments.extend(Mount::ReadOnly.arguments(&entry));
        }
        for folder in self.writable {
            arguments.extend(Mount::Writable.arguments(folder));
        }
        if let Some(isolation) = &self.context.paths.isolation {
            arguments.extend(isolating(isolation));
        }

        // A directory with a mount on it cannot be renamed, even when that mount is covered. Left
        // in sight, it would also stop files from being moved in and out.
        for directory in &self.layout.protection.pinned {
            arguments.extend(Mount::ReadOnly.arguments(directory));
        }
        arguments.extend(Mount::Writable.arguments(self.context.directory.root()));
        for (path, mount) in self.exceptions() {
            arguments.extend(mount.arguments(&path));
        }

        let mut variables = self.caches.variables(self.writable);
        variables.push(("TMPDIR", "/tmp".into()));
        if let Some(path) = self.context.directory.settings().var("PATH") {
            variables.push(("PATH", path.into()));
        }
        for (name, value) in variables {
            arguments.extend(["--setenv".into(), name.into(), value]);
        }
        arguments
    }

    /// Returns the paths that are not as the directory around them is. In their order, a directory
    /// comes before what is in it.
    fn exceptions(&self) -> BTreeMap<PathBuf, Mount> {
        let mut mounts = BTreeMap::new();
        for path in &self.layout.protection.read_only {
            mounts.insert(path.clone(), Mount::ReadOnly);
        }
        if let Some(files) = self.state_files {
            let private = Mount::Replaced(files.private().to_owned());
            mounts.insert(files.real().to_owned(), private);
            for path in files.read_only() {
                mounts.insert(path.clone(), Mount::ReadOnly);
            }
        }
        for mirror in self.mirrors {
            mounts.extend(of_mirror(mirror, self.trees));
        }

        let paths = &self.context.paths;
        mounts.insert(paths.hand_over.clone(), Mount::Writable);
        mounts.insert(paths.package_data.clone(), Mount::Writable);
        if self.caches.directory().is_dir() {
            mounts.insert(self.caches.directory().to_owned(), Mount::Writable);
        }
        let config_dir = &self.context.directory.settings().config_dir;
        if let Ok(config) = config_dir.join("config.toml").canonicalize() {
            mounts.insert(config, Mount::Hidden);
        }
        mounts
    }
}

/// Returns the arguments that empty what `isolation` hides, and put back what it shows in there.
fn isolating(isolation: &Isolation) -> Vec<OsString> {
    let mut arguments = Vec::new();
    for (path, visibility) in isolation.paths() {
        match visibility {
            PathVisibility::Shown => arguments.extend(Mount::ReadOnly.arguments(path)),
            PathVisibility::Hidden if path.is_dir() => {
                arguments.extend(["--tmpfs".into(), path.into()])
            }
            PathVisibility::Hidden if path.exists() => {
                arguments.extend(Mount::Hidden.arguments(path))
            }
            PathVisibility::Hidden => {}
        }
    }
    for (link, target) in isolation.hidden_links() {
        arguments.extend(["--symlink".into(), target.into(), link.into()]);
    }
    arguments
}

/// Returns the mounts that put `mirror` in the place of its git directory, each with its path.
fn of_mirror(mirror: &Mirror, trees: &WorkTrees) -> Vec<(PathBuf, Mount)> {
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

    // Git then fails to add a submodule before it has made one that the real repository lacks.
    if !real.join(MODULES).is_dir() {
        mounts.push((
            real.join(MODULES),
            Mount::Fixed(mirror.private().join(MODULES)),
        ));
    }
    if mirror.is_linked() {
        let reason = Mount::Fixed(mirror.private().join(LOCK_REASON));
        mounts.push((real.join(LOCK_REASON), reason));
    }

    // As a mount, it cannot be replaced by a link.
    let records = Mount::Replaced(mirror.private().join(WORKTREES));
    mounts.push((real.join(WORKTREES), records));
    for record in fs::children(&real.join(WORKTREES)) {
        if record.is_dir() && !trees.contains(&record) {
            mounts.push((record, Mount::ReadOnly));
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
